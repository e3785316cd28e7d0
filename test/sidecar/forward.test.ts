import { gzipSync } from 'node:zlib';
import { status } from '@grpc/grpc-js';
import { describe, expect, test } from 'vitest';
import {
  attributeOf,
  DEADLOCK,
  decode,
  encode,
  jsonRequest,
  newId,
  protobufRequest,
  script,
  spansOf,
} from '../support/otlp.ts';
import { grpcPeer, httpPeer, PEERS } from '../support/peers.ts';
import { GRACE } from '../support/pipeline.ts';
import { bytesOf, JSON_TYPE, launch } from '../support/sidecar.ts';

const exportingTo = ({ url }, options) =>
  launch({ exporters: { otlp: { endpoint: url, forward: true, ...options } } });
const BODIES = {
  traces: protobufRequest(script(['a register'])),
  metrics: encode('MetricsRequest', { resourceMetrics: [{ schemaUrl: 'm' }] }),
  logs: encode('LogsRequest', { resourceLogs: [{ schemaUrl: 'l' }] }),
};

describe.each(Object.keys(PEERS))('to a backend on %s', (protocol) => {
  test('all three signals arrive byte for byte, from both transports', async () => {
    const backend = await PEERS[protocol]();
    const sidecar = await exportingTo(backend, { protocol, headers: { 'x-api-key': 'key' } });
    for (const [signal, body] of Object.entries(BODIES)) {
      await sidecar.post(`/v1/${signal}`, body);
      await sidecar.grpc(signal, body);
      const expected = { path: `/v1/${signal}`, body, headers: { 'x-api-key': 'key' } };
      expect(backend.requests.splice(0)).toMatchObject([expected, expected]);
    }
  });

  test('with forward off, only the detection arrives, under the span that closed the cycle', async () => {
    const backend = await PEERS[protocol]();
    const sidecar = await exportingTo(backend, { protocol, forward: false });
    const spans = script(DEADLOCK, { trace: newId(16) });
    await sidecar.send(spans);
    await sidecar.wait();
    await sidecar.close();
    const [detection, ...others] = backend.spans();
    expect([detection.parentSpanId.toString('hex'), others]).toEqual([spans[1].spanId, []]);
    expect(attributeOf(detection, 'tangle.detection.agents').arrayValue.values).toEqual([
      { stringValue: 'a' },
      { stringValue: 'b' },
    ]);
  });
});

test('JSON goes to an HTTP backend as it came, and to a gRPC backend as protobuf', async () => {
  const spans = script(DEADLOCK);
  const body = gzipSync(JSON.stringify(jsonRequest(spans)));
  const headers = { ...JSON_TYPE, 'content-encoding': 'gzip' };
  const [http, grpc] = await Promise.all([httpPeer(), grpcPeer()]);
  await (await exportingTo(http)).post('/v1/traces', body, headers);
  await (await exportingTo(grpc, { protocol: 'grpc' })).post('/v1/traces', body, headers);
  expect(http.requests).toMatchObject([{ body, headers }]);
  expect(grpc.spans()).toEqual(spansOf(protobufRequest(spans)));
});

test.each([
  [{ status: 429, headers: { 'retry-after': '7' } }, 503, status.UNAVAILABLE],
  [{ status: 400 }, 400, status.INVALID_ARGUMENT],
  [{ status: 401 }, 401, status.UNAUTHENTICATED],
  [{ status: 500 }, 500, status.INTERNAL],
])("the sender gets the backend's verdict: %j", async (answer, http, grpc) => {
  const sidecar = await exportingTo(await httpPeer(() => answer));
  const response = await sidecar.post('/v1/traces', BODIES.traces);
  expect([response.status, response.headers.get('retry-after')]).toEqual([
    http,
    answer.headers?.['retry-after'] ?? null,
  ]);
  expect(await sidecar.grpc('traces', BODIES.traces)).toMatchObject({ code: grpc });
});

test("a gRPC backend's verdict and words are passed on", async () => {
  const backend = await grpcPeer((count) => ({
    code: count === 1 ? status.ABORTED : status.PERMISSION_DENIED,
    details: 'no key',
  }));
  const sidecar = await exportingTo(backend, { protocol: 'grpc' });
  expect((await sidecar.send([])).status).toBe(503);
  const refusal = await sidecar.send([]);
  expect([refusal.status, decode('Failure', await bytesOf(refusal)).message]).toEqual([
    403,
    expect.stringContaining('no key'),
  ]);
});

test('a key that the backend quotes reaches no sender and no log', async () => {
  const backend = await grpcPeer(() => ({ code: status.UNAUTHENTICATED, details: 'hush-hush is wrong' }));
  const sidecar = await exportingTo(backend, {
    protocol: 'grpc',
    headers: { authorization: 'Bearer hush-hush' },
  });
  expect((await sidecar.grpc('traces', BODIES.traces)).details).toMatch(/: … is wrong$/);
  expect(JSON.stringify(sidecar.logs)).not.toContain('hush');
});

test("the backend's partial success is passed on", async () => {
  const partialSuccess = { rejected: '2', errorMessage: 'too old' };
  const sidecar = await exportingTo(
    await httpPeer(() => ({ body: encode('ExportResponse', { partialSuccess }) })),
  );
  expect(decode('ExportResponse', await sidecar.grpc('traces', BODIES.traces))).toEqual({ partialSuccess });
});

test('detection goes on while the backend is down', async () => {
  const backend = await httpPeer();
  const sidecar = await exportingTo(backend);
  backend.stop();
  expect((await sidecar.send(script(DEADLOCK))).status).toBe(503);
  await sidecar.wait(3 * GRACE);
  expect(await sidecar.detections()).toMatchObject([{ status: 'confirmed' }]);
});

test('a detection span is retried, and is no event if it comes back to us', async () => {
  const backend = await httpPeer((count) => ({ status: count < 3 ? 503 : 200 }));
  const sidecar = await exportingTo(backend, { forward: false });
  await sidecar.send(script(DEADLOCK, { workflow: null, trace: newId(16) }));
  await sidecar.wait();
  const [first, , third] = await backend.received(3);
  expect(third.body).toEqual(first.body);
  await sidecar.post('/v1/traces', third.body);
  expect(await sidecar.get('/v1/stats')).toMatchObject({ events_processed: 2, active_detections: 1 });
});
