import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { cancellationOf, monitorOf, never } from '../support/monitor.ts';
import { JSON_TYPE, launch } from '../support/sidecar.ts';

const bearer = (token) => (token ? { authorization: `Bearer ${token}` } : {});

async function deadlocked(config) {
  const sidecar = await launch(config);
  const monitor = monitorOf(sidecar);
  const waits = [monitor.waiting('w', 'a', 'b', never), monitor.waiting('w', 'b', 'a', never)].map(
    cancellationOf,
  );
  await expect
    .poll(sidecar.detections)
    .toMatchObject([{ status: 'confirmed', attempts: [{ outcome: 'failed' }] }]);
  const [{ id }] = await sidecar.detections();
  return { sidecar, monitor, id, waits, act: (body) => sidecar.rest(`/v1/detections/${id}/actions`, body) };
}

test('an operator tries an action, takes it, and cannot take it again once it has worked', async () => {
  const { sidecar, id, waits, act } = await deadlocked();
  expect(await sidecar.get(`/v1/detections/${id}/prospects`)).toEqual({
    hosted_agents: 2,
    disconnected_agents: 0,
    youngest: 'b',
    forgotten: false,
    dismissible: true,
  });
  expect(await (await act({ type: 'cancel_all', dry_run: true })).json()).toMatchObject({
    outcome: 'dry_run',
  });
  expect(await (await act({ type: 'cancel_all' })).json()).toMatchObject({
    by: 'operator',
    outcome: 'succeeded',
    agents: ['a', 'b'],
  });
  await Promise.all(waits);
  await expect
    .poll(() => sidecar.get(`/v1/detections/${id}`))
    .toMatchObject({ status: 'resolved', attempts: { length: 3 } });
  expect((await act({ type: 'cancel_all' })).status).toBe(409);
});

test('a stuck workflow is not forgotten for as long as its client lives', async () => {
  const { sidecar, monitor } = await deadlocked({
    limits: { workflow_idle: '1s' },
    detectors: { stall: { after: '1s' } },
  });
  await sidecar.wait(40_000);
  expect((await sidecar.admin('/v1/graph/w')).status).toBe(200);
  await monitor.close();
  await sidecar.wait(3 * 60_000);
  expect((await sidecar.admin('/v1/graph/w')).status).toBe(404);
});

test('a mistaken action is refused with its cause', async () => {
  const { sidecar, act } = await deadlocked();
  const answers = [
    act({ type: 'reboot' }),
    act({ type: 'escalate' }),
    sidecar.rest('/v1/detections/x/actions', { type: 'alert' }),
  ];
  const described = answers.map(
    async (answer) => `${(await answer).status} ${(await (await answer).json()).error}`,
  );
  expect(await Promise.all(described)).toEqual([
    expect.stringMatching(/^400 type: /),
    '400 no escalate resolver is configured',
    '404 no such detection',
  ]);
});

// 404 shows that a request was let in.
test.each([
  [{ token: 'app' }, 'app', [202, 404, 403]],
  [{ token: 'app', admin_token: 'op' }, 'app', [202, 401, 401]],
  [{ token: 'app', admin_token: 'op' }, 'op', [202, 404, 404]],
  [{ token: 'app', admin_token: 'op' }, undefined, [401, 401, 401]],
  [{ admin_token: 'op' }, undefined, [202, 401, 401]],
  ['none', undefined, [202, 404, 404]],
])('with the auth %j, the token %s may send, read and act: %j', async (auth, token, statuses) => {
  const { rest, admin } = await launch({ auth });
  const answers = await Promise.all([
    rest('/v1/events', { type: 'progress', workflow_id: 'w' }, bearer(token)),
    admin('/v1/detections/x', { headers: bearer(token) }),
    rest('/v1/detections/x/actions', { type: 'alert' }, bearer(token)),
  ]);
  expect(answers.map(({ status }) => status)).toEqual(statuses);
});

test('with no token, an action that is addressed to another name is refused', async () => {
  const { addresses } = await launch();
  const post = request(`http://${addresses.admin}/v1/detections/x/actions`, {
    method: 'POST',
    headers: { ...JSON_TYPE, host: 'page.example' },
  });
  const [response] = await once(post.end('{"type":"alert"}'), 'response');
  expect(response.resume().statusCode).toBe(403);
});
