// What a client does for the sake of replicas must do no harm at a sidecar that sees all of it.
import { context, trace } from '@opentelemetry/api';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { monitorOf, slowRoad } from '../support/monitor.ts';
import { newId } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { launch, listeningOn } from '../support/sidecar.ts';

const name = vi.hoisted(() => ({ addresses: [] }));
vi.mock('node:dns/promises', () => ({
  lookup: async (host) =>
    (host === 'replicas.invalid' ? name.addresses : [host]).map((address) => ({ address, family: 4 })),
}));

const RESOLVE_EVERY_MS = 5000;
const portOf = ({ addresses }) => addresses.http.split(':')[1];
const eventsAt = (sidecar, type) => () => sidecar.metric(`tangle_events_total{type="${type}"}`);

/** Its events all go to `sidecar`. `lookUp` changes what the replicas' name resolves to. */
function connect(sidecar, addresses) {
  name.addresses = addresses;
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const monitor = monitorOf(sidecar, { actions: `http://replicas.invalid:${portOf(sidecar)}` });
  onTestFinished(() => void vi.useRealTimers());
  const lookUp = (changed) => {
    name.addresses = changed;
    vi.advanceTimersByTime(RESOLVE_EVERY_MS);
  };
  return Object.assign(monitor, { lookUp });
}

test('a stall stays as it is when its client finds another replica and states its waits again', async () => {
  const sidecar = await launch();
  const monitor = connect(sidecar, ['127.0.0.1']);
  monitor.waitFor('w', 'a', 'b');
  await expect.poll(eventsAt(sidecar, 'wait_for')).toBe(1);
  await sidecar.wait(11 * 60_000);
  const stalls = await sidecar.detections();
  expect(stalls).toMatchObject([{ type: 'stall', status: 'confirmed' }]);

  const received = () => sidecar.metric('tangle_spans_received_total');
  await launch(listeningOn(`127.0.0.2:${portOf(sidecar)}`));
  monitor.lookUp(['127.0.0.1', '127.0.0.2']);
  // It does so a second time if its stream was dropped as silent while the clock leapt.
  await expect.poll(received).toBeGreaterThanOrEqual(3);
  await sidecar.wait(11 * 60_000);
  expect(await sidecar.detections()).toMatchObject([{ id: stalls[0].id, status: 'confirmed' }]);
});

test('waits are stated again when every replica has a new address', async () => {
  const sidecar = await launch();
  const monitor = connect(sidecar, ['127.0.0.2']);
  monitor.waitFor('w', 'a', 'b');
  await expect.poll(() => monitor.errors.length).toBe(1);
  monitor.lookUp(['127.0.0.1']);
  await expect.poll(eventsAt(sidecar, 'register')).toBe(1);
});

test('a deadlock stays one detection while its waits follow the workflow through traces', async () => {
  const sidecar = await launch();
  const monitor = connect(sidecar, ['127.0.0.1']);
  monitor.waitFor('w', 'a', 'b');
  monitor.waitFor('w', 'b', 'a');
  await expect.poll(sidecar.detections).toMatchObject([{ status: 'confirmed' }]);
  for (let moves = 1; moves <= 3; moves++) {
    const span = { traceId: newId(16), spanId: newId(8), traceFlags: 1 };
    using _ = vi.spyOn(context, 'active').mockReturnValue(trace.setSpanContext(context.active(), span));
    monitor.register('w', 'bystander');
    await expect.poll(eventsAt(sidecar, 'release')).toBe(2 * moves);
  }
  await sidecar.wait();
  expect(await sidecar.detections()).toMatchObject([{ status: 'confirmed' }]);
  monitor.release('w', 'a', 'b');
  await expect.poll(sidecar.detections).toMatchObject([{ status: 'resolved', resolution: 'cycle_broken' }]);
});

test('a wait from before a long downtime can still be a stall, once its client has stated it again', async () => {
  const before = await launch();
  const monitor = connect(before, ['127.0.0.1']);
  monitor.waitFor('w', 'a', 'b');
  await expect.poll(eventsAt(before, 'wait_for')).toBe(1);
  const after = await before.restart({ downtime: 60_000, ...listeningOn(before.addresses.http) });
  await expect.poll(() => after.metric('tangle_spans_received_total')).toBe(2);
  await after.wait(11 * 60_000);
  expect(await after.detections()).toMatchObject([{ type: 'stall', agents: ['a'] }]);
});

describe('when its releases are lost, or go to another replica,', () => {
  async function losing(waits) {
    const hook = await httpPeer();
    const sidecar = await launch({
      detectors: { stall: { after: '1ms' } },
      resolvers: [{ type: 'escalate', url: hook.url }],
    });
    const road = await slowRoad(sidecar);
    const monitor = monitorOf(road, { actions: `http://${sidecar.addresses.http}` });
    for (const [from, to] of waits) monitor.waitFor('w', from, to);
    await expect.poll(eventsAt(sidecar, 'wait_for')).toBe(waits.length);
    // It shows that the process has outlived the silence.
    monitor.register('other', 'a');
    await expect.poll(eventsAt(sidecar, 'register')).toBe(1);
    road.isHolding = true;
    return { hook, sidecar, monitor };
  }

  test('a wait that is over pages nobody as a stall', async () => {
    const { hook, sidecar, monitor } = await losing([['a', 'b']]);
    monitor.release('w', 'a', 'b');
    await sidecar.wait(60_000);
    await expect.poll(sidecar.detections).toMatchObject([{ severity: 'info', status: 'resolved' }]);
    await sidecar.close();
    expect(hook.requests).toEqual([]);
  });

  test('a deadlock that is over is resolved', async () => {
    const { sidecar, monitor } = await losing([
      ['a', 'b'],
      ['b', 'a'],
    ]);
    await expect.poll(sidecar.detections).toMatchObject([{ status: 'confirmed' }]);
    monitor.release('w', 'a', 'b');
    await sidecar.wait(60_000);
    await expect.poll(() => sidecar.detections('status=resolved&type=deadlock')).toHaveLength(1);
  });
});
