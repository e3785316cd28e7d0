import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { DEADLOCK, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { fileWith, node } from '../support/processes.ts';
import { attemptsOf } from '../support/puppet.ts';
import { clientOf, launch, ON_FREE_PORTS } from '../support/sidecar.ts';

const AT_ONCE = { detectors: { grace: 0 } };

test('SIGHUP takes up new rules and resolvers, and a bad file leaves the running ones in place', async () => {
  const hook = await httpPeer();
  const textOf = (config) => JSON.stringify({ ...ON_FREE_PORTS, ...AT_ONCE, ...config });
  const file = fileWith(textOf({}));
  const { child, nextLine } = node('dist/cli/main.js', ['serve', '--config', file]);
  const listening = JSON.parse(await nextLine());
  expect(listening.pid).toBe(child.pid);
  const sidecar = clientOf(listening);
  const reload = async (text) => {
    writeFileSync(file, text);
    child.kill('SIGHUP');
    const lines = [];
    while (!lines.at(-1)?.msg.includes('reloaded')) lines.push(JSON.parse(await nextLine()));
    return lines;
  };
  const changes = {
    rules: [{ match: { type: 'deadlock' }, severity: 'warning' }],
    resolvers: [{ type: 'escalate', url: hook.url }],
  };
  expect((await reload(textOf({ ...changes, limits: { workflow_idle: '2h' } }))).slice(-2)).toMatchObject([
    { keys: ['limits'], msg: 'these changes take a restart' },
    { msg: 'configuration reloaded' },
  ]);
  expect(await reload('rules: [{ severty: info }]')).toMatchObject([
    { level: 'error', problems: expect.arrayContaining([expect.stringContaining('severty: unknown key')]) },
  ]);
  await sidecar.send(script(DEADLOCK));
  expect(JSON.parse((await hook.received(1))[0].body).data.severity).toBe('warning');
});

test('a resolver whose entry has changed keeps its calls and its incidents', async () => {
  const hook = await httpPeer((count) => ({
    status: hook.requests[count - 1].headers['x-key'] === 'right' ? 200 : 401,
  }));
  const keyed = (key) => ({
    resolvers: [{ type: 'escalate', url: hook.url, format: 'slack', headers: { 'x-key': key } }],
  });
  const sidecar = await launch({ ...AT_ONCE, ...keyed('wrong') });
  await sidecar.send(script(DEADLOCK));
  await expect.poll(attemptsOf(sidecar)).toHaveLength(1);
  sidecar.reload(keyed('right'));
  await sidecar.send(script(['a release b @100']));
  await sidecar.close();
  const accepted = hook.requests.filter(({ headers }) => headers['x-key'] === 'right');
  expect(accepted.map(({ body }) => JSON.parse(body).text.split(' ')[0])).toEqual([
    '[critical]',
    '[resolved]',
  ]);
});

test('an endpoint that two rules share is still told of a resolution when one of them goes', async () => {
  const hook = await httpPeer();
  const ruleFor = (type) => ({ match: { type }, resolvers: [{ type: 'escalate', url: hook.url }] });
  const sidecar = await launch({ ...AT_ONCE, rules: [ruleFor('livelock'), ruleFor('deadlock')] });
  await sidecar.send(script(DEADLOCK));
  await expect.poll(attemptsOf(sidecar)).toHaveLength(1);
  sidecar.reload({ rules: [ruleFor('deadlock')] });
  await sidecar.send(script(['a release b @100']));
  await sidecar.close();
  expect(hook.requests.map(({ body }) => JSON.parse(body).data.status)).toEqual(['confirmed', 'resolved']);
});
