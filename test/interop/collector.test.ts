import { expect, test } from 'vitest';
import { deployed, startCollector, TOKEN } from '../support/collector.ts';
import { cancellationOf, monitorOf, never } from '../support/monitor.ts';
import { EXPECTED, expectReportedOnce, NEWSROOM } from '../support/newsroom.ts';
import { DEADLOCK, jsonRequest, newId, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { clientOf, JSON_TYPE, launch } from '../support/sidecar.ts';

/** With no queue, it answers only once its exporter has been answered. */
async function startRelay(name, exporter) {
  const protocols = {
    grpc: { endpoint: `\${env:COLLECTOR_GRPC}` },
    http: { endpoint: `\${env:COLLECTOR_HTTP}` },
  };
  const config = {
    receivers: { otlp: { protocols } },
    exporters: { [name]: { ...exporter, sending_queue: { enabled: false } } },
    service: { pipelines: { traces: { receivers: ['otlp'], exporters: [name] } } },
  };
  return (await startCollector([config])).addresses;
}

test.each([
  ['gRPC', 'otlp_grpc', ({ grpc }) => ({ endpoint: grpc, tls: { insecure: true } })],
  ['HTTP/protobuf', 'otlp_http', ({ http }) => ({ endpoint: `http://${http}` })],
  ['HTTP/JSON', 'otlp_http', ({ http }) => ({ endpoint: `http://${http}`, encoding: 'json' })],
])('a Collector in front delivers a deadlock over %s', (_, name, exporterFor) =>
  expectReportedOnce(async (addresses) => {
    const trace = newId(16);
    const waits = NEWSROOM.map((agent, at) => `${agent} wait_for ${NEWSROOM[(at + 1) % 4]}`);
    await clientOf(await startRelay(name, exporterFor(addresses))).send(script(waits, { trace }));
    return trace;
  }, EXPECTED.deadlock),
);

test.each([
  ['grpc', 'grpc'],
  ['http/protobuf', 'http'],
])('a Collector behind takes forwarded spans and detections over %s', async (protocol, port) => {
  const backend = await httpPeer();
  const collector = await startRelay('otlp_http', { endpoint: backend.url, compression: 'none' });
  const otlp = { endpoint: collector[port], protocol, forward: true, compression: 'gzip' };
  const sidecar = await launch({ exporters: { otlp } });
  const response = await sidecar.post('/v1/traces', JSON.stringify(jsonRequest(script(DEADLOCK))), JSON_TYPE);
  expect([response.status, await response.json()]).toEqual([200, {}]);
  await sidecar.wait();
  await sidecar.close();
  expect(backend.spans().map(({ name }) => name)).toEqual(['span', 'span', 'tangle.detection']);
});

test('behind a Collector, a client takes its actions from the second URL', async () => {
  const sidecar = await launch({ resolvers: [{ type: 'cancel_youngest' }] });
  const collector = await startRelay('otlp_http', { endpoint: `http://${sidecar.addresses.http}` });
  const monitor = monitorOf({ addresses: collector }, { actions: `http://${sidecar.addresses.http}` });
  void monitor.waiting('w', 'a', 'b', never);
  expect(await cancellationOf(monitor.waiting('w', 'b', 'a', never))).toMatchObject({ agent: 'b' });
});

test("as a second exporter, the sidecar sees the releases that the backend's pipeline drops", async () => {
  const [backend, sidecar] = [await httpPeer(), await launch({ auth: { token: TOKEN } })];
  const sampling = {
    processors: { filter: { trace_conditions: ['span.attributes["tangle.event.type"] == "release"'] } },
    exporters: { 'otlp_http/backend': { compression: 'none' } },
    service: { pipelines: { traces: { processors: ['filter'] } } },
  };
  const collector = await startCollector([deployed('second-exporter'), sampling], {
    TANGLE_ADDRESS: sidecar.addresses.grpc,
    BACKEND_ENDPOINT: backend.url,
  });
  await collector.send(script(['a wait_for b', 'a release b', 'b wait_for a']));
  await expect.poll(() => sidecar.metric('tangle_events_total{type="release"}')).toBe(1);
  await backend.received(1);
  expect(backend.spans()).toHaveLength(2);
});
