// How far the sidecar's first stages alone are ahead of the stateful Collector.
import { type Result, race } from './race.ts';
import { table } from './table.ts';
import { COHORT } from './workloads.ts';

const STAGES = ['receiving', 'scanning', 'reading'] as const;

export async function floor(seconds: number): Promise<void> {
  const row = table('× stateful', 'Transport', ...STAGES);
  for (const workload of ['events', 'mixed', 'langgraph', 'frameworks'] as const) {
    for (const transport of ['protobuf', 'grpc'] as const) {
      const course = { workload, transport, batch: 512, live: COHORT };
      const { results } = await race(course, { ours: STAGES, peers: ['stateful'] }, seconds);
      const stateful = results.pop() as Result;
      row(workload, transport, ...results.map(({ rate }) => (rate / stateful.rate).toFixed(2)));
    }
  }
}
