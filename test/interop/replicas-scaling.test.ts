// A third replica joins two, and runs move to it in mid-flight.
import { expect, test } from 'vitest';
import { AgentRun } from '../support/agent-run.ts';
import { ownerOf, startTier } from '../support/collector.ts';
import { launchReplicas, traceOwnedBy, verdictsOf, waitForStalls } from '../support/fleet.ts';
import { DEADLOCK, script } from '../support/otlp.ts';

const POD = { 'service.instance.id': 'pod-1' };
const DAY_MS = 24 * 3_600_000;

async function startScaling() {
  const replicas = await launchReplicas(3);
  const tiers = [2, 3].map((count) => startTier(replicas.slice(0, count), { isSynchronous: true }));
  const [before, after] = await Promise.all(tiers);
  const trace = traceOwnedBy(2);
  return { before, after, trace, oldOwner: replicas[ownerOf(trace, 2)], newOwner: replicas[2] };
}

/** A healthy run, whose tool answers after the change. */
async function moveHealthyRun() {
  const { before, after, trace, oldOwner, newOwner } = await startScaling();
  const run = Object.assign(new AgentRun(), { trace }).ask('search', { for: 'rates' }, 'pricer');
  await before.send(run.spans.splice(0), POD);
  await after.send(run.say('Done.').end().spans, POD);
  return [oldOwner, newOwner];
}

async function verdictsWithProcessAlive(replicas) {
  for (const { send } of replicas) await send(script(['x complete'], { from: DAY_MS }), POD);
  await waitForStalls(replicas);
  return (await verdictsOf(replicas)).map((verdict) => verdict.replace(/^\S+ /, ''));
}

test('a healthy run that moves looks stalled to the replica that it has left', async () => {
  expect(await verdictsWithProcessAlive(await moveHealthyRun())).toEqual([
    'stall:pricer warning timeout confirmed',
  ]);
});

test('it does not if that replica is then stopped for over 10 s', async () => {
  const [oldOwner, newOwner] = await moveHealthyRun();
  const restarted = await oldOwner.restart({ downtime: 15_000 });
  expect(await verdictsWithProcessAlive([restarted, newOwner])).toEqual([]);
});

test('a cycle of plain events whose release goes to the new replica is a false deadlock', async () => {
  const { before, after, trace, oldOwner } = await startScaling();
  await before.send(script(DEADLOCK, { trace }));
  await after.send(script(['a release b @5'], { trace }));
  await oldOwner.wait();
  expect(await verdictsOf([oldOwner])).toEqual(['w deadlock:a:b critical structural confirmed']);
});
