import { Webhook } from 'standardwebhooks';
import { expect } from 'vitest';
import { attributeOf } from './otlp.ts';
import { httpPeer, SECRET } from './peers.ts';
import { launch } from './sidecar.ts';

export const NEWSROOM = ['researcher', 'writer', 'reviewer', 'editor'];

/**
 * Has `deliver` send one stuck workflow to a sidecar, and checks that it comes out once in each place.
 * @param deliver given the sidecar's addresses; resolves to the workflow's trace id
 */
export async function expectReportedOnce(deliver, { type, severity, agents }) {
  const [backend, hook] = await Promise.all([httpPeer(), httpPeer()]);
  const sidecar = await launch({
    exporters: { otlp: { endpoint: backend.url, forward: false } },
    resolvers: [{ type: 'escalate', url: hook.url, secret: SECRET }],
  });
  const traceId = await deliver(sidecar.addresses);
  for (let turn = 0; turn < 5; turn++) await sidecar.wait();
  expect(await sidecar.metric(`tangle_detections_total{type="${type}",severity="${severity}"}`)).toBe(1);
  expect((await sidecar.get('/v1/stats')).detections_total).toBe(1);
  // Closing sends whatever is outstanding, so nothing more can come after it.
  await sidecar.close();

  const [span, ...otherSpans] = backend.spans();
  expect([span.name, span.traceId.toString('hex'), otherSpans]).toEqual(['tangle.detection', traceId, []]);
  expect(attributeOf(span, 'tangle.detection.type').stringValue).toBe(type);
  const calls = hook.requests.map(({ body, headers }) => new Webhook(SECRET).verify(body, headers));
  const id = attributeOf(span, 'tangle.detection.id').stringValue;
  expect(calls).toMatchObject([{ type: 'detection.confirmed', data: { id, type, trace_id: traceId } }]);
  expect(calls[0].data.agents.toSorted()).toEqual(agents.toSorted());
}

export const EXPECTED = {
  deadlock: { type: 'deadlock', severity: 'critical', agents: NEWSROOM },
  loop: { type: 'livelock', severity: 'warning', agents: ['writer', 'reviewer'] },
};
