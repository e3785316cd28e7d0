// A third replica joins two, and runs move to it in mid-flight.
import { expect, test } from 'vitest';
import { AgentRun } from '../support/agent-run.ts';
import { ownerOf, startTier } from '../support/collector.ts';
import { launchReplicas, traceOwnedBy, verdictsOf, waitForStalls } from '../support/fleet.ts';
import { DEADLOCK, script, span } from '../support/otlp.ts';

async function startScaling() {
  const replicas = await launchReplicas(3);
  const tiers = [2, 3].map((count) => startTier(replicas.slice(0, count), { isSynchronous: true }));
  const [before, after] = await Promise.all(tiers);
  const sendOtherTraffic = () => after.send([0, 1, 2].map((place) => span({ trace: traceOwnedBy(place) })));
  return { replicas, before, after, sendOtherTraffic, trace: traceOwnedBy(2) };
}

test('a healthy run that moves is no stall at the replica that it has left', async () => {
  const { replicas, before, after, sendOtherTraffic, trace } = await startScaling();
  const run = Object.assign(new AgentRun(), { trace }).ask('search', { for: 'rates' }, 'pricer');
  await before.send(run.spans.splice(0));
  await after.send(run.say('Done.').end().spans);
  await sendOtherTraffic();
  await waitForStalls(replicas);
  expect(await verdictsOf(replicas)).toEqual([]);
});

test('a cycle whose release goes to the new replica is no deadlock, and later ones are found', async () => {
  const { replicas, before, after, sendOtherTraffic, trace } = await startScaling();
  await before.send(script(DEADLOCK, { trace }));
  await after.send(script(['a release b @5'], { trace }));
  await sendOtherTraffic();
  await after.send(script(DEADLOCK, { workflow: 'later', trace: traceOwnedBy(ownerOf(trace, 2)) }));
  await waitForStalls(replicas);
  expect(await verdictsOf(replicas)).toEqual(['later deadlock:a:b critical structural confirmed']);
});
