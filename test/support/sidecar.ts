import { cpSync } from 'node:fs';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { startSidecar } from '../../src/sidecar/sidecar.ts';
import { manualClock } from './clock.ts';
import { protobufRequest } from './otlp.ts';
import { GRACE } from './pipeline.ts';
import { newDirectory } from './processes.ts';

const ANY_PORT = { endpoint: '127.0.0.1:0' };
export const ON_FREE_PORTS = {
  receivers: { otlp: { protocols: { grpc: ANY_PORT, http: ANY_PORT } } },
  admin: ANY_PORT,
};
export const listeningOn = (endpoint) => ({
  receivers: { otlp: { protocols: { ...ON_FREE_PORTS.receivers.otlp.protocols, http: { endpoint } } } },
});
export const PROTOBUF = { 'content-type': 'application/x-protobuf' };
export const JSON_TYPE = { 'content-type': 'application/json' };

const GRPC_PATHS = {
  traces: '/opentelemetry.proto.collector.trace.v1.TraceService/Export',
  metrics: '/opentelemetry.proto.collector.metrics.v1.MetricsService/Export',
  logs: '/opentelemetry.proto.collector.logs.v1.LogsService/Export',
};
export const grpcPathOf = (signal) => GRPC_PATHS[signal];
export const asIs = (bytes) => bytes;

/** A whole sidecar on real sockets and threads, whose time passes only in `wait`. It stops with the test. */
export async function launch(config = {}, { ahead = 0, residentBytes = () => 0 } = {}) {
  const clock = { ...manualClock(), wall: () => Date.now() + ahead };
  const storage = { ...config.storage, directory: config.storage?.directory ?? newDirectory() };
  const logs = [];
  const log = pino({ level: 'debug' }, { write: (line) => logs.push(JSON.parse(line)) });
  // So that clients can prove a deadlock while the clock stands still.
  const detectors = { ...config.detectors, deadlock: { settle: 0, ...config.detectors?.deadlock } };
  const parse = (changes) =>
    parseConfig(JSON.stringify({ ...ON_FREE_PORTS, ...config, detectors, storage, ...changes }));
  const sidecar = await startSidecar(parse(), { clock, log, firstRetryMs: 5, residentBytes });
  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= sidecar.close();
    return closing;
  };
  onTestFinished(close);
  return {
    ...clientOf(sidecar.addresses),
    logs,
    directory: storage.directory,
    /** Stops it gracefully, and starts another on its directory. */
    async restart({ downtime = 0, ...changes } = {}) {
      await close();
      return launch({ ...config, storage, ...changes }, { ahead: ahead + downtime });
    },
    /** Starts another from what is on disk at this moment, as if it had been killed. */
    async crash({ downtime = 0, ...changes } = {}) {
      const directory = newDirectory();
      cpSync(storage.directory, directory, { recursive: true });
      await close();
      return launch(
        { ...config, storage: { ...storage, directory }, ...changes },
        { ahead: ahead + downtime },
      );
    },
    reload: (changes) => sidecar.reload(parse(changes)),
    close,
    wait: (ms = GRACE, lateMs = 0) => clock.advance(ms, lateMs),
  };
}

export function clientOf(addresses) {
  const post = (path, body, headers = PROTOBUF) =>
    fetch(`http://${addresses.http}${path}`, { method: 'POST', body, headers });
  const admin = (path, init) =>
    fetch(`http://${addresses.admin.replace('0.0.0.0', '127.0.0.1')}${path}`, init);
  const get = async (path) => (await admin(path)).json();
  return {
    addresses,
    post,
    admin,
    get,
    send: (spans, resource) => post('/v1/traces', protobufRequest(spans, resource)),
    rest: (path, body, headers) =>
      admin(path, { method: 'POST', body: JSON.stringify(body), headers: { ...JSON_TYPE, ...headers } }),
    detections: async (query) =>
      (await get(`/v1/detections?${typeof query === 'string' ? query : 'status=all'}`)).items,

    async metric(series) {
      const lines = (await (await admin('/metrics')).text()).split('\n');
      return Number(lines.find((line) => line.startsWith(`${series} `))?.slice(series.length));
    },

    /** Resolves to the reply's bytes or to the error. */
    grpc(signal, body, { options, headers = {} } = {}) {
      const client = new Client(addresses.grpc, credentials.createInsecure(), options);
      const metadata = new Metadata();
      for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
      return new Promise((settle) => {
        client.makeUnaryRequest(grpcPathOf(signal), asIs, asIs, body, metadata, (error, reply) =>
          settle(error ?? reply),
        );
      }).finally(() => client.close());
    },
  };
}

export const bytesOf = async (response) => Buffer.from(await response.arrayBuffer());
