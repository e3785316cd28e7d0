import { expect, test } from 'vitest';
import { DEADLOCK, EXCHANGE, rounds, script } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { GRACE } from '../support/pipeline.ts';
import { puppetOf } from '../support/puppet.ts';
import { launch } from '../support/sidecar.ts';

const DAY = 86_400_000;
const dismiss = ({ admin }, id) => admin(`/v1/detections/${id}/dismiss`, { method: 'POST' });

async function play(sidecar, lines, from) {
  await sidecar.send(script(lines, { from }));
  for (const _ of ['found', 'confirmed']) await sidecar.wait(3 * GRACE);
}

async function dismissed(lines, config) {
  const hook = await httpPeer();
  const sidecar = await launch({ ...config, resolvers: [{ type: 'escalate', url: hook.url }] });
  await play(sidecar, lines, 0);
  const [{ id }] = await sidecar.detections();
  await hook.received(1);
  const detection = await (await dismiss(sidecar, id)).json();
  expect(detection).toMatchObject({ status: 'resolved', resolution: 'dismissed' });
  await hook.received(2);
  const { resolved_at } = detection;
  // A call that is repeated after a crash keeps its id.
  const calls = () => [
    ...new Map(
      hook.requests.map(({ headers, body }) => [headers['webhook-id'], JSON.parse(body).type]),
    ).values(),
  ];
  return { sidecar, calls, asDismissed: { id, status: 'resolved', resolution: 'dismissed', resolved_at } };
}

const WAYS = {
  'with no restart': (sidecar) => sidecar,
  'after a restart': (sidecar) => sidecar.restart(),
  'after a crash': (sidecar) => sidecar.crash(),
};

test.each(Object.keys(WAYS))(
  '%s, a dismissed deadlock stays so as it grows and breaks, and a recurrence is new',
  async (way) => {
    const { sidecar: first, calls, asDismissed } = await dismissed(DEADLOCK);
    const sidecar = await WAYS[way](await WAYS[way](first));
    await play(sidecar, ['b wait_for c', 'c wait_for a'], 100);
    expect(await sidecar.detections()).toMatchObject([asDismissed]);
    expect(await sidecar.metric('tangle_open_incidents{type="deadlock",severity="critical"}')).toBe(0);
    expect((await dismiss(sidecar, asDismissed.id)).status).toBe(409);

    await play(sidecar, ['a release b'], 200);
    await play(sidecar, ['a wait_for b'], 300);
    expect(await sidecar.detections()).toMatchObject([{ status: 'confirmed' }, asDismissed]);
    await sidecar.close();
    expect(calls()).toEqual(['detection.confirmed', 'detection.resolved', 'detection.confirmed']);
  },
);

test.each(Object.keys(WAYS))('%s, a dismissed loop stays so as it goes on and ends', async (way) => {
  const { sidecar: first, calls, asDismissed } = await dismissed(rounds(5, EXCHANGE));
  const sidecar = await WAYS[way](first);
  await play(sidecar, rounds(6, EXCHANGE), 1000);
  await play(sidecar, ['writer complete', 'reviewer complete'], 2000);
  expect(await sidecar.detections()).toMatchObject([asDismissed]);
  await sidecar.close();
  expect(calls()).toEqual(['detection.confirmed', 'detection.resolved']);
});

test('a dismissed stall is not found anew after a restart', async () => {
  const { sidecar: first, asDismissed } = await dismissed(['a wait_for b'], {
    detectors: { stall: { after: '20s' } },
    rules: [{ match: { type: 'stall' }, severity: 'warning' }],
  });
  const sidecar = await first.restart();
  for (const _ of ['found', 'reviewed']) await sidecar.wait(6 * GRACE);
  expect(await sidecar.detections()).toMatchObject([{ ...asDismissed, type: 'stall' }]);
});

test('once its workflow is forgotten, a dismissed deadlock is left to retention', async () => {
  const { sidecar } = await dismissed(DEADLOCK);
  await sidecar.wait(DAY);
  const later = await sidecar.restart({ downtime: 400 * DAY });
  await expect.poll(() => later.wait(60_000).then(later.detections)).toEqual([]);
});

test('a suspicion is not dismissed, and agents whose client has gone are not counted as hosted', async () => {
  const sidecar = await launch({ resolvers: [] });
  const puppet = await puppetOf(sidecar);
  await puppet.emit(rounds(5, EXCHANGE));
  const [{ id }] = await sidecar.detections();
  expect((await dismiss(sidecar, id)).status).toBe(409);
  await sidecar.wait();
  const prospects = () => sidecar.get(`/v1/detections/${id}/prospects`);
  expect(await prospects()).toMatchObject({ hosted_agents: 2, disconnected_agents: 0 });
  await puppet.disconnect();
  await expect.poll(prospects).toEqual({
    hosted_agents: 0,
    disconnected_agents: 2,
    youngest: null,
    forgotten: false,
    dismissible: true,
  });
});
