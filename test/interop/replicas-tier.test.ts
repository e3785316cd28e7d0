// What the routing tier does besides keeping runs together.
import { expect, test } from 'vitest';
import { startTier, TOKEN } from '../support/collector.ts';
import { launchReplicas, traceOwnedBy, verdictsOf, waitForStalls } from '../support/fleet.ts';
import { DEADLOCK, encode, jsonRequest, protobufRequest, script } from '../support/otlp.ts';
import { clientOf } from '../support/sidecar.ts';

const POD = { 'service.instance.id': 'pod-1' };
const { resource } = jsonRequest([], POD).resourceSpans[0];

test('it takes spans only with the token, and answers probes without one', async () => {
  const { addresses } = await startTier(await launchReplicas(1));
  const { send, grpc } = clientOf(addresses);
  const body = protobufRequest(script(DEADLOCK));
  expect((await send(script(DEADLOCK))).status).toBe(401);
  expect(await grpc('traces', body)).toMatchObject({ code: 16 });
  expect(await grpc('traces', body, { headers: { authorization: `Bearer ${TOKEN}` } })).toBeInstanceOf(
    Buffer,
  );
  expect((await fetch(`http://${addresses.health}`)).status).toBe(200);
});

test('log records that are in no trace show every replica that their process is alive', async () => {
  const replicas = await launchReplicas(3);
  const tier = await startTier(replicas, { isSynchronous: true });
  for (const place of [0, 1, 2])
    await tier.send(script(['a wait_for b'], { workflow: `on-${place}`, trace: traceOwnedBy(place) }), POD);
  const logRecords = Array(100).fill({ timeUnixNano: `${Date.UTC(2027, 0, 2)}000000` });
  const body = encode('LogsRequest', { resourceLogs: [{ resource, scopeLogs: [{ logRecords }] }] });
  await tier.deliver({ signal: 'logs', body });
  await waitForStalls(replicas);
  expect(await verdictsOf(replicas)).toEqual(
    [0, 1, 2].map((at) => `on-${at} stall:a warning timeout confirmed`),
  );
});

test('metrics are passed on', async () => {
  const [replica] = await launchReplicas(1);
  const tier = await startTier([replica]);
  const metrics = [{ name: 'up', gauge: { dataPoints: [{ asInt: 1 }] } }];
  const body = JSON.stringify({ resourceMetrics: [{ resource, scopeMetrics: [{ metrics }] }] });
  await clientOf(tier.addresses).post('/v1/metrics', body, {
    'content-type': 'application/json',
    authorization: `Bearer ${TOKEN}`,
  });
  await expect
    .poll(() => replica.metric('tangle_requests_total{signal="metrics",outcome="accepted"}'))
    .toBe(1);
});
