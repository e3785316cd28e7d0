import { setTimeout as sleep } from 'node:timers/promises';
import { templateOf } from './requests.ts';
import { startServer } from './servers.ts';
import { type Act, eventSpans, SERIAL } from './spans.ts';
import { quantileOf, table } from './table.ts';
import { TRANSPORTS } from './transports.ts';
import { COHORT } from './workloads.ts';

const STORED = 100_000;
const CALLS = 100;

/** A loop that has run to its end, in one of a hundred groups. */
const loopOf = (agent: string): Act[] => [
  ...Array.from({ length: 4 }, (): Act => ['send', agent, 'b', 'again']),
  ['complete', agent],
];

export async function api(): Promise<void> {
  const server = await startServer('graceless');
  const spans = Array.from({ length: COHORT }, (_, at) =>
    eventSpans(`run-${SERIAL}-${at}`, loopOf(`a${at}`)),
  ).flat();
  const template = templateOf(spans, 'protobuf');
  const sender = TRANSPORTS.protobuf.connect(server.addresses);
  for (let copy = 0; copy < STORED / COHORT; copy++) await sender.send(template.request(copy));
  await sleep(1000);
  const { total, items } = JSON.parse(await server.read('/v1/detections?status=resolved'));
  if (total !== STORED) throw new Error(`${total} detections are stored, of ${STORED}`);
  const [{ id, workflow_id, group_id }] = items;
  const paths = {
    'The first 100': '/v1/detections?status=all',
    'The last 100': `/v1/detections?status=all&offset=${STORED - 100}`,
    'The first 1,000': '/v1/detections?status=all&limit=1000',
    'A filter that none passes': '/v1/detections?status=all&type=stall',
    'By workflow': `/v1/detections?status=all&workflow_id=${workflow_id}`,
    'By group': `/v1/detections?status=all&group_id=${group_id}`,
    'By id': `/v1/detections/${id}`,
    '100 groups': '/v1/groups?sort=urgency',
    '/metrics': '/metrics',
  };
  const row = table('With 100,000 detections  ', 'p50 ms', 'p99 ms');
  for (const [name, path] of Object.entries(paths)) {
    const times: number[] = [];
    while (times.length < CALLS) {
      const start = performance.now();
      await server.read(path);
      times.push(performance.now() - start);
    }
    row(name, quantileOf(times, 0.5).toFixed(1), quantileOf(times, 0.99).toFixed(1));
  }
  await sender.close();
  await server.stop();
}
