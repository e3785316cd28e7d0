// Three sidecars as processes, on the real clock, of which one is killed.
import { expect, test } from 'vitest';
import { startTier } from '../support/collector.ts';
import { AUTH, traceOwnedBy, verdictsOf, withToken } from '../support/fleet.ts';
import { DEADLOCK, script } from '../support/otlp.ts';
import { fileWith, newDirectory, node } from '../support/processes.ts';
import { ON_FREE_PORTS } from '../support/sidecar.ts';

/** Three times this covers the tier's longest pause between tries, and its wait to connect again. */
const GRACE = '3s';

async function serve(directory = newDirectory(), grpc = '127.0.0.1:0') {
  const protocols = { ...ON_FREE_PORTS.receivers.otlp.protocols, grpc: { endpoint: grpc } };
  const config = {
    ...ON_FREE_PORTS,
    ...AUTH,
    receivers: { otlp: { protocols } },
    storage: { directory },
    detectors: { workers: 1, grace: GRACE },
  };
  const { child, nextLine, finished } = node('dist/cli/main.js', [
    'serve',
    '--config',
    fileWith(JSON.stringify(config)),
  ]);
  const replica = withToken(JSON.parse(await nextLine()));
  return {
    ...replica,
    kill: () => child.kill('SIGKILL') && finished,
    restart: () => serve(directory, replica.addresses.grpc),
  };
}

const deadlockIn = (workflow) => `${workflow} deadlock:a:b critical structural confirmed`;

test('the others carry on while a replica is dead, and it comes back with its waits and its backlog', async () => {
  const [doomed, ...others] = await Promise.all([serve(), serve(), serve()]);
  const tier = await startTier([doomed, ...others]);
  const [stuck, healthy] = ['stuck', 'healthy'].map((workflow) => ({ workflow, trace: traceOwnedBy(0) }));
  for (const run of [stuck, healthy]) await tier.send(script(['a wait_for b @0'], run));
  await expect.poll(() => doomed.get('/v1/stats')).toMatchObject({ graph_edges: 2 });
  await doomed.kill();

  // The wait that would close a cycle is ahead of the release, and both are ahead of the others' spans.
  await tier.send(script(['b wait_for a @20'], healthy));
  await tier.send(script(['a release b @10'], healthy));
  await tier.send([
    ...script(['b wait_for a @20'], stuck),
    ...[1, 2].flatMap((place) => script(DEADLOCK, { workflow: `on-${place}`, trace: traceOwnedBy(place) })),
  ]);
  for (const { query } of others) await expect.poll(() => query('status=all')).toHaveLength(1);

  const revived = await doomed.restart();
  await expect.poll(() => revived.query('status=confirmed'), { timeout: 40_000 }).not.toEqual([]);
  expect(await verdictsOf([revived])).toEqual([deadlockIn('stuck')]);
  expect(await verdictsOf(others)).toEqual([deadlockIn('on-1'), deadlockIn('on-2')]);
  expect((await revived.get('/v1/graph/healthy')).edges).toMatchObject([{ from_agent: 'b', to_agent: 'a' }]);
});
