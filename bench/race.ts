import { Contender } from './contender.ts';
import { Feed } from './feed.ts';
import { templateOf } from './requests.ts';
import { type ServerName, startServer } from './servers.ts';
import { quantileOf } from './table.ts';
import { TRANSPORTS } from './transports.ts';
import { batchesOf, COHORT, WORKLOADS, type Workload } from './workloads.ts';

const TURN_SECONDS = 0.25;
/** Node is still compiling for this long under load, which a server that runs for days does once. */
const COMPILING_SECONDS = 6;
/** The warm-up outlasts `grace`, so that findings are being confirmed all through the measurement. */
const WARM_UP_SECONDS = 12;
/** In spans a second. Each of these workflows has a finding to be kept for `grace`, so memory bounds them before CPU does. */
const MAX_RATES: Partial<Record<Workload, number>> = { storm: 40_000, langgraph: 20_000, frameworks: 20_000 };

export interface Course {
  workload: Workload;
  transport: keyof typeof TRANSPORTS;
  batch: number;
  live: number;
}

export interface Field {
  ours: readonly ServerName[];
  peers: readonly ServerName[];
  /** Where a forwarding sidecar sends its spans. */
  backend?: string;
}

export interface Result {
  /** Spans per CPU-second. */
  rate: number;
  peakBytes: number;
  p99Ms: number;
}

/** The servers take short turns, so that a change in the machine's speed falls on all alike. */
async function takeTurns(contenders: readonly Contender[], seconds: number, maxRate: number): Promise<void> {
  for (let turn = 0; turn < seconds / TURN_SECONDS; turn++)
    for (const each of contenders) await each.load(TURN_SECONDS, maxRate);
}

function startMeasuring(contender: Contender): () => Result {
  const [spans, { cpuSeconds }] = [contender.spans, contender.server.usage()];
  contender.answerMs = [];
  return () => {
    const after = contender.server.usage();
    const rate = (contender.spans - spans) / (after.cpuSeconds - cpuSeconds);
    return { rate, peakBytes: after.peakBytes, p99Ms: quantileOf(contender.answerMs, 0.99) };
  };
}

/** Gives the same bytes to each server for so many seconds. The results are ours first, and then the peers'. */
export async function race(
  { workload, transport: name, batch, live }: Course,
  { ours, peers, backend }: Field,
  seconds: number,
): Promise<{ results: Result[]; bytesPerSpan: number }> {
  const { spans, fates } = await WORKLOADS[workload]();
  const transport = TRANSPORTS[name];
  const templates = batchesOf(spans, batch).map((some) => templateOf(some, transport.encoding));
  const contenders: Contender[] = [];
  for (const each of [...ours, ...peers]) {
    const feed = new Feed(templates, Math.ceil(live / COHORT));
    contenders.push(new Contender(await startServer(each, backend), transport, feed));
  }
  const maxRate = MAX_RATES[workload] ?? Number.POSITIVE_INFINITY;
  const meanRate = maxRate / contenders.length;
  for (const each of contenders.slice(0, ours.length)) await each.load(COMPILING_SECONDS, meanRate);
  await takeTurns(contenders, WARM_UP_SECONDS / contenders.length, maxRate);
  const measurements = contenders.map(startMeasuring);
  await takeTurns(contenders, seconds, maxRate);
  const results = measurements.map((finish) => finish());
  for (const each of contenders) if (each.server.addresses.admin) await each.verify(fates);
  await Promise.all(contenders.map((each) => each.stop()));
  return { results, bytesPerSpan: templates.reduce((sum, { bytes }) => sum + bytes, 0) / spans.length };
}
