import { once } from 'node:events';
import { gzipSync } from 'node:zlib';
import { status } from '@grpc/grpc-js';
import { describe, expect, test } from 'vitest';
import { weigh } from '../../src/admin/json-weight.ts';
import { Pieces } from '../../src/receiver/pieces.ts';
import { KiB, listenersWith, MiB } from '../support/listeners.ts';
import { rounds } from '../support/otlp.ts';
import { JSON_TYPE, launch, PROTOBUF } from '../support/sidecar.ts';
import { beginGrpc, beginHttp, framed, grpcStatusOf, sessionTo } from '../support/sockets.ts';

const EVENT = JSON.stringify({ type: 'progress', workflow_id: 'w' });
const bodyOf = (bytes) => Buffer.from(EVENT.padEnd(bytes));
/** Room is asked for only beyond the shared bytes. */
const heldAfter = (asked) => MiB + asked.reduce((sum, bytes) => sum + bytes, 0);
const NO_ROOM = { makeRoom: () => false };

const overHttp = (port, path, type, accepted) => ({
  codes: { accepted, unavailable: 503, tooLarge: 413 },
  hint: 'retry-after',
  wrap: (body) => body,
  begin: ({ addresses }, encoding) =>
    beginHttp(addresses[port], path, {
      method: 'POST',
      headers: { ...type, connection: 'keep-alive', 'content-encoding': encoding },
    }),
});
const WAYS = {
  http: overHttp('http', '/v1/traces', PROTOBUF, 200),
  rest: overHttp('admin', '/v1/events', JSON_TYPE, 202),
  grpc: {
    codes: { accepted: status.OK, unavailable: status.UNAVAILABLE, tooLarge: status.RESOURCE_EXHAUSTED },
    hint: 'google.rpc.retryinfo-bin',
    wrap: (body, encoding) => framed(body, { isCompressed: encoding !== 'identity' }),
    begin: ({ addresses }, encoding) => beginGrpc(sessionTo(addresses.grpc), { 'grpc-encoding': encoding }),
  },
};

function send(way, listeners, body, encoding = 'identity') {
  const { request, answer } = WAYS[way].begin(listeners, encoding);
  request.end(WAYS[way].wrap(body, encoding));
  return answer;
}

describe.each(Object.keys(WAYS))('over %s', (way) => {
  const { codes, hint, begin, wrap } = WAYS[way];

  /** Sends more than the shared bytes of a body, and never the rest. */
  async function stall(listeners, asked, bytes) {
    const { request, answer } = begin(listeners, 'identity');
    request.write(wrap(bodyOf(2 * bytes), 'identity').subarray(0, bytes));
    await expect.poll(() => heldAfter(asked)).toBeGreaterThan(bytes);
    return { answer };
  }

  test('one body may go beyond the shared bytes, and all keep their room until they are answered', async () => {
    const listeners = await listenersWith();
    listeners.hold();
    const held = [send('http', listeners, bodyOf(3 * MiB)), send('grpc', listeners, bodyOf(400 * KiB))];
    // It counts twice: as bytes, and as text.
    held.push(send('rest', listeners, bodyOf(200 * KiB)));
    await expect.poll(() => listeners.detectors.submitted).toBe(3);
    const refusal = await send(way, listeners, bodyOf(400 * KiB));
    expect(refusal).toMatchObject({ status: codes.unavailable, headers: { [hint]: expect.any(String) } });
    expect([await listeners.turnedAway('memory'), listeners.detectors.backlogs]).toEqual([1, 1]);
    listeners.release();
    expect((await Promise.all(held)).map(({ status }) => status)).toEqual([200, 0, 202]);
    expect((await send(way, listeners, bodyOf(3 * MiB))).status).toBe(codes.accepted);
  });

  test('with no room in the process, only the shared bytes are used, decompressed ones included', async () => {
    const listeners = await listenersWith({ allowance: NO_ROOM });
    const statuses = [];
    for (const body of [bodyOf(2 * MiB), bodyOf(400 * KiB)]) {
      statuses.push((await send(way, listeners, body)).status);
      statuses.push((await send(way, listeners, gzipSync(body), 'gzip')).status);
    }
    expect(statuses).toEqual([codes.unavailable, codes.unavailable, codes.accepted, codes.accepted]);
  });

  test('of many bombs at once, some get their verdict and the rest are told to wait', async () => {
    const listeners = await listenersWith();
    const bomb = gzipSync(Buffer.alloc(16 * MiB));
    const answers = await Promise.all(rounds(30, () => [send(way, listeners, bomb, 'gzip')]));
    expect(new Set(answers.map(({ status }) => status))).toEqual(
      new Set([codes.tooLarge, codes.unavailable]),
    );
  });

  test('a slow sender keeps its room only until another needs it', async () => {
    const asked = [];
    const listeners = await listenersWith({ allowance: { makeRoom: (bytes) => asked.push(bytes) > 0 } });
    const slow = await stall(listeners, asked, 1.5 * MiB);
    expect((await send('http', listeners, bodyOf(3 * MiB))).status).toBe(503);
    await listeners.clock.advance(2000);
    expect((await send('http', listeners, bodyOf(3 * MiB))).status).toBe(200);
    expect([(await slow.answer).status, await listeners.turnedAway('slow')]).toEqual([codes.unavailable, 1]);
  });

  test('a sender that hangs up gives its room back', async () => {
    const asked = [];
    const listeners = await listenersWith({ allowance: { makeRoom: (bytes) => asked.push(bytes) > 0 } });
    const { request } = begin(listeners, 'identity');
    request.write(wrap(bodyOf(3 * MiB), 'identity').subarray(0, 2 * MiB));
    await expect.poll(() => heldAfter(asked)).toBeGreaterThan(2 * MiB);
    (request.session ?? request).destroy();
    await expect.poll(async () => (await send(way, listeners, bodyOf(3 * MiB))).status).toBe(codes.accepted);
  });
});

