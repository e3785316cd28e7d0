import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { DEADLOCK, script } from '../support/otlp.ts';
import { httpPeer, SECRET } from '../support/peers.ts';
import { launch } from '../support/sidecar.ts';

const escalateTo = ({ url }, options) => ({
  type: 'escalate',
  url: `${url}/hook?key=hush`,
  secret: SECRET,
  ...options,
});
const callsOf = ({ requests }) =>
  requests.map(({ body, headers }) => new Webhook(SECRET).verify(body, headers));
const RELEASE = script(['a release b @100']);

async function deadlocked(resolvers, spans = script(DEADLOCK)) {
  const sidecar = await launch({ resolvers });
  await sidecar.send(spans);
  await sidecar.wait();
  return sidecar;
}

test('a failed call is retried under one id, and the resolution does not overtake it', async () => {
  const hook = await httpPeer((count) => ({ status: count < 4 ? 500 : 204 }));
  const sidecar = await deadlocked([escalateTo(hook)]);
  await sidecar.send(RELEASE);
  await hook.received(5);
  expect(callsOf(hook).map(({ type }) => type.split('.')[1])).toEqual([
    ...Array(4).fill('confirmed'),
    'resolved',
  ]);
  expect(new Set(hook.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(2);
  expect(callsOf(hook)[4].data).toMatchObject({
    status: 'resolved',
    resolution: 'cycle_broken',
    resolved_at: expect.any(String),
  });
  expect(hook.requests[0].path).toBe('/hook?key=hush');
  expect(JSON.stringify(sidecar.logs)).not.toMatch(/hush|whsec/);
});

test('the chain moves past failures and dry runs, and stops at the first success', async () => {
  const hooks = await Promise.all([httpPeer(), httpPeer(() => ({ status: 410 })), httpPeer(), httpPeer()]);
  const links = hooks.map((hook, at) => escalateTo(hook, { dry_run: at === 0 }));
  const sidecar = await deadlocked([{ type: 'alert' }, ...links]);
  await sidecar.send(RELEASE);
  await sidecar.close();
  // The one that answered 410 is not called again, even for the resolution.
  expect(hooks.map(({ requests }) => requests.length)).toEqual([0, 1, 2, 0]);
});

test('info detections go to no resolver', async () => {
  const hook = await httpPeer();
  const sidecar = await deadlocked([escalateTo(hook)], script(['a handoff b', 'b handoff a']));
  expect(await sidecar.detections()).toMatchObject([{ status: 'confirmed', severity: 'info' }]);
  await sidecar.close();
  expect(hook.requests).toEqual([]);
});

test('a redirect is not followed', async () => {
  const elsewhere = await httpPeer();
  const hook = await httpPeer(() => ({ status: 307, headers: { location: elsewhere.url } }));
  await deadlocked([escalateTo(hook)]);
  await hook.received(2);
  expect(elsewhere.requests).toEqual([]);
});

test('closing cuts a long Retry-After short, for one last attempt', async () => {
  const hook = await httpPeer(() => ({ status: 429, headers: { 'retry-after': '300' } }));
  const sidecar = await deadlocked([escalateTo(hook)]);
  await hook.received(1);
  await sidecar.close();
  expect(hook.requests).toHaveLength(2);
});
