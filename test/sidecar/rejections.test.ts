import { expect, test } from 'vitest';
import { DEADLOCK, protobufRequest, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { launch, PROTOBUF } from '../support/sidecar.ts';

const TOKEN = { authorization: 'Bearer app' };
const SENDERS_TEXT = 'hush'.repeat(100);

test('each kind of rejection is counted, has a remedy, and is logged once in our own words', async () => {
  const { post, grpc, rest, admin, logs } = await launch({
    auth: { token: 'app' },
    limits: { request: '1MiB' },
  });
  const send = (body, path = '/v1/traces') => post(path, body, { ...PROTOBUF, ...TOKEN });
  const get = async (path) => (await admin(path, { headers: TOKEN })).json();
  const event = { type: 'register', workflow_id: 'w', from_agent: SENDERS_TEXT };
  await send(protobufRequest(script(DEADLOCK)));
  await admin('/v1/sources');
  expect((await get('/v1/sources')).rejections).toEqual([]);

  await post('/v1/traces', '', { ...PROTOBUF, authorization: `Bearer ${SENDERS_TEXT}` });
  await grpc('traces', Buffer.alloc(0));
  await rest('/v1/events', event);
  await send(SENDERS_TEXT);
  await send('', `/${SENDERS_TEXT}`);
  await send(Buffer.alloc(2 ** 20 + 1));
  await send(protobufRequest(script([`${SENDERS_TEXT} register`, `${SENDERS_TEXT} complete`])));
  await rest('/v1/events', event, TOKEN);
  await rest('/v1/events/batch', { events: [event, event] }, TOKEN);

  const { rejections } = await get('/v1/sources');
  expect(rejections).toMatchObject([
    { reason: 'token', count: 3, remedy: expect.stringContaining('`token` option') },
    { reason: 'form', count: 2 },
    { reason: 'size', count: 1 },
    { reason: 'event', count: 2, problem: 'tangle.agent.id is longer than 256 characters' },
    { reason: 'rest_event', count: 3 },
  ]);
  expect((await get('/v1/overview')).rejected).toBe(11);
  expect(logs.filter(({ msg }) => msg.startsWith('rejected: '))).toMatchObject(
    rejections.map(({ reason, problem }) => ({ reason, problem })),
  );
  expect(JSON.stringify([logs, rejections])).not.toContain('hush');
});

test("a backend's refusal is not taken for ours", async () => {
  const backend = await httpPeer(() => ({ status: 401 }));
  const { send, get } = await launch({ exporters: { otlp: { endpoint: backend.url, forward: true } } });
  expect((await send(script(['a register']))).status).toBe(401);
  expect((await get('/v1/sources')).rejections).toEqual([]);
});
