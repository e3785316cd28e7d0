import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/load.ts';
import { createEvent, EXPLICIT_TYPES } from '../../src/detect/event.ts';
import { Outline } from '../../src/detect/outline.ts';
import { NEVER } from '../../src/detect/roster.ts';
import { Workflow } from '../../src/detect/workflow.ts';
import { takesTarget } from '../../src/dialects/explicit.ts';
import { settingsOf } from '../../src/sidecar/detectors.ts';
import { SEEDED } from '../support/arbitraries.ts';

const agent = fc.constantFrom('a', 'b', 'c', 'd');
const act = fc.record({
  type: fc.oneof(
    { arbitrary: fc.constantFrom('wait_for', 'release', 'send', 'complete'), weight: 9 },
    fc.constantFrom(...EXPLICIT_TYPES),
  ),
  agent,
  target: agent,
  digest: fc.constantFrom(1, 2 ** 40 + 77, 1234567, Number.NaN),
  pause: fc.oneof({ arbitrary: fc.constant(1), weight: 30 }, fc.constantFrom(0, -2)),
});

const stateOf = (state) => [state.isOver, state.agentCount, state.openWaitCount(0)];

test('for as long as an outline takes events, the detectors agree with it and find nothing', async () => {
  const defaults = settingsOf(parseConfig(''));
  let compared = 0;
  const property = fc.property(
    fc.array(act, { maxLength: 60, size: 'max' }),
    fc.integer({ min: 1, max: 3 }),
    (acts, minRepeats) => {
      const reports = [];
      const settings = { ...defaults, minRepeats };
      const context = {
        settings,
        report: (report) => reports.push(report),
        dueAt: () => 0,
        standsAt: () => 0,
        inherit() {},
      };
      const [outline, workflow] = [new Outline(), new Workflow('w', NEVER, context)];
      let time = 100;
      for (const { type, agent, target, digest, pause } of acts) {
        time += pause;
        const event = { ...createEvent(type, time, agent), target: takesTarget(type) ? target : '', digest };
        if (!outline.take(event, minRepeats)) return;
        workflow.apply(event);
        workflow.settle(0);
        workflow.scan(0);
        expect(stateOf(outline)).toEqual(stateOf(workflow));
        expect(reports).toEqual([]);
        if (workflow.openWaitCount(0) > 0 && !workflow.isOver) expect(outline.mayStall).toBe(true);
        compared++;
      }
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 1500 });
  expect(compared).toBeGreaterThan(5000);
});
