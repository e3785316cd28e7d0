// The invariant's workflows, badly delivered to a shard that is killed or stopped at random.
import { describe, expect, test } from 'vitest';
import { Restartable } from '../support/restartable.ts';
import { badly, groupBy, PATIENT, play, stamp } from './network.ts';
import { handoffCyclesOf, knotsOf, livelocksOf, waitHistory } from './oracle.ts';
import { seeded } from './random.ts';
import { handing, talking, waiting } from './workflows.ts';

const SEEDS = Array.from({ length: Number(process.env.SIMULATION_SEEDS ?? 4) }, (_, at) => at + 1);
const namesOf = ({ agents }) => agents.toSorted().join('');

function simulate(seed, kinds, how) {
  const random = seeded(seed);
  const workflows = Array.from({ length: 400 }, (_, at) => ({
    id: `workflow ${at}`,
    ...random.pick(kinds)(random),
  }));
  const deliveries = badly(stamp(workflows, random), random);
  const pipeline = new Restartable(PATIENT);
  let rotatedAt = 0;
  let restarts = 0;
  play(deliveries, pipeline, () => {
    if (pipeline.now - rotatedAt > 300_000) rotatedAt = pipeline.rotate().now;
    if (random.chance(12 / deliveries.length)) restarts += +!!pipeline[how]();
  });
  expect(restarts).toBeGreaterThan(3);
  expect(pipeline.announced.length).toBeGreaterThan(50);
  const found = groupBy(pipeline.detections, ({ workflow_id }) => workflow_id);
  return workflows.map((workflow) => ({ ...workflow, detections: found.get(workflow.id) ?? [] }));
}

const standing = (detections) =>
  detections
    .filter(({ status }) => status !== 'resolved')
    .map(namesOf)
    .sort();

describe.each(SEEDS)('seed %i', (seed) => {
  test.each(['crash', 'restart'])('after each %s, the waits are as the oracle has them', (how) => {
    for (const { id, events, detections } of simulate(seed, [waiting], how)) {
      const history = waitHistory(events);
      expect(standing(detections), id).toEqual(knotsOf(history.at(-1)?.open ?? []).sort());
      for (const knot of detections.map(namesOf)) {
        const isInside = (pair) => [...pair].every((agent) => knot.includes(agent));
        const happened = history.some(({ open }) => knotsOf(open.filter(isInside)).includes(knot));
        expect(happened, `${knot} was never deadlocked in ${id}`).toBe(true);
      }
    }
  });

  test('after each restart, every loop is found, and once', () => {
    for (const { id, kind, events, detections } of simulate(seed, [talking, talking, handing], 'restart')) {
      if (kind === 'handing') expect(standing(detections), id).toEqual(handoffCyclesOf(events));
      else
        expect(detections.map(namesOf).sort(), id).toEqual(
          livelocksOf(events)
            .map(({ members }) => members)
            .sort(),
        );
    }
  });
});
