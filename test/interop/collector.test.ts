import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { EXPECTED, expectReportedOnce, NEWSROOM } from '../support/newsroom.ts';
import { DEADLOCK, jsonRequest, newId, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { fileWith, inProject, start } from '../support/processes.ts';
import { clientOf, JSON_TYPE, launch } from '../support/sidecar.ts';

async function freeAddress() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return `127.0.0.1:${port}`;
}

/** With no queue, it answers only once its exporter has been answered. */
async function startCollector(name, exporter) {
  const addresses = { grpc: await freeAddress(), http: await freeAddress() };
  const config = {
    receivers: {
      otlp: { protocols: { grpc: { endpoint: addresses.grpc }, http: { endpoint: addresses.http } } },
    },
    exporters: { [name]: { ...exporter, sending_queue: { enabled: false } } },
    service: {
      pipelines: { traces: { receivers: ['otlp'], exporters: [name] } },
      telemetry: { metrics: { level: 'none' }, logs: { output_paths: ['stdout'] } },
    },
  };
  const { nextLine, finished } = start(inProject('build/collector'), [
    '--config',
    fileWith(JSON.stringify(config)),
  ]);
  for (let line = ''; !line?.includes('Everything is ready'); line = await nextLine()) {
    if (line === undefined) throw new Error((await finished).stderr);
  }
  return addresses;
}

test.each([
  ['gRPC', 'otlp_grpc', ({ grpc }) => ({ endpoint: grpc, tls: { insecure: true } })],
  ['HTTP/protobuf', 'otlp_http', ({ http }) => ({ endpoint: `http://${http}` })],
  ['HTTP/JSON', 'otlp_http', ({ http }) => ({ endpoint: `http://${http}`, encoding: 'json' })],
])('a Collector in front delivers a deadlock over %s', (_, name, exporterFor) =>
  expectReportedOnce(async (addresses) => {
    const trace = newId(16);
    const waits = NEWSROOM.map((agent, at) => `${agent} wait_for ${NEWSROOM[(at + 1) % 4]}`);
    await clientOf(await startCollector(name, exporterFor(addresses))).send(script(waits, { trace }));
    return trace;
  }, EXPECTED.deadlock),
);

test.each([
  ['grpc', 'grpc'],
  ['http/protobuf', 'http'],
])('a Collector behind takes forwarded spans and detections over %s', async (protocol, port) => {
  const backend = await httpPeer();
  const collector = await startCollector('otlp_http', { endpoint: backend.url, compression: 'none' });
  const otlp = { endpoint: collector[port], protocol, forward: true, compression: 'gzip' };
  const sidecar = await launch({ exporters: { otlp } });
  const response = await sidecar.post('/v1/traces', JSON.stringify(jsonRequest(script(DEADLOCK))), JSON_TYPE);
  expect([response.status, await response.json()]).toEqual([200, {}]);
  await sidecar.wait();
  await sidecar.close();
  expect(backend.spans().map(({ name }) => name)).toEqual(['span', 'span', 'tangle.detection']);
});
