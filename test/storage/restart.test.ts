import { describe, expect, test } from 'vitest';
import { DEADLOCK, EXCHANGE, inWorkflows, rounds, script } from '../support/otlp.ts';
import { httpPeer, PEERS } from '../support/peers.ts';
import { GRACE } from '../support/pipeline.ts';
import { attemptsOf, puppetOf } from '../support/puppet.ts';
import { launch } from '../support/sidecar.ts';

const BACKLOG = 3 * GRACE;
const MINUTE = 60_000;
const RELEASE = ['a release b @100'];
const bodiesOf = ({ requests }) => requests.map(({ body }) => JSON.parse(body));
const isOutboxEmpty = (sidecar) => expect.poll(() => sidecar.metric('tangle_outbox_calls')).toBe(0);

async function escalating(options, answer) {
  const hook = await httpPeer(answer);
  const resolvers = [{ type: 'escalate', url: hook.url, ...options }];
  return { hook, sidecar: await launch({ resolvers, detectors: { grace: 0 } }) };
}

describe.each(['crash', 'restart'])('after a %s', (how) => {
  test('acknowledged waits and releases hold, with another number of workers', async () => {
    const before = await launch({ detectors: { workers: 3 } });
    await before.send(inWorkflows(40, ['a wait_for b']));
    await before.send(inWorkflows(10, RELEASE));
    await before.rest('/v1/events', {
      type: 'wait_for',
      workflow_id: 'rest',
      from_agent: 'x',
      to_agent: 'y',
      resource: 'lock',
    });
    const after = await before[how]({ detectors: { workers: 2 } });
    expect((await after.get('/v1/graph/rest')).edges).toEqual([
      { from_agent: 'x', to_agent: 'y', resource: 'lock' },
    ]);
    await after.send(inWorkflows(40, ['b wait_for a @200']));
    await after.wait(BACKLOG);
    expect((await after.get('/v1/detections')).total).toBe(30);
  });

  test('detections are as they were, and a suspicion that has been shown keeps its id', async () => {
    const before = await launch();
    await before.send(inWorkflows(2, DEADLOCK));
    await before.wait();
    await before.send([...inWorkflows(1, RELEASE), ...script(DEADLOCK)]);
    await expect
      .poll(() => before.metric('tangle_resolver_attempts_total{resolver="alert",outcome="failed"}'))
      .toBe(2);
    const detections = await before.detections();
    expect(detections.map(({ status }) => status)).toEqual(['suspected', 'confirmed', 'resolved']);
    const after = await before[how]({ downtime: 2000 });
    expect(await after.detections()).toEqual(
      detections.map((each) => ({ ...each, url: expect.any(String) })),
    );
    await after.wait(BACKLOG);
    expect((await after.detections('status=confirmed')).map(({ id }) => id)).toEqual([
      detections[0].id,
      detections[1].id,
    ]);
    expect(await after.metric('tangle_detections_total{type="deadlock",severity="critical"}')).toBe(1);
  });

  test('calls that were owed are made under their ids and in their order, and then no more', async () => {
    let status = 503;
    const { hook, sidecar } = await escalating({}, () => ({ status, headers: { 'retry-after': '300' } }));
    await sidecar.send(script(DEADLOCK));
    const [{ headers, body }] = await hook.received(1);
    await sidecar.send(script(RELEASE));
    await expect.poll(() => sidecar.metric('tangle_outbox_calls')).toBe(2);
    const stopped = await sidecar[how]();
    await stopped.close();
    hook.requests.length = 0;
    status = 200;
    const after = await stopped.restart();
    await isOutboxEmpty(after);
    await (await after[how]()).close();
    expect(bodiesOf(hook).map(({ type }) => type)).toEqual(['detection.confirmed', 'detection.resolved']);
    expect([hook.requests[0].headers['webhook-id'], hook.requests[0].body]).toEqual([
      headers['webhook-id'],
      body,
    ]);
  });

  test.each([
    [{}, ({ type }) => type, ['detection.confirmed', 'detection.resolved']],
    [{ format: 'pagerduty', routing_key: 'key' }, ({ event_action }) => event_action, ['trigger', 'resolve']],
    [{ format: 'slack' }, ({ text }) => text.split(' ')[0], ['[critical]', '[resolved]']],
    [{ format: 'alertmanager' }, ([{ endsAt }]) => Date.parse(endsAt) > Date.now(), [true, false]],
  ])(
    'an endpoint in %o is told of the resolution, and not of the detection again',
    async (options, gist, expected) => {
      const { hook, sidecar } = await escalating(options);
      await sidecar.send(script(DEADLOCK));
      await expect.poll(attemptsOf(sidecar)).toHaveLength(1);
      const after = await sidecar[how]();
      await after.send(script(RELEASE));
      await after.close();
      expect(bodiesOf(hook).map(gist)).toEqual(expected);
    },
  );

  test('a chain that was resting goes on if its loop does', async () => {
    const hook = await httpPeer();
    const before = await launch({ resolvers: [{ type: 'tiebreaker' }, { type: 'escalate', url: hook.url }] });
    const puppet = await puppetOf(before);
    await puppet.emit(rounds(4, EXCHANGE));
    await before.wait();
    await puppet.vouch();
    puppet.answer(await puppet.next(), 'queued');
    await expect.poll(attemptsOf(before)).toHaveLength(1);
    const after = await before[how]();
    for (const from of [1000, 2000]) {
      await after.send(script(rounds(4, EXCHANGE), { from }), { 'tangle.client.id': 'puppet' });
      await after.wait(BACKLOG);
    }
    await expect
      .poll(attemptsOf(after))
      .toEqual([expect.stringMatching(/^tiebreaker/), expect.stringMatching(/^escalate succ/)]);
  });

  test('the youngest is still the one that is cancelled', async () => {
    const before = await launch({ resolvers: [{ type: 'cancel_youngest', dry_run: true }] });
    const lines = ['b register', 'a register', 'a wait_for b'];
    await before.send(script(lines), { 'tangle.client.id': 'gone' });
    const after = await before[how]();
    await after.send(script(['b wait_for a @50']), { 'tangle.client.id': 'gone' });
    await after.wait(BACKLOG);
    await expect.poll(async () => (await after.detections())[0].attempts).toMatchObject([{ agents: ['a'] }]);
  });

  test.each([
    [5000, 1],
    [60 * MINUTE, 0],
  ])('%i ms of downtime are no silence, and leave %i stall to come', async (downtime, stalls) => {
    const before = await launch({ detectors: { stall: { after: '4s' }, grace: '100ms' } });
    await before.send(script(['a wait_for b']));
    const after = await before[how]({ downtime });
    await after.wait(3000);
    expect(await after.detections()).toEqual([]);
    await after.wait(5000);
    expect(await after.detections()).toHaveLength(stalls);
  });
});

