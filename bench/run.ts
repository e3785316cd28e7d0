import { cpus } from 'node:os';
import { Command, Option } from 'commander';
import type { Usage } from './probe.ts';
import { type Template, templateOf } from './requests.ts';
import { startServer } from './servers.ts';
import { type Sender, TRANSPORTS, type Transport } from './transports.ts';
import { batchesOf, WORKLOADS } from './workloads.ts';

const IN_FLIGHT = 4;
const SPANS_IN_TEMPLATES = 16_384;
const TURNS = 24;

interface Options {
  workload: (keyof typeof WORKLOADS)[];
  transport: (keyof typeof TRANSPORTS)[];
  seconds: number;
  batch: number;
}

interface Result {
  spansPerCpuSecond: number;
  peakBytes: number;
}

const among = (flags: string, what: string, choices: object): Option =>
  new Option(flags, what).choices(Object.keys(choices)).default(Object.keys(choices));

const options = new Command('npm run bench --')
  .addOption(among('--workload <name...>', 'what to send', WORKLOADS))
  .addOption(among('--transport <name...>', 'how to send it', TRANSPORTS))
  .option('--seconds <number>', 'how long each server is warmed up, and then measured', Number, 8)
  .option('--batch <spans>', 'the least number of spans in a request', Number, 512)
  .parse()
  .opts<Options>();

let serial = 0;

/** Returns how many spans were accepted. */
async function load(sender: Sender, templates: Template[], seconds: number): Promise<number> {
  const deadline = performance.now() + seconds * 1000;
  let spans = 0;
  const lane = async (): Promise<void> => {
    while (performance.now() < deadline) {
      const template = templates[++serial % templates.length] as Template;
      await sender.send(template.request(serial));
      spans += template.spans;
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, lane));
  return spans;
}

/** A sidecar that took the spans for repeats, or could not read them, would be quick for the wrong reason. */
async function checkDetectorsRan(admin: string): Promise<void> {
  const stats = (await (await fetch(`http://${admin}/v1/stats`)).json()) as Record<string, number>;
  if (!stats.events_processed || stats.events_duplicate || stats.events_rejected) {
    throw new Error(`the detectors did not see the load: ${JSON.stringify(stats)}`);
  }
}

/** The servers take turns, so that a change in the machine's speed falls on both alike. */
async function measure(transport: Transport, templates: Template[]): Promise<Result[]> {
  const servers = await Promise.all([startServer('sidecar'), startServer('stock')]);
  const runs = servers.map((server) => ({ server, sender: transport.connect(server.addresses), spans: 0 }));
  const takeTurns = async (): Promise<void> => {
    for (const run of runs) run.spans = 0;
    for (let turn = 0; turn < TURNS; turn++) {
      for (const run of runs) run.spans += await load(run.sender, templates, options.seconds / TURNS);
    }
  };
  // The warm-up outlasts grace, so that findings are being confirmed all through the measurement.
  await takeTurns();
  const before = await Promise.all(servers.map((server) => server.usage()));
  await takeTurns();
  return Promise.all(
    runs.map(async ({ server, sender, spans }, at) => {
      const { cpuSeconds, peakBytes } = await server.usage();
      if (server.addresses.admin) await checkDetectorsRan(server.addresses.admin);
      await sender.close();
      await server.stop();
      return { spansPerCpuSecond: spans / (cpuSeconds - (before[at] as Usage).cpuSeconds), peakBytes };
    }),
  );
}

const COLUMNS = [
  'Workload ',
  'Transport    ',
  'B/span',
  'Sidecar',
  '  Stock',
  'Ratio',
  'Sidecar MiB',
  'Stock MiB',
];

function printRow(cells: string[]): void {
  const padded = cells.map((cell, at) =>
    cell[at < 2 ? 'padEnd' : 'padStart']((COLUMNS[at] as string).length),
  );
  console.log(`| ${padded.join(' | ')} |`);
}

console.log(
  `${cpus().length} x ${cpus()[0]?.model}, Node ${process.versions.node}, batches of ${options.batch}.`,
);
console.log('Spans per CPU-second of the whole server, and its peak resident memory.\n');
printRow(COLUMNS);
printRow(COLUMNS.map((title) => '-'.repeat(title.length)));
for (const workload of options.workload) {
  const batches = batchesOf(
    await WORKLOADS[workload](),
    options.batch,
    Math.ceil(SPANS_IN_TEMPLATES / options.batch),
  );
  for (const name of options.transport) {
    const transport = TRANSPORTS[name];
    const templates = batches.map((batch) => templateOf(batch, transport.encoding));
    const results = await measure(transport, templates);
    const [ours, stock] = results.map(({ spansPerCpuSecond }) => spansPerCpuSecond) as [number, number];
    const { bytes, spans } = templates[0] as Template;
    printRow([
      workload,
      name,
      (bytes / spans).toFixed(0),
      ...[ours, stock].map((rate) => `${(rate / 1000).toFixed(0)}k`),
      (ours / stock).toFixed(2),
      ...results.map(({ peakBytes }) => (peakBytes / 2 ** 20).toFixed(0)),
    ]);
  }
}