test('a large body that is still arriving gives way to a small one', async () => {
  const asked = [];
  const listeners = await listenersWith({ allowance: { makeRoom: (bytes) => asked.push(bytes) > 0 } });
  const [largest, large] = [WAYS.http.begin(listeners, 'identity'), WAYS.http.begin(listeners, 'identity')];
  largest.request.write(bodyOf(2 * MiB));
  await expect.poll(() => heldAfter(asked)).toBeGreaterThan(2 * MiB);
  large.request.write(bodyOf(990 * KiB));
  const statuses = new Set();
  await expect
    .poll(async () => {
      statuses.add((await send('grpc', listeners, bodyOf(50 * KiB))).status);
      return listeners.turnedAway('memory');
    })
    .toBe(1);
  largest.request.end();
  expect([statuses, (await large.answer).status, (await largest.answer).status]).toEqual([
    new Set([0]),
    503,
    200,
  ]);
});

describe('gRPC', () => {
  test("a Collector's ten streams of 4 MiB all go ahead", async () => {
    const listeners = await listenersWith({ allowance: { sharedBytes: 48 * MiB, ...NO_ROOM } });
    const session = sessionTo(listeners.addresses.grpc);
    const message = framed(gzipSync(bodyOf(4 * MiB)), { isCompressed: true });
    listeners.hold();
    const answers = rounds(10, () => [grpcStatusOf(session, message, { 'grpc-encoding': 'gzip' })]);
    await expect.poll(() => listeners.detectors.submitted).toBe(10);
    listeners.release();
    expect(await Promise.all(answers)).toEqual(Array(10).fill(status.OK));
  });

  test('the token is checked before the message comes, and its sender is told to stop', async () => {
    const { addresses } = await listenersWith({ config: { auth: { token: 't' } } });
    const { request, answer } = beginGrpc(sessionTo(addresses.grpc));
    const closed = once(request, 'close');
    request.write(framed(bodyOf(100), { length: MiB }));
    expect((await answer).status).toBe(status.UNAUTHENTICATED);
    await closed;
  });

  // If grpc-js read along, it would refuse this at its own limit of 4 MiB.
  test('a message is read by us alone', async () => {
    const { grpc } = await listenersWith({ allowance: { maxRequestBytes: 8 * MiB } });
    expect(await grpc('traces', bodyOf(5 * MiB))).toEqual(Buffer.alloc(0));
  });

  test.each([
    ['no message', Buffer.alloc(0), 'identity', status.UNIMPLEMENTED],
    ['two', Buffer.concat([framed(bodyOf(50)), framed(bodyOf(50))]), 'identity', status.UNIMPLEMENTED],
    [
      'a length over the limit',
      framed(bodyOf(50), { length: 2 ** 31 }),
      'identity',
      status.RESOURCE_EXHAUSTED,
    ],
    ['another compression', framed(bodyOf(50), { isCompressed: true }), 'zstd', status.UNIMPLEMENTED],
    ['corrupt compression', framed(bodyOf(50), { isCompressed: true }), 'gzip', status.INTERNAL],
    ['a compression that this message goes without', framed(bodyOf(50)), 'gzip', status.OK],
  ])('a call with %s', async (_name, bytes, encoding, code) => {
    const { addresses } = await listenersWith();
    expect(await grpcStatusOf(sessionTo(addresses.grpc), bytes, { 'grpc-encoding': encoding })).toBe(code);
  });
});

describe('REST', () => {
  test.each([
    [413, 'more than 1000000 items', `[${'{},'.repeat(300_000)}{}]`],
    [413, 'more than 1000000 items', `[${'0,'.repeat(1_000_000)}0]`],
    [413, 'different field names', `{${rounds(10_001, (at) => [`"k${at}":0`])}}`],
    [400, 'more than 100 deep', `${'['.repeat(101)}${']'.repeat(101)}`],
  ])('answers %i, "%s", without parsing', async (code, error, body) => {
    const { admin } = await listenersWith();
    const response = await admin('/v1/events/batch', { method: 'POST', headers: JSON_TYPE, body });
    expect([response.status, await response.text()]).toEqual([code, expect.stringContaining(error)]);
  });

  test('a full batch passes', async () => {
    const event = { type: 'send', from_agent: 'a', to_agent: 'b', resource: '', message_body: '[{,' };
    const events = rounds(100_000, (at) => [{ ...event, workflow_id: `w${at % 100}`, timestamp: at }]);
    const response = await (await launch()).rest('/v1/events/batch', { events });
    expect(await response.json()).toMatchObject({ events_count: 100_000 });
  });

  test('what is inside a string is only text, wherever the chunks part', () => {
    const text = Buffer.from(JSON.stringify(['"[,\\', '{,']));
    const weights = rounds(text.length, (at) => [weigh([text.subarray(0, at), text.subarray(at)])]);
    expect(new Set(weights)).toEqual(new Set([weigh([Buffer.from('[1,2]'.padEnd(text.length))])]));
  });
});

test('a body that comes a byte at a time is kept in few pieces', () => {
  const body = bodyOf(20_000);
  const pieces = new Pieces();
  for (let at = 0; at < body.length; at++) pieces.add(body.subarray(at, at + 1));
  expect(Buffer.concat(pieces.chunks).equals(body)).toBe(true);
  expect(pieces.chunks.length).toBeLessThan(25);
});
