import { expect, test, vi } from 'vitest';
import { monitorOf, slowRoad } from '../support/monitor.ts';
import { inProject, start } from '../support/processes.ts';
import { launch } from '../support/sidecar.ts';

const TURNS = 20;
const ECHO = `
import sys, tangle_sidecar
monitor = tangle_sidecar.TangleMonitor(sys.argv[1])
while line := monitor.waiting("w", "python", "node", sys.stdin.readline):
    print(line, end="", flush=True)`;

test('two healthy processes that take turns waiting are never cancelled, though one has its releases delayed', async () => {
  const sidecar = await launch({
    resolvers: [{ type: 'cancel_all' }],
    detectors: { deadlock: { settle: '500ms' } },
  });
  const endpoint = `http://${sidecar.addresses.http}`;
  const road = await slowRoad(sidecar);
  const onCancel = vi.fn();
  const monitor = monitorOf(road, { onCancel, actions: endpoint });
  const python = start(inProject('.venv/bin/python'), ['-c', ECHO, endpoint]);
  const waiters = async () =>
    (await sidecar.get('/v1/graph/w')).edges?.map(({ from_agent }) => from_agent).sort();

  for (let turn = 0; turn < TURNS; turn++) {
    await monitor.waiting('w', 'node', 'python', async () => {
      await expect.poll(waiters).toContain('node');
      road.isHolding = true;
      python.child.stdin.write('ping\n');
      expect(await python.nextLine()).toBe('ping');
    });
    // With its release held back, the sidecar sees a cycle until it asks.
    await expect.poll(waiters).toEqual(['node', 'python']);
    await sidecar.wait(500);
    await expect.poll(waiters).toEqual(['python']);
    await sidecar.wait(2000);
    road.isHolding = false;
    await road.flush();
  }
  python.child.stdin.end();
  expect(await python.finished).toMatchObject({ code: 0, stderr: '' });
  expect([await sidecar.detections(), onCancel.mock.calls]).toEqual([[], []]);
});
