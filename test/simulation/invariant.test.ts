// With no span later than `grace`, any order and any duplication confirms nothing that never happened,
// and confirms every loop and every lasting deadlock. SIMULATION_SEEDS=100 runs it for longer.
import { describe, expect, test } from 'vitest';
import { Counter } from '../../src/shard/counters.ts';
import { GRACE } from '../support/pipeline.ts';
import { badly, groupBy, perfectly, play, stamp, TICK } from './network.ts';
import { handoffCyclesOf, knotsLasting, knotsOf, livelocksOf, waitHistory } from './oracle.ts';
import { seeded } from './random.ts';
import { handing, hurrying, talking, waiting } from './workflows.ts';

const SEEDS = Array.from({ length: Number(process.env.SIMULATION_SEEDS ?? 4) }, (_, at) => at + 1);
const WORKFLOWS_PER_SEED = 1000;

const namesOf = (agents) => agents.toSorted().join('');
const contains = (knot, other) => [...other].every((agent) => knot.includes(agent));

const checks = {
  waiting({ events }, { detections, everConfirmed }, isLate) {
    const history = waitHistory(events);
    for (const knot of everConfirmed) {
      const happened = history.some(({ open }) =>
        knotsOf(open.filter((pair) => contains(knot, pair))).includes(knot),
      );
      expect(happened, `${knot} was never deadlocked`).toBe(true);
    }
    for (const knot of knotsLasting(history, (isLate ? 2 * GRACE : GRACE) + 2 * TICK, isLate)) {
      expect(
        everConfirmed.some((found) => contains(found, knot)),
        `${knot} was missed`,
      ).toBe(true);
    }
    const standing = detections.filter(({ isRunning }) => isRunning).map(({ members }) => members);
    expect(standing.sort()).toEqual(knotsOf(history.at(-1)?.open ?? []).sort());
  },

  talking({ events }, { detections }) {
    const sorted = (loops) => loops.map((loop) => JSON.stringify(loop)).sort();
    expect(sorted(detections)).toEqual(sorted(livelocksOf(events)));
  },

  handing({ events }, { detections, everConfirmed }) {
    const standing = detections.filter(({ isRunning }) => isRunning).map(({ members }) => members);
    expect(standing.sort()).toEqual(handoffCyclesOf(events));
    const everTrue = events.flatMap((_, at) => handoffCyclesOf(events.slice(0, at + 1)));
    expect(everTrue).toEqual(expect.arrayContaining(everConfirmed));
  },

  hurrying({ isStuck }, { detections }) {
    expect(detections).toEqual(isStuck ? [{ members: 'ab', isRunning: true }] : []);
  },
};

describe.each(SEEDS)('seed %i', (seed) => {
  test.each([
    ['perfect', perfectly],
    ['late, shuffled and duplicated', badly],
  ])('%s delivery agrees with the oracle', (_, deliver) => {
    const random = seeded(seed);
    const workflows = Array.from({ length: WORKFLOWS_PER_SEED }, (_, at) => ({
      id: `workflow ${at}`,
      ...random.pick([waiting, waiting, waiting, talking, talking, handing, hurrying])(random),
    }));
    const pipeline = play(deliver(stamp(workflows, random), random));
    const detections = groupBy(pipeline.detections, ({ workflow_id }) => workflow_id);
    const confirmations = groupBy(
      pipeline.reports.filter(({ status }) => status === 'confirmed'),
      ({ workflowId }) => workflowId,
    );

    for (const workflow of workflows) {
      const found = {
        detections: (detections.get(workflow.id) ?? []).map(({ agents, status }) => ({
          members: namesOf(agents),
          isRunning: status !== 'resolved',
        })),
        everConfirmed: (confirmations.get(workflow.id) ?? []).map(({ finding }) => namesOf(finding.agents)),
      };
      try {
        checks[workflow.kind](workflow, found, deliver === badly);
      } catch (error) {
        error.message += `\nin ${JSON.stringify(workflow)}`;
        throw error;
      }
    }
    expect(pipeline.detections.filter(({ status }) => status === 'suspected')).toEqual([]);
    // The run proves something only if there was much to find, and bad delivery had much to mislead with.
    expect(pipeline.announced.length).toBeGreaterThan(WORKFLOWS_PER_SEED / 4);
    if (deliver === badly) {
      expect(pipeline.dropped.length).toBeGreaterThan(WORKFLOWS_PER_SEED / 4);
      expect(pipeline.counters.get(Counter.duplicates)).toBeGreaterThan(WORKFLOWS_PER_SEED);
    }
  });
});
