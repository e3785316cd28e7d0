import { expect, test } from 'vitest';
import { Counter } from '../../src/shard/counters.ts';
import { EXCHANGE, inWorkflows, rounds, script } from '../support/otlp.ts';
import { Pipeline } from '../support/pipeline.ts';

const ENDING = ['writer complete', 'reviewer complete'];
const REVIEWED = ['writer handoff reviewer', 'reviewer handoff writer', ...ENDING];
const STUCK = [...rounds(4, () => EXCHANGE), ...ENDING];

/** Fills its memory with healthy runs, each of which has a handoff cycle at `info`. */
function crowdedPipeline(afterEachRound) {
  const pipeline = new Pipeline({ limits: { memory: '16MiB' } });
  for (let round = 0; round < 8; round++) {
    pipeline.wait(1000).send(inWorkflows(1000, REVIEWED, `healthy ${round} `));
    afterEachRound(pipeline, `stuck ${round}`, round);
  }
  expect(pipeline.counters.get(Counter.evicted.harmless)).toBeGreaterThan(0);
  return pipeline;
}

const livelocksOf = (pipeline) => pipeline.wait().announced.filter(({ type }) => type === 'livelock');

test('findings at info do not crowd out a livelock', () => {
  const pipeline = crowdedPipeline((each, workflow) => each.send(script(STUCK, { workflow })));
  expect(livelocksOf(pipeline)).toHaveLength(8);
});

test('nor a workflow whose end has just overtaken its steps', () => {
  const pipeline = crowdedPipeline((each, workflow, round) => {
    const spans = script(STUCK, { workflow });
    each.send(spans.slice(-3));
    each.send(inWorkflows(1000, REVIEWED, `between ${round} `));
    each.send(spans.slice(0, -3));
  });
  expect(pipeline.counters.get(Counter.duplicates)).toBe(0);
  expect(livelocksOf(pipeline)).toHaveLength(8);
});
