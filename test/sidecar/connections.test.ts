import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { status } from '@grpc/grpc-js';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { KiB, listenersWith, MiB } from '../support/listeners.ts';
import { JSON_TYPE, PROTOBUF } from '../support/sidecar.ts';
import {
  beginGrpc,
  beginHttp,
  framed,
  grpcStatusOf,
  newCertificates,
  onEveryListener,
  sessionTo,
  socketTo,
  statusOf,
} from '../support/sockets.ts';

vi.mock('node:dns/promises', { spy: true });

const HALF_A_POST = (path) =>
  `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{`;
const HTTP2_OPENING = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0');
const PROBES = {
  grpc: async (address) => (await grpcStatusOf(sessionTo(address))) === status.OK,
  http: async (address) => (await statusOf(address, '/v1/traces', { body: 'x', headers: PROTOBUF })) === 200,
  admin: async (address) => (await statusOf(address, '/healthz')) === 200,
};

describe.each(Object.keys(PROBES))('on the %s port', (name) => {
  test('a flood of connections costs the oldest, and a new caller is still served', async () => {
    const { addresses, turnedAway } = await listenersWith({ limits: { connections: 4 } });
    const flood = [];
    while (flood.length < 10) flood.push(await socketTo(addresses[name]));
    expect(await PROBES[name](addresses[name])).toBe(true);
    await Promise.all(flood.slice(0, 7).map(({ ended }) => ended));
    expect(await turnedAway('connections')).toBe(7);
  });

  test.each([
    ['says nothing', '', false],
    ['is slow with its headers', name === 'grpc' ? 'PRI * ' : 'GET / HTTP/1.1\r\nHo', false],
    ['is slow with its TLS handshake', '\x16\x03', true],
  ])('a caller that %s is cut off', async (_what, says, hasTls) => {
    const config = hasTls ? onEveryListener({ tls: (await newCertificates()).server.files }) : {};
    const { addresses, turnedAway } = await listenersWith({ config, limits: { openingMs: 50 } });
    await (await socketTo(addresses[name], says)).ended;
    expect(await turnedAway('slow')).toBe(1);
  });

  test('an idle connection is closed', async () => {
    const { addresses } = await listenersWith({ limits: { idleMs: 50, openingMs: 500 } });
    const says = name === 'grpc' ? HTTP2_OPENING : 'GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n';
    const socket = await socketTo(addresses[name], says);
    await socket.ended;
    expect(socket.bytesRead).toBeGreaterThan(0);
  });
});

test('a flood takes no connection that awaits its answer while there is an idle one', async () => {
  const listeners = await listenersWith({ limits: { connections: 2 } });
  listeners.hold();
  const answer = PROBES.http(listeners.addresses.http);
  await expect.poll(() => listeners.detectors.submitted).toBe(1);
  for (let count = 0; count < 5; count++) await socketTo(listeners.addresses.http);
  await expect.poll(() => listeners.turnedAway('connections')).toBe(4);
  listeners.release();
  expect(await answer).toBe(true);
});

// Other systems answer at only one IPv4 loopback address.
test.runIf(process.platform === 'linux')('localhost is served on each of its addresses', async () => {
  vi.mocked(lookup).mockResolvedValue([{ address: '127.0.0.1' }, { address: '127.0.0.2' }]);
  onTestFinished(() => void vi.mocked(lookup).mockReset());
  const { addresses } = await listenersWith({ config: onEveryListener({ endpoint: 'localhost:0' }) });
  for (const [name, probe] of Object.entries(PROBES))
    expect(await probe(addresses[name].replace('localhost', '127.0.0.2'))).toBe(true);
});

test('slow bodies on every connection keep no scrape out', async () => {
  const { addresses } = await listenersWith({ limits: { connections: 3 } });
  for (let count = 0; count < 3; count++) await socketTo(addresses.admin, HALF_A_POST('/v1/events'));
  expect(await statusOf(addresses.admin, '/metrics')).toBe(200);
});

test('a slow body is cut off on every port', async () => {
  const { addresses, turnedAway } = await listenersWith({ limits: { openingMs: 300, requestMs: 300 } });
  const call = beginGrpc(sessionTo(addresses.grpc));
  call.request.write(framed(Buffer.alloc(1), { length: 9 }));
  const posts = [
    socketTo(addresses.http, HALF_A_POST('/v1/traces')),
    socketTo(addresses.admin, HALF_A_POST('/v1/events')),
  ];
  await Promise.all(posts.map(async (post) => (await post).ended));
  expect([(await call.answer).status, await turnedAway('slow')]).toEqual([status.UNAVAILABLE, 3]);
});

