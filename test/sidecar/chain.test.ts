import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, test } from 'vitest';
import WebSocket from 'ws';
import { DEADLOCK, EXCHANGE, protobufRequest, rounds, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { attemptsOf, puppetOf } from '../support/puppet.ts';
import { launch, PROTOBUF } from '../support/sidecar.ts';

async function stage(resolvers, config) {
  const hook = await httpPeer();
  const sidecar = await launch({ resolvers: [...resolvers, { type: 'escalate', url: hook.url }], ...config });
  return { hook, sidecar, puppet: await puppetOf(sidecar), attempts: attemptsOf(sidecar) };
}
const ESCALATED = 'escalate succeeded: the standard endpoint has been told';

describe('a deadlock', () => {
  async function cancelSent(config) {
    const scene = await stage([{ type: 'cancel_youngest' }], config);
    await scene.puppet.emit(DEADLOCK);
    await scene.puppet.vouch();
    await scene.puppet.vouch();
    return { ...scene, cancel: await scene.puppet.next() };
  }

  test('is cancelled, and the chain ends there, also if the event outruns the acknowledgement', async () => {
    const { sidecar, puppet, cancel, attempts, hook } = await cancelSent();
    expect(cancel).toMatchObject({
      type: 'cancel',
      agents: ['b'],
      waits: [{ agent: 'b', target: 'a', sequence: 2 }],
    });
    await puppet.emit(['b cancel']);
    puppet.answer(cancel);
    await expect.poll(attempts).toEqual(['cancel_youngest succeeded: the client has done it']);
    expect(
      await sidecar.metric('tangle_resolver_attempts_total{resolver="cancel_youngest",outcome="succeeded"}'),
    ).toBe(1);
    await sidecar.close();
    expect(hook.requests).toEqual([]);
  });

  test('becomes a stall if the cancel leaves a waiter hanging', async () => {
    const { sidecar, puppet, cancel } = await cancelSent();
    await puppet.emit(['b cancel']);
    puppet.answer(cancel);
    await sidecar.wait(11 * 60_000);
    expect((await sidecar.detections())[0]).toMatchObject({ type: 'stall', agents: ['a'] });
  });

  test('is escalated if no acknowledgement comes in time, whatever else the client says', async () => {
    const { sidecar, puppet, cancel, attempts, hook } = await cancelSent();
    for (const text of ['{', 'null', JSON.stringify({ id: cancel.id, outcome: '<b>' })]) puppet.sendRaw(text);
    await puppet.catchUp();
    await sidecar.wait(5000);
    await expect
      .poll(attempts)
      .toEqual(['cancel_youngest failed: the client did not acknowledge in time', ESCALATED]);
    expect(JSON.parse(hook.requests[0].body).data.attempts).toHaveLength(1);
  });

  test('has its action sent again under one id after a reconnect, unless it has resolved', async () => {
    const { puppet, cancel } = await cancelSent();
    await puppet.disconnect();
    await puppet.connect();
    expect(await puppet.next()).toEqual(cancel);
    await puppet.disconnect();
    await puppet.emit(['a release b']);
    await puppet.connect();
    await puppet.catchUp();
    expect(puppet.received.filter(({ type }) => type === 'cancel')).toHaveLength(2);
  });

  test('that resolves while its client is frozen is not acted on when the client wakes', async () => {
    const { puppet, attempts, sidecar, hook } = await stage([{ type: 'cancel_all' }]);
    await puppet.emit(DEADLOCK);
    await puppet.vouch();
    await expect.poll(() => puppet.received.length).toBe(2);
    await puppet.emit(['a release b']);
    await puppet.vouch();
    await expect.poll(attempts).toEqual(['cancel_all skipped: the detection has resolved']);
    await sidecar.close();
    expect([puppet.received.length, hook.requests]).toEqual([2, []]);
  });

  test('with no client falls through to the webhook', async () => {
    const types = ['alert', 'tiebreaker', 'cancel_youngest', 'cancel_all'];
    const { sidecar, hook } = await stage(types.map((type) => ({ type })));
    await sidecar.send(script(DEADLOCK));
    await sidecar.wait();
    const [{ body }] = await hook.received(1);
    expect(JSON.parse(body).data.attempts.map(({ outcome }) => outcome)).toEqual([
      'failed',
      'skipped',
      'failed',
      'failed',
    ]);
  });

  test("goes down its rule's chain in place of the general one", async () => {
    const rules = [{ match: { type: 'deadlock' }, resolvers: [{ type: 'alert' }] }];
    const { puppet, attempts } = await stage([{ type: 'cancel_all' }], { rules });
    await puppet.emit(DEADLOCK);
    await puppet.vouch();
    const alert = await puppet.next();
    expect(alert.detection).toMatchObject({ type: 'deadlock', severity: 'critical' });
    puppet.answer(alert);
    await expect.poll(attempts).toEqual(['alert succeeded: the application has been alerted']);
  });
});

describe('a loop', () => {
  const QUEUED = "tiebreaker succeeded: the client has queued it for the agent's next turn";

  async function tiebroken() {
    const scene = await stage([{ type: 'tiebreaker' }]);
    const { puppet, sidecar, attempts } = scene;
    await puppet.emit(rounds(4, EXCHANGE));
    await sidecar.wait();
    await puppet.vouch();
    const tiebreaker = await puppet.next();
    puppet.answer(tiebreaker, 'queued');
    await expect.poll(attempts).toEqual([QUEUED]);
    const goOn = async (lines) => {
      await puppet.emit(lines);
      await sidecar.wait();
    };
    return { ...scene, tiebreaker, goOn };
  }

  test('goes on to the next resolver only after three more laps', async () => {
    const { attempts, goOn, tiebreaker } = await tiebroken();
    expect(tiebreaker).toMatchObject({
      agents: ['writer', 'reviewer'],
      message: expect.stringContaining('writer -> reviewer -> writer'),
    });
    await goOn(rounds(2, EXCHANGE));
    expect(await attempts()).toEqual([QUEUED]);
    await goOn(EXCHANGE);
    await expect.poll(attempts).toEqual([QUEUED, ESCALATED]);
  });

  test('is not escalated for laps that arrive late, once it has been left', async () => {
    const { attempts, puppet, sidecar, hook } = await tiebroken();
    await puppet.emit(rounds(5, EXCHANGE));
    await sidecar.wait(5000);
    await puppet.emit(['writer send reviewer other']);
    for (let round = 0; round < 2; round++) await sidecar.wait(5000);
    expect(await attempts()).toEqual([QUEUED]);
    await sidecar.close();
    expect(hook.requests).toEqual([]);
  });

  test('has its tiebreaker withdrawn when it resolves, and gets no second one if it relapses', async () => {
    const { attempts, goOn, puppet, tiebreaker } = await tiebroken();
    await goOn(['writer send reviewer other']);
    expect(await puppet.next()).toMatchObject({ type: 'resolved', detection_id: tiebreaker.detection_id });
    await goOn(rounds(4, EXCHANGE));
    await expect
      .poll(attempts)
      .toEqual(['tiebreaker skipped: this loop has already had a tiebreaker', ESCALATED]);
  });

  test('that was left just before its confirmation is neither cancelled nor escalated', async () => {
    const { puppet, sidecar, attempts, hook } = await stage([{ type: 'cancel_all' }]);
    await puppet.emit(rounds(4, EXCHANGE));
    await sidecar.wait(5000);
    await puppet.emit(['writer send reviewer other']);
    await sidecar.wait(5000);
    await expect.poll(attempts).toEqual(['cancel_all skipped: the loop seems to have been left']);
    await sidecar.wait();
    await sidecar.close();
    expect([puppet.received, hook.requests]).toEqual([[], []]);
  });
});

test.each([
  [undefined, 'cancel_all skipped: it is not set to act on the certainty timeout'],
  [['timeout'], 'cancel_all dry_run: these agents would be acted on'],
])('with the certainties %s, a stall gets: %s', async (certainty, attempt) => {
  const { puppet, sidecar, attempts } = await stage([{ type: 'cancel_all', certainty, dry_run: true }], {
    rules: [{ match: { type: 'stall' }, severity: 'warning' }],
  });
  await puppet.emit(['a wait_for b']);
  await sidecar.wait(11 * 60_000);
  await expect.poll(attempts).toEqual([attempt, ESCALATED]);
});

describe('the stream', () => {
  const statusOf = ({ addresses }, query, headers) =>
    new Promise((settle) => {
      const socket = new WebSocket(`ws://${addresses.http}/v1/actions${query}`, { headers });
      socket.on('open', () => settle(101)).on('error', ({ message }) => settle(Number(message.slice(-3))));
    });

  test('needs the token and an id, and is closed to web pages', async () => {
    const sidecar = await launch({ auth: { token: 't' } });
    const authorization = 'Bearer t';
    expect(
      await Promise.all([
        statusOf(sidecar, '?client=c', {}),
        statusOf(sidecar, '', { authorization }),
        statusOf(sidecar, '?client=c', { authorization, origin: 'http://page.example' }),
        statusOf(sidecar, '?client=c', { authorization }),
      ]),
    ).toEqual([401, 400, 403, 101]);
  });

  test('leaves an export that offers an upgrade to HTTP/2 as it was', async () => {
    const sidecar = await launch();
    const headers = { ...PROTOBUF, connection: 'Upgrade', upgrade: 'h2c' };
    const post = request(`http://${sidecar.addresses.http}/v1/traces`, { method: 'POST', headers });
    const [response] = await once(post.end(protobufRequest(script(DEADLOCK))), 'response');
    expect(response.resume().statusCode).toBe(200);
    expect(await sidecar.detections()).toHaveLength(1);
  });
});
