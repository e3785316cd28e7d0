// Real clients behind the routing tier, with a stream from each of three sidecars.
import { hash } from 'node:crypto';
import { context, trace } from '@opentelemetry/api';
import { expect, test, vi } from 'vitest';
import { ownerOf, startTier, TOKEN } from '../support/collector.ts';
import { detectionsOf, launchOnOnePort, traceOwnedBy, verdictsOf, waitForStalls } from '../support/fleet.ts';
import { cancellationOf, monitorOf, never } from '../support/monitor.ts';
import { newId } from '../support/otlp.ts';
import { inProject, start } from '../support/processes.ts';

vi.mock('node:dns/promises', () => ({
  lookup: async (name) =>
    (name === 'replicas.invalid' ? ['127.0.0.1', '127.0.0.2', '127.0.0.3'] : [name]).map((address) => ({
      address,
      family: 4,
    })),
}));

const PLACES = [0, 1, 2];
/** For each replica, a workflow that it gets if nothing traces that workflow. */
const WORKFLOWS = PLACES.map((place) =>
  [...'abcdefghijklmnop'].find((id) => ownerOf(hash('sha256', id).slice(0, 32), 3) === place),
);

async function startFleet(routing) {
  const { replicas, port } = await launchOnOnePort(3, (place) => ({
    admin: { endpoint: '127.0.0.1:0', external_url: `https://tangle-${place}.example` },
    resolvers: [{ type: 'cancel_youngest' }],
  }));
  const tier = await startTier(replicas, { ...routing, isSynchronous: true });
  const actions = `http://replicas.invalid:${port}`;
  return { replicas, tier, actions, connect: () => monitorOf(tier, { actions, token: TOKEN }) };
}

function inTrace(traceId, call) {
  const around = trace.setSpanContext(context.active(), { traceId, spanId: newId(8), traceFlags: 1 });
  using _ = vi.spyOn(context, 'active').mockReturnValue(around);
  return call();
}

test('each replica cancels in the right client, and links its detection to itself', async () => {
  const { replicas, connect } = await startFleet();
  const [older, younger] = [connect(), connect()];
  for (const [place, workflow] of WORKFLOWS.entries()) {
    const { get, detections } = replicas[place];
    void older.waiting(workflow, 'a', 'b', never);
    await expect.poll(() => get('/v1/stats')).toMatchObject({ graph_edges: 1 });
    expect(await cancellationOf(younger.waiting(workflow, 'b', 'a', never))).toMatchObject({ agent: 'b' });
    await expect
      .poll(detections)
      .toMatchObject([{ status: 'resolved', attempts: [{ outcome: 'succeeded' }] }]);
    const [{ id, url }] = await detections();
    expect(url).toBe(`https://tangle-${place}.example/#/detections/${id}`);
  }
});

test('by workflow, a cancel breaks a deadlock of two clients with a trace each', async () => {
  const { replicas, connect } = await startFleet({ byWorkflow: true });
  const [older, younger] = [connect(), connect()];
  void inTrace(traceOwnedBy(0), () => older.waiting('w', 'a', 'b', never));
  await expect.poll(() => replicas[ownerOf('w', 3)].get('/v1/stats')).toMatchObject({ graph_edges: 1 });
  const closing = inTrace(traceOwnedBy(1), () => younger.waiting('w', 'b', 'a', never));
  expect(await cancellationOf(closing)).toMatchObject({ agent: 'b' });
});

test('a deadlock is found though its first wait came before the run was traced', async () => {
  const monitor = (await startFleet()).connect();
  void monitor.waiting(WORKFLOWS[0], 'a', 'b', never);
  const closing = inTrace(traceOwnedBy(1), () => monitor.waiting(WORKFLOWS[0], 'b', 'a', never));
  expect(await cancellationOf(closing)).toMatchObject({ agent: 'b' });
});

test.each([
  ['released', (monitor) => monitor.release('w', 'a', 'b')],
  ['ended by a completion', (monitor) => monitor.complete('w', 'b')],
])('a wait that is %s in another trace leaves no stall behind', async (_, end) => {
  const { replicas, connect } = await startFleet();
  const monitor = connect();
  inTrace(traceOwnedBy(0), () => monitor.waitFor('w', 'a', 'b'));
  inTrace(traceOwnedBy(0), () => monitor.waitFor('hung', 'a', 'b'));
  inTrace(traceOwnedBy(1), () => end(monitor));
  await monitor.close();
  await waitForStalls(replicas);
  expect(await verdictsOf(replicas)).toEqual(['hung stall:a info timeout confirmed']);
});

test('the Python client is cancelled by each replica, and its waits follow it from trace to trace', async () => {
  const { replicas, tier, actions } = await startFleet();
  const endpoint = `http://${tier.addresses.http}`;
  const plan = { endpoint, actions, token: TOKEN, traces: PLACES.map(traceOwnedBy) };
  const { finished } = start(inProject('.venv/bin/python'), [
    inProject('test/interop/behind_the_tier.py'),
    JSON.stringify(plan),
  ]);
  expect(await finished).toEqual({ code: 0, stdout: 'b\nb\nb\n', stderr: '' });
  await waitForStalls(replicas);
  for (const { query } of replicas)
    expect(await query('status=resolved')).toMatchObject([{ attempts: [{ outcome: 'succeeded' }] }]);
  expect(await detectionsOf(replicas, 'status=confirmed')).toEqual([]);
});
