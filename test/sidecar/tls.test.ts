import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createSecureServer } from 'node:http2';
import { Agent } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { cancellationOf, monitorOf, never } from '../support/monitor.ts';
import { fileWith } from '../support/processes.ts';
import { JSON_TYPE, launch, ON_FREE_PORTS } from '../support/sidecar.ts';
import {
  framed,
  grpcStatusOf,
  newCertificates,
  onEveryListener,
  sessionTo,
  statusOf,
} from '../support/sockets.ts';

const EVERYWHERE = { endpoint: '0.0.0.0:0' };
const SERVED = [0, 200, 200, 200, 200];
const ONLY_PROBES = [undefined, 0, 401, 200, 200];
const NO_TOKEN = [16, 401, 401, 200, 200];
const UNREACHED = [undefined, 0, 0, 0, 0];

const mutual = ({ server, ca_file }) => ({ ...server.files, client_ca_file: ca_file });

/** Of gRPC, OTLP/HTTP, the API, /healthz and /metrics. */
function answersOf({ addresses }, tls, token) {
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  return Promise.all([
    grpcStatusOf(sessionTo(addresses.grpc, tls), undefined, headers),
    statusOf(addresses.http, '/v1/traces', { tls, body: '{}', headers: { ...JSON_TYPE, ...headers } }),
    ...['/v1/stats', '/healthz', '/metrics'].map((path) => statusOf(addresses.admin, path, { tls, headers })),
  ]);
}

describe('listeners', () => {
  test('with TLS, they serve nothing else', async () => {
    const { ca, server } = await newCertificates();
    const sidecar = await launch(onEveryListener({ tls: server.files }));
    expect([await answersOf(sidecar, { ca }), await answersOf(sidecar)]).toEqual([SERVED, UNREACHED]);
  });

  test('client certificates guard them beyond loopback, but for probes and scrapes', async () => {
    const [ours, theirs] = await Promise.all([newCertificates(), newCertificates()]);
    const sidecar = await launch(onEveryListener({ ...EVERYWHERE, tls: mutual(ours) }));
    expect(await answersOf(sidecar, ours.client.pem)).toEqual(SERVED);
    expect(await answersOf(sidecar, { ca: ours.ca })).toEqual(ONLY_PROBES);
    expect(await answersOf(sidecar, { ...theirs.client.pem, ca: ours.ca })).toEqual(ONLY_PROBES);
  });

  test('a resumed session is no certificate, and loses none', async () => {
    const ours = await newCertificates();
    const { addresses } = await launch(onEveryListener({ tls: mutual(ours) }));
    const statuses = [];
    for (const tls of [{ ca: ours.ca }, ours.client.pem]) {
      const agent = new Agent();
      for (const _ of [1, 2]) statuses.push(await statusOf(addresses.admin, '/v1/stats', { tls, agent }));
    }
    expect(statuses).toEqual([401, 401, 200, 200]);
  });

  // 404 shows that a request was let in.
  test.each([
    [undefined, undefined, 403],
    ['none', undefined, 403],
    [{ admin_token: 'op' }, undefined, 401],
    [{ admin_token: 'op' }, 'op', 404],
  ])('a certificate authorises no action: auth %j, token %s, %i', async (auth, token, status) => {
    const ours = await newCertificates();
    const { addresses } = await launch({ ...onEveryListener({ tls: mutual(ours) }), auth });
    const headers = { ...JSON_TYPE, authorization: `Bearer ${token}` };
    const action = { tls: ours.client.pem, headers, body: '{"type":"alert"}' };
    expect(await statusOf(addresses.admin, '/v1/detections/x/actions', action)).toBe(status);
  });

  test('with both a token and certificates, both are needed', async () => {
    const ours = await newCertificates();
    const sidecar = await launch({ ...onEveryListener({ tls: mutual(ours) }), auth: { token: 't' } });
    expect(await answersOf(sidecar, ours.client.pem)).toEqual(NO_TOKEN);
    expect(await answersOf(sidecar, { ca: ours.ca }, 't')).toEqual(ONLY_PROBES);
    expect(await answersOf(sidecar, ours.client.pem, 't')).toEqual(SERVED);
  });
});

