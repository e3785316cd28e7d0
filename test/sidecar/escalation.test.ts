import { expect, test } from 'vitest';
import { DEADLOCK, rounds, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { launch } from '../support/sidecar.ts';

const MINUTE = 60_000;
const PAGERDUTY = { format: 'pagerduty', routing_key: 'R0UT1NG' };

async function escalating(options, answer) {
  const hook = await httpPeer(answer);
  const sidecar = await launch({
    resolvers: [{ type: 'escalate', url: hook.url, ...options }],
    detectors: { grace: 0 },
  });
  const play = (lines, count, first = 0) =>
    sidecar.send(
      rounds(count, (at) =>
        script(typeof lines === 'function' ? lines(at) : lines, { workflow: `w${first + at}` }),
      ),
      { 'service.name': 'newsroom' },
    );
  const bodies = async (count) => (await hook.received(count)).map(({ body }) => JSON.parse(body));
  return { hook, sidecar, play, bodies, recover: (count, first) => play(['a release b @100'], count, first) };
}

test('a thousand workflows stuck the same way are three Slack messages, and all count as escalated', async () => {
  const { sidecar, play, recover, bodies, hook } = await escalating({ format: 'slack' });
  await play(DEADLOCK, 1000);
  await expect
    .poll(() => sidecar.metric('tangle_resolver_attempts_total{resolver="escalate",outcome="succeeded"}'))
    .toBe(1000);
  await sidecar.wait(MINUTE);
  await recover(1000);
  await sidecar.close();
  expect((await bodies(3)).map(({ blocks }) => blocks[0].text.text)).toEqual([
    '[critical] deadlock in newsroom: 1 workflow stuck',
    '[critical] deadlock in newsroom: 1000 workflows stuck',
    '[resolved] deadlock in newsroom: 1000 workflows recovered',
  ]);
  expect(hook.requests).toHaveLength(3);
});

test('workflows that stick and recover one by one for half an hour are a handful of messages', async () => {
  const { sidecar, play, recover, hook } = await escalating({ format: 'slack' });
  for (let at = 0; at < 180; at++) {
    await play(DEADLOCK, 1, at);
    await recover(1, at);
    await sidecar.wait(MINUTE / 6);
  }
  await sidecar.close();
  expect(hook.requests.length).toBeLessThan(15);
  expect(JSON.parse(hook.requests.at(-1).body).text).toContain('180 workflows recovered');
});

test('agents with a different name in every run do not get a message each', async () => {
  const { sidecar, play, bodies } = await escalating({ format: 'slack' });
  await play((at) => [`a${at} wait_for a${at}`], 500);
  await sidecar.close();
  const texts = (await bodies(1)).map(({ text }) => text);
  expect(texts).toHaveLength(22);
  expect(texts.at(-1)).toContain('various failures: 480 workflows stuck');
});

test("an agent's name stays text in Slack, and within its limits", async () => {
  const { play, bodies } = await escalating({ format: 'slack', headers: { 'X-Team': 'agents' } });
  const [a, b] = ['<!channel>', '&'.repeat(256)];
  await play([`${a} wait_for ${b}`, `${b} wait_for ${a}`], 1);
  const [message] = await bodies(1);
  const links = message.blocks.pop();
  expect(links.text.text).toMatch(/^<http:[^<>|]+\|Open the detection>$/);
  expect(JSON.stringify(message)).not.toContain('<');
  expect(message.text).toContain('&lt;!channel&gt;');
  for (const { text } of message.blocks)
    expect([text.type, text.text.length <= 3000]).toEqual(['plain_text', true]);
});

test('PagerDuty gets a trigger, and a resolve under the same key when the last workflow recovers', async () => {
  const { play, recover, bodies, hook, sidecar } = await escalating({
    ...PAGERDUTY,
    headers: { 'X-Team': 'agents' },
  });
  await play(DEADLOCK, 2);
  await recover(1);
  await recover(1, 1);
  const [trigger, resolve] = await bodies(2);
  expect(trigger).toMatchObject({
    routing_key: 'R0UT1NG',
    event_action: 'trigger',
    payload: {
      summary: 'deadlock: a is waiting for b, which is waiting for a.',
      source: 'newsroom',
      severity: 'critical',
    },
  });
  expect(resolve).toEqual({ routing_key: 'R0UT1NG', dedup_key: trigger.dedup_key, event_action: 'resolve' });
  expect(hook.requests[0].headers['x-team']).toBe('agents');
  expect(JSON.stringify([sidecar.logs, await sidecar.detections()])).not.toContain('R0UT1NG');

  await play(DEADLOCK, 1, 2);
  expect((await bodies(3))[2].event_action).toBe('trigger');
});

test("a group's resolve does not overtake its trigger, and its members fail while that is retried", async () => {
  let isDown = true;
  const { play, recover, sidecar, hook } = await escalating(PAGERDUTY, () => ({
    status: isDown ? 429 : 202,
  }));
  await play(DEADLOCK, 2);
  await expect
    .poll(() => sidecar.metric('tangle_resolver_attempts_total{resolver="escalate",outcome="failed"}'))
    .toBe(2);
  await recover(2);
  isDown = false;
  await sidecar.close();
  const actions = hook.requests.map(({ body }) => JSON.parse(body).event_action);
  expect(actions.indexOf('resolve')).toBe(actions.length - 1);
});

test('Alertmanager is reminded of a firing alert, and for a while of a resolved one', async () => {
  const { play, recover, bodies, sidecar, hook } = await escalating({ format: 'alertmanager' });
  await play(DEADLOCK, 1);
  await bodies(1);
  await sidecar.wait(MINUTE);
  const [[first], [again]] = await bodies(2);
  expect(again.labels).toEqual(first.labels);
  expect(Date.parse(again.endsAt)).toBeGreaterThan(Date.now() + 2 * MINUTE);
  await recover(1);
  for (let count = 3; count <= 5; count++) {
    expect(Date.parse((await bodies(count)).at(-1)[0].endsAt)).toBeLessThanOrEqual(Date.now());
    await expect
      .poll(() => sidecar.metric('tangle_deliveries_total{destination="webhook",result="delivered"}'))
      .toBe(count);
    await sidecar.wait(MINUTE);
  }
  await sidecar.close();
  expect(hook.requests).toHaveLength(5);
});
