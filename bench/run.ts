import { cpus } from 'node:os';
import { Argument, Command, Option } from 'commander';
import { analyze } from './analyze.ts';
import { api } from './api.ts';
import { floor } from './floor.ts';
import { footprint } from './footprint.ts';
import { type Case, PEERS, type Settings, throughput } from './throughput.ts';
import { TRANSPORTS } from './transports.ts';
import { COHORT, WORKLOADS } from './workloads.ts';

type Choices = { [Key in keyof Case]?: Case[Key][] };

const USUAL: Case = { workload: 'events', transport: 'protobuf', batch: 512, live: COHORT, forward: false };
const BOTH: Choices = { transport: ['protobuf', 'grpc'] };
const SUITE: Choices[] = [
  { workload: ['events', 'mixed', 'langgraph', 'frameworks', 'storm'], ...BOTH },
  { batch: [64, 1], ...BOTH },
  { live: [100_000], ...BOTH },
  {
    workload: ['events', 'mixed', 'langgraph'],
    transport: ['protobuf+gzip', 'grpc+gzip', 'json', 'json+gzip'],
  },
  { workload: ['events', 'mixed', 'langgraph'], forward: [true] },
  { transport: ['rest'], batch: [512, 1] },
];

const combinationsOf = (choices: Choices): Case[] =>
  Object.entries(choices).reduce(
    (cases, [key, values]) => cases.flatMap((each) => values.map((value) => ({ ...each, [key]: value }))),
    [USUAL],
  );

const numbers = (text: string, earlier: number[] = []): number[] => [...earlier, Number(text)];

const PARTS = {
  throughput: () => throughput((isChosen ? [choices] : SUITE).flatMap(combinationsOf), { seconds, peers }),
  floor: () => floor(seconds),
  footprint,
  api,
  analyze,
};
const PART_NAMES = Object.keys(PARTS) as (keyof typeof PARTS)[];

const program = new Command('npm run bench --')
  .addArgument(new Argument('[part...]', 'what to measure; by default, all').choices(PART_NAMES))
  .addOption(new Option('--workload <name...>', 'what to send').choices(Object.keys(WORKLOADS)))
  .addOption(new Option('--transport <name...>', 'how to send it').choices(Object.keys(TRANSPORTS)))
  .option('--batch <spans...>', 'spans in a request', numbers)
  .option('--live <workflows...>', 'workflows under way at once', numbers)
  .option('--forward', 'pass every span on to a backend', () => [true])
  .addOption(new Option('--peers <name...>', 'whom to compare with').choices(PEERS).default(PEERS))
  .option('--seconds <number>', 'for how long each server is measured', Number, 4)
  .parse();
const { seconds, peers, ...choices } = program.opts<Choices & Settings>();
const isChosen = Object.keys(choices).length > 0;
const asked: typeof PART_NAMES = program.processedArgs[0];

console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.versions.node}.`);
for (const name of asked.length > 0 ? asked : isChosen ? (['throughput'] as const) : PART_NAMES)
  await PARTS[name]();
