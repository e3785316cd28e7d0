import { Contender } from './contender.ts';
import { Feed } from './feed.ts';
import { templateOf } from './requests.ts';
import { type ServerName, startServer } from './servers.ts';
import { inMib, quantileOf, table } from './table.ts';
import { TRANSPORTS } from './transports.ts';
import { batchesOf, COHORT, WORKLOADS, type Workload } from './workloads.ts';

const TURN_SECONDS = 0.25;
/** The warm-up outlasts `grace`, so that findings are being confirmed all through the measurement. */
const WARM_UP_SECONDS = 12;
/** In spans a second. Each of these workflows has a finding to be kept for `grace`, so memory bounds them before CPU does. */
const MAX_RATES: Partial<Record<Workload, number>> = { storm: 40_000, langgraph: 20_000, frameworks: 20_000 };
const LIVE_BY_DEFAULT = 40_000;
export const PEERS = ['stateful', 'discarding', 'stock'] as const;

export interface Case {
  workload: Workload;
  transport: keyof typeof TRANSPORTS;
  batch: number;
  live: number;
  forward: boolean;
}

export interface Settings {
  seconds: number;
  peers: readonly ServerName[];
}

interface Result {
  rate: number;
  peakBytes: number;
  p99Ms: number;
}

/** The servers take short turns, so that a change in the machine's speed falls on all alike. */
async function race(
  contenders: Contender[],
  seconds: number,
  maxRate: number | undefined,
): Promise<Result[]> {
  const takeTurns = async (turns: number): Promise<void> => {
    for (let turn = 0; turn < turns; turn++)
      for (const each of contenders) await each.load(TURN_SECONDS, maxRate);
  };
  await takeTurns(WARM_UP_SECONDS / TURN_SECONDS / contenders.length);
  const measurements = contenders.map((each) => {
    const [spans, { cpuSeconds }] = [each.spans, each.server.usage()];
    each.answerMs = [];
    return (): Result => {
      const after = each.server.usage();
      const rate = (each.spans - spans) / (after.cpuSeconds - cpuSeconds);
      return { rate, peakBytes: after.peakBytes, p99Ms: quantileOf(each.answerMs, 0.99) };
    };
  });
  await takeTurns(seconds / TURN_SECONDS);
  return measurements.map((finish) => finish());
}

async function measure(
  { workload, transport: name, batch, live, forward }: Case,
  { seconds, peers }: Settings,
) {
  const { spans, fates } = await WORKLOADS[workload]();
  const transport = TRANSPORTS[name];
  const templates = batchesOf(spans, batch).map((some) => templateOf(some, transport.encoding));
  const backend = forward ? await startServer('discarding') : undefined;
  const names: ServerName[] = [
    forward ? 'forwarding' : live > LIVE_BY_DEFAULT ? 'roomy' : 'sidecar',
    ...(name === 'rest' ? [] : peers),
  ];
  const contenders: Contender[] = [];
  for (const each of names) {
    const server = await startServer(each, `http://${backend?.addresses.http}`);
    contenders.push(new Contender(server, transport, new Feed(templates, Math.ceil(live / COHORT))));
  }
  const results = await race(contenders, seconds, MAX_RATES[workload]);
  await contenders[0]?.verify(fates);
  await Promise.all([backend?.stop(), ...contenders.map((each) => each.stop())]);
  return { results, bytesPerSpan: templates.reduce((sum, { bytes }) => sum + bytes, 0) / spans.length };
}

export async function throughput(cases: readonly Case[], settings: Settings): Promise<void> {
  const { peers } = settings;
  const row = table(
    'Workload  ',
    'Transport          ',
    'Batch',
    'Live  ',
    'B/span',
    'Spans/CPU-s',
    ...peers.map((peer) => `× ${peer}`),
    'Peak MiB       ',
    'p99 ms',
  );
  for (const each of cases) {
    const { results, bytesPerSpan } = await measure(each, settings);
    const { rate } = results[0] as Result;
    row(
      each.workload,
      each.forward ? `${each.transport}, forwarded` : each.transport,
      each.batch,
      each.live,
      bytesPerSpan.toFixed(0),
      `${(rate / 1000).toFixed(rate < 1e4 ? 1 : 0)}k`,
      ...peers.map((_, at) => (results[at + 1] ? (rate / (results[at + 1] as Result).rate).toFixed(2) : '')),
      results.map(({ peakBytes }) => inMib(peakBytes)).join('/'),
      results.map(({ p99Ms }) => p99Ms.toFixed(0)).join('/'),
    );
  }
}