test('headers, gRPC streams and pipelined requests have a limit', async () => {
  const listeners = await listenersWith({ limits: { requestsPerConnection: 2 } });
  const { addresses } = listeners;
  const headers = { padding: 'x'.repeat(17 * KiB) };
  expect(await statusOf(addresses.http, '/', { headers })).toBe(431);
  expect(await statusOf(addresses.admin, '/healthz', { headers })).toBe(431);
  const [settings] = await once(sessionTo(addresses.grpc), 'remoteSettings');
  expect(settings.maxConcurrentStreams).toBe(2);
  await (await socketTo(addresses.admin, 'GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n'.repeat(50)))
    .ended;
  expect(await listeners.turnedAway('connections')).toBe(1);
});

test('shutdown answers the requests that have arrived, and waits for no idle or slow caller', async () => {
  const listeners = await listenersWith({
    limits: { closingMs: 50, openingMs: 600_000, requestMs: 600_000 },
  });
  const { addresses } = listeners;
  await Promise.all([
    ...Object.values(addresses).map((address) => socketTo(address)),
    socketTo(addresses.grpc, HTTP2_OPENING),
    socketTo(addresses.http, HALF_A_POST('/v1/traces')),
    socketTo(addresses.admin, HALF_A_POST('/v1/events')),
  ]);
  const slow = beginGrpc(sessionTo(addresses.grpc));
  slow.request.write(framed(Buffer.alloc(1), { length: 9 }));
  listeners.hold();
  const event = beginHttp(addresses.admin, '/v1/events', { method: 'POST', headers: JSON_TYPE });
  event.request.end('{"type":"progress","workflow_id":"w"}');
  const arrived = [PROBES.grpc(addresses.grpc), PROBES.http(addresses.http)];
  await expect.poll(() => listeners.detectors.submitted).toBe(3);
  const closed = listeners.close();
  expect((await slow.answer).status).toBe(status.UNAVAILABLE);
  listeners.release();
  await closed;
  expect([await Promise.all(arrived), (await event.answer).status]).toEqual([[true, true], 202]);
});

describe('action streams', () => {
  async function streamTo({ addresses }, client = 'c') {
    const stream = new WebSocket(`ws://${addresses.http}/v1/actions?client=${client}`);
    onTestFinished(() => stream.terminate());
    await once(stream, 'open');
    return stream.on('error', () => {});
  }

  test('have a limit of their own, and no flood of connections takes them', async () => {
    const listeners = await listenersWith({ limits: { connections: 1, actionStreams: 2 } });
    const streams = [await streamTo(listeners), await streamTo(listeners)];
    await expect(streamTo(listeners)).rejects.toThrow('503');
    for (let count = 0; count < 3; count++) await socketTo(listeners.addresses.http);
    for (const stream of streams) stream.ping();
    await Promise.all(streams.map((stream) => once(stream, 'pong')));
    expect(listeners.channel.streamCount).toBe(2);
  });

  test('cannot hold much in messages that never end', async () => {
    const listeners = await listenersWith();
    const whole = await streamTo(listeners);
    for (let count = 0; count < 100; count++) whole.send(Buffer.alloc(60 * KiB));
    whole.ping();
    await once(whole, 'pong');
    for (let count = 0; count < 80; count++)
      (await streamTo(listeners)).send(Buffer.alloc(60 * KiB), { fin: false });
    await expect.poll(() => listeners.channel.streamCount).toBeLessThan(70);
    expect(whole.readyState).toBe(WebSocket.OPEN);
  });

  test('share one limit on what their clients have not read', async () => {
    const listeners = await listenersWith();
    const clients = ['a', 'b', 'c', 'd'];
    for (const client of clients) (await streamTo(listeners, client)).pause();
    const request = { type: 'tiebreaker', message: 'x'.repeat(MiB) };
    for (let round = 0; round < 12; round++)
      for (const client of clients) void listeners.channel.request(client, request, { timeoutMs: 1 });
    await expect.poll(() => listeners.channel.streamCount).toBeLessThan(4);
  });
});

test('a gRPC sender may have a large request under way without waiting for us', async () => {
  const session = sessionTo((await listenersWith()).addresses.grpc);
  expect(await grpcStatusOf(session)).toBe(status.OK);
  await expect.poll(() => session.remoteSettings.initialWindowSize).toBeGreaterThan(MiB);
  await expect.poll(() => session.state.remoteWindowSize).toBeGreaterThan(MiB);
});