test('a chain that a crash broke off is taken up', async () => {
  const hook = await httpPeer();
  const before = await launch({ resolvers: [{ type: 'alert' }, { type: 'escalate', url: hook.url }] });
  const puppet = await puppetOf(before);
  await puppet.emit(DEADLOCK);
  await puppet.vouch();
  expect((await puppet.next()).type).toBe('alert');
  const after = await before.crash();
  hook.requests.length = 0;
  await after.wait(BACKLOG);
  await expect
    .poll(attemptsOf(after))
    .toEqual([expect.stringMatching(/^alert failed/), expect.stringMatching(/^escalate succ/)]);
});

test('waits outlast the generations of the journal', async () => {
  const before = await launch({ detectors: { stall: { after: '1d' } } });
  await before.send(script(['a wait_for b']));
  for (let round = 0; round < 20; round++) {
    await before.send(rounds(20, (at) => script(['x complete'], { workflow: `${round} ${at}` })));
    await before.wait(2 * MINUTE);
  }
  const after = await before.crash();
  expect((await after.get('/v1/graph/w')).edges).toHaveLength(1);
});

test('a time for which the process was frozen is no silence', async () => {
  const sidecar = await launch();
  await sidecar.send(script(['a wait_for b']));
  await sidecar.wait(20 * MINUTE, 20 * MINUTE);
  await sidecar.wait(BACKLOG);
  expect(await sidecar.detections()).toEqual([]);
});

test('more calls than are tried at once wait on disk, and all arrive', async () => {
  const gate = Promise.withResolvers();
  const { hook, sidecar } = await escalating({}, () => gate.promise);
  await sidecar.send(inWorkflows(2500, DEADLOCK));
  await expect.poll(() => sidecar.metric('tangle_outbox_calls')).toBe(2500);
  gate.resolve({});
  await isOutboxEmpty(sidecar);
  expect([hook.requests.length, new Set(bodiesOf(hook).map(({ data }) => data.id)).size]).toEqual([
    2500, 2500,
  ]);
});

test('the incident for various failures is still resolved after a restart', async () => {
  const { hook, sidecar } = await escalating({ format: 'pagerduty', routing_key: 'key' });
  const each = (line) => rounds(23, (at) => script([line(`agent${at}`)], { workflow: `w${at}` }));
  await sidecar.send(each((agent) => `${agent} wait_for ${agent}`));
  await expect
    .poll(() => sidecar.metric('tangle_resolver_attempts_total{resolver="escalate",outcome="succeeded"}'))
    .toBe(23);
  const after = await sidecar.restart();
  await after.send(each((agent) => `${agent} complete @50`));
  await after.close();
  const keys = (action) =>
    new Set(
      bodiesOf(hook)
        .filter(({ event_action }) => event_action === action)
        .map(({ dedup_key }) => dedup_key),
    );
  expect([keys('trigger').size, keys('resolve')]).toEqual([21, keys('trigger')]);
});

test.for(Object.keys(PEERS))(
  'a hanging %s backend holds up neither a shutdown nor what it saves',
  async (protocol) => {
    const backend = await PEERS[protocol](() => new Promise(() => {}));
    const before = await launch({ exporters: { otlp: { endpoint: backend.url, protocol, forward: true } } });
    const laps = (from) => script(rounds(2, (at) => [`a send b same @${from + at}`]));
    const unanswered = before.send([...laps(0), ...inWorkflows(1, DEADLOCK)]);
    await backend.received(1);
    await expect.poll(() => before.detections()).toHaveLength(1);
    await before.wait();
    await backend.received(2);
    const restarting = before.restart({ exporters: undefined });
    await expect.poll(() => Promise.race([restarting, before.wait(1000)])).toBeDefined();
    const after = await restarting;
    await after.send(laps(10));
    expect(await after.detections('status=all&type=livelock')).toHaveLength(1);
    expect((await unanswered).status).toBe(503);
  },
);