describe('a reload', () => {
  test('takes up a new certificate, and keeps the connections that are open', async () => {
    const [before, after] = await Promise.all([newCertificates(), newCertificates()]);
    const sidecar = await launch(onEveryListener({ tls: before.server.files }));
    const session = sessionTo(sidecar.addresses.grpc, { ca: before.ca });
    await grpcStatusOf(session);
    sidecar.reload(onEveryListener({ tls: after.server.files }));
    expect(await answersOf(sidecar, { ca: after.ca })).toEqual(SERVED);
    expect(await answersOf(sidecar, { ca: before.ca })).toEqual(UNREACHED);
    expect(await grpcStatusOf(session)).toBe(0);
  });

  test('shuts out the clients of an authority that is gone, with their connections and sessions', async () => {
    const [before, after] = await Promise.all([newCertificates(), newCertificates()]);
    const sidecar = await launch(onEveryListener({ tls: mutual(before) }));
    const session = sessionTo(sidecar.addresses.grpc, before.client.pem);
    const resuming = { tls: before.client.pem, agent: new Agent() };
    expect([
      await grpcStatusOf(session),
      await statusOf(sidecar.addresses.admin, '/v1/stats', resuming),
    ]).toEqual([0, 200]);
    writeFileSync(before.ca_file, after.ca);
    sidecar.reload();
    await expect.poll(() => session.destroyed).toBe(true);
    expect(await statusOf(sidecar.addresses.admin, '/v1/stats', resuming)).toBe(401);
    expect(await answersOf(sidecar, before.client.pem)).toEqual(ONLY_PROBES);
    expect(await answersOf(sidecar, { ...after.client.pem, ca: before.ca })).toEqual(SERVED);
  });

  test('takes up a new token from its file, and ends the streams of the old one', async () => {
    const token_file = fileWith('before\n');
    const sidecar = await launch({ auth: { token_file } });
    monitorOf(sidecar, { token: 'before' });
    const streams = () => sidecar.metric('tangle_client_streams');
    await expect.poll(streams).toBe(1);
    writeFileSync(token_file, 'after\n');
    sidecar.reload();
    expect(await answersOf(sidecar, undefined, 'before')).toEqual(NO_TOKEN);
    expect(await answersOf(sidecar, undefined, 'after')).toEqual(SERVED);
    await expect.poll(streams).toBe(0);
  });

  test('that needs a restart leaves a token in place', async () => {
    const ours = await newCertificates();
    const sidecar = await launch({ ...onEveryListener(EVERYWHERE), auth: { token: 't' } });
    for (const changes of [
      { ...ON_FREE_PORTS, auth: undefined },
      { ...ON_FREE_PORTS, auth: 'none' },
      { ...onEveryListener({ ...EVERYWHERE, tls: mutual(ours) }), auth: { admin_token: 'op' } },
    ]) {
      sidecar.reload(changes);
      expect(await answersOf(sidecar)).toEqual(NO_TOKEN);
    }
    expect(sidecar.logs.at(-1)).toMatchObject({ unchanged: expect.arrayContaining(['admin', 'auth']) });
  });

  test('that needs a restart leaves client certificates in place', async () => {
    const ours = await newCertificates();
    const sidecar = await launch(onEveryListener({ ...EVERYWHERE, tls: mutual(ours) }));
    for (const changes of [
      ON_FREE_PORTS,
      { ...onEveryListener({ ...EVERYWHERE, tls: ours.server.files }), auth: 'none' },
    ]) {
      sidecar.reload(changes);
      expect(await answersOf(sidecar, { ca: ours.ca })).toEqual(ONLY_PROBES);
    }
  });
});

describe.each(['http/protobuf', 'grpc'])('the exporter on %s', (protocol) => {
  /** It speaks both protocols, and wants a client certificate. */
  async function backendWith({ server }) {
    const keys = [];
    const backend = createSecureServer(
      { ...server.pem, requestCert: true, allowHTTP1: true },
      async (request, response) => {
        await buffer(request);
        keys.push(request.headers['x-key']);
        if (protocol !== 'grpc') return response.end();
        response.setHeader('content-type', 'application/grpc');
        response.addTrailers({ 'grpc-status': '0' });
        response.end(framed(Buffer.alloc(0)));
      },
    );
    await once(backend.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void backend.close());
    return { keys, endpoint: `127.0.0.1:${backend.address().port}` };
  }
  const exporting = (endpoint, tls, key = 'k') => ({
    exporters: { otlp: { endpoint, protocol, forward: true, tls, headers: { 'x-key': key } } },
  });

  test('checks the backend, shows its own certificate, and takes up new ones', async () => {
    const [ours, theirs] = await Promise.all([newCertificates(), newCertificates()]);
    const { endpoint, keys } = await backendWith(ours);
    const right = { ca_file: ours.ca_file, ...ours.client.files };
    const sidecar = await launch(exporting(endpoint, { ...right, ca_file: theirs.ca_file }));
    const statuses = [(await sidecar.send([])).status];
    for (const changes of [
      exporting(endpoint, { ca_file: ours.ca_file }),
      exporting(endpoint, right, 'new'),
      exporting('localhost:1', right, 'meant for another backend'),
    ]) {
      sidecar.reload(changes);
      statuses.push((await sidecar.send([])).status);
    }
    expect([statuses, keys]).toEqual([
      [503, 503, 200, 200],
      ['new', 'new'],
    ]);
  });

  test('refuses a certificate for another address', async () => {
    const ours = await newCertificates(['localhost', 'unnamed.invalid']);
    const { endpoint } = await backendWith(ours);
    const sidecar = await launch(exporting(endpoint, { ca_file: ours.ca_file, ...ours.client.files }));
    expect((await sidecar.send([])).status).toBe(503);
  });
});

describe('the client', () => {
  async function cancelledOver(tls, options) {
    const { receivers } = onEveryListener({ tls });
    const sidecar = await launch({ receivers, resolvers: [{ type: 'cancel_youngest' }] });
    const endpoint = `https://${sidecar.addresses.http}`;
    return cancellationOf(monitorOf(sidecar, { endpoint, ...options }).waiting('w', 'a', 'a', never));
  }

  test('sends events and takes actions over TLS', async () => {
    const { server, ca_file } = await newCertificates();
    expect(await cancelledOver(server.files, { tls: { caFile: ca_file } })).toBeDefined();
  });

  test("finds its certificates in the exporters' variables", async () => {
    const ours = await newCertificates();
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('OTEL_EXPORTER_OTLP_CERTIFICATE', ours.ca_file);
    vi.stubEnv('OTEL_EXPORTER_OTLP_TRACES_CLIENT_CERTIFICATE', ours.client.files.cert_file);
    vi.stubEnv('OTEL_EXPORTER_OTLP_CLIENT_KEY', ours.client.files.key_file);
    expect(await cancelledOver(mutual(ours))).toBeDefined();
  });

  test('names a file that it cannot read, and does not quote it', () => {
    const options = { endpoint: 'https://127.0.0.1:1', tls: { keyFile: 'hush' } };
    expect(() => monitorOf({ addresses: {} }, options)).toThrow(/^tls.keyFile (?!.*hush)/);
  });
});
