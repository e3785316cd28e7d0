import { type Course, type Result, race } from './race.ts';
import { type ServerName, startServer } from './servers.ts';
import { inMib, table } from './table.ts';

const LIVE_BY_DEFAULT = 40_000;
export const PEERS = ['stateful', 'discarding', 'stock'] as const;

export interface Case extends Course {
  forward: boolean;
}

export interface Settings {
  seconds: number;
  peers: readonly ServerName[];
}

async function measure({ forward, ...course }: Case, { seconds, peers }: Settings): ReturnType<typeof race> {
  const backend = forward ? await startServer('discarding') : undefined;
  const sidecar = forward ? 'forwarding' : course.live > LIVE_BY_DEFAULT ? 'roomy' : 'sidecar';
  const outcome = await race(
    course,
    {
      ours: [sidecar],
      peers: course.transport === 'rest' ? [] : peers,
      backend: `http://${backend?.addresses.http}`,
    },
    seconds,
  );
  await backend?.stop();
  return outcome;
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
