import { describe, expect, test } from 'vitest';
import { Counter } from '../../src/shard/counters.ts';
import {
  DEADLOCK,
  EXCHANGE,
  eventAttributes,
  inWorkflows,
  newId,
  rounds,
  script,
  span,
} from '../support/otlp.ts';
import { GRACE, Pipeline } from '../support/pipeline.ts';

/** Enough of other workflows' events for a quiet one to be put to sleep. */
function crowd(pipeline, batches = 3, lines = ['x register', 'x complete']) {
  for (let batch = 0; batch < batches; batch++) {
    pipeline.send(rounds(1100, () => script(lines, { workflow: newId(8) })));
  }
  return pipeline;
}

describe('identity', () => {
  const trace = newId(16);
  const inTrace = { workflow: null, trace, parent: newId(8) };

  test('with no id of its own, a workflow is its trace', () => {
    const resource = { 'service.name': 'desk', 'deployment.environment.name': 'staging' };
    expect(new Pipeline().send(script(DEADLOCK, inTrace), resource).wait().announced).toMatchObject([
      { workflow_id: trace, trace_id: trace, service: 'desk', environment: 'staging' },
    ]);
  });

  test('separate workflows share nothing', () => {
    const spans = [
      ...script([DEADLOCK[0]], { workflow: 'one', trace }),
      ...script([DEADLOCK[1]], { workflow: 'two', trace }),
    ];
    expect(new Pipeline().send(spans).wait().detections).toEqual([]);
  });

  test('an id brings along the other spans of its trace', () => {
    const spans = [
      ...script([DEADLOCK[0]], inTrace),
      ...script(['a register'], { trace }),
      ...script([DEADLOCK[1]]),
    ];
    expect(new Pipeline().send(spans).wait().announced).toMatchObject([{ workflow_id: 'w' }]);
  });

  test('span events are events, and take the workflow from their span', () => {
    const wait = (agent, target) => ({
      at: 5,
      attributes: eventAttributes({ type: 'wait_for', agent, target }),
    });
    const carrier = span({
      end: 9,
      attributes: { 'tangle.workflow.id': 'w' },
      events: [wait('a', 'b'), wait('b', 'a')],
    });
    expect(new Pipeline().send([carrier]).wait().announced).toMatchObject([
      { workflow_id: 'w', agents: ['a', 'b'] },
    ]);
  });

  test('the root ends a trace, whether it comes first or last', () => {
    const root = [span({ trace, end: 500 })];
    const waits = script(DEADLOCK, inTrace);
    expect(new Pipeline().send(root).send(waits).wait().detections).toEqual([]);
    expect(new Pipeline().send(waits).wait().send(root).verdicts).toEqual([
      'resolved deadlock:a:b workflow_ended',
    ]);
  });

  test('no root ends a workflow with an id, and an explicit event is never a root', () => {
    expect(
      new Pipeline().send([...script(DEADLOCK, { trace }), span({ trace, end: 500 })]).wait().announced,
    ).toHaveLength(1);
    expect(new Pipeline().send(script(DEADLOCK, { workflow: null, trace })).wait().announced).toHaveLength(1);
  });
});

describe('repeats', () => {
  test.each([0, 200])('a batch sent many times counts once, after %i other events', (count) => {
    const pipeline = new Pipeline();
    const spans = script([...rounds(count, (at) => [`x send y ${at}`]), ...EXCHANGE]);
    for (let retry = 0; retry < 6; retry++) pipeline.send(spans).wait(50_000);
    expect([pipeline.detections, pipeline.counters.get(Counter.events.send)]).toEqual([[], count + 2]);
  });

  test('waits sent again after their workflow was forgotten raise nothing', () => {
    const spans = script([...DEADLOCK, 'a complete', 'b complete']);
    const pipeline = new Pipeline().send(spans).wait(4 * GRACE);
    expect(pipeline.counters.get(Counter.forgotten.ended)).toBe(1);
    expect(pipeline.send(spans.slice(0, 2)).wait().detections).toEqual([]);
    expect(pipeline.send(script(DEADLOCK, { from: 1000 })).wait().announced).toHaveLength(1);
  });
});

describe('under load', () => {
  test('a workflow that slept wakes as it was', () => {
    const spans = script([DEADLOCK[0], ...rounds(4, EXCHANGE), DEADLOCK[1]], {
      trace: newId(16),
      resource: 'draft',
    });
    const outcome = (between) =>
      between(new Pipeline().send(spans.slice(0, 8), { 'service.name': 'desk' }))
        .send(spans)
        .wait()
        .announced.map(({ id: _, ...detection }) => detection);
    const awake = outcome((pipeline) => pipeline);
    expect(awake).toHaveLength(2);
    expect(outcome(crowd)).toEqual(awake);
  });

  test('at the memory limit, a workflow with an open wait outlasts the others', () => {
    const pipeline = new Pipeline({ limits: { memory: '16MiB' } }).send(script([DEADLOCK[0]]));
    crowd(pipeline, 20, ['x register', 'y register']);
    expect(pipeline.counters.get(Counter.forgotten.memory)).toBeGreaterThan(0);
    expect(pipeline.send(script([DEADLOCK[1]])).wait().announced).toHaveLength(1);
  });

  test('while senders have a backlog, findings wait three times as long', () => {
    const pipeline = new Pipeline().send(script(DEADLOCK));
    pipeline.backlogUntil = 3 * GRACE;
    expect(pipeline.wait(3 * GRACE - 1).announced).toEqual([]);
    expect(pipeline.wait(1).announced).toHaveLength(1);
  });

  test.each([
    ['awake', (pipeline) => pipeline],
    ['asleep', crowd],
  ])('nothing is built on what came before shed spans, in a workflow that is %s', (_, between) => {
    const pipeline = between(new Pipeline().send(script([DEADLOCK[0], ...rounds(3, EXCHANGE)])));
    pipeline.run({ kind: 'gap', workflows: ['w'] });
    expect(pipeline.send(script([DEADLOCK[1], ...EXCHANGE], { from: 1000 })).wait().detections).toEqual([]);
    expect(pipeline.send(script(rounds(4, EXCHANGE), { from: 2000 })).wait().announced).toHaveLength(1);
  });

  test('what was confirmed stays so across shed spans', () => {
    const pipeline = new Pipeline().send(script([...DEADLOCK, ...rounds(5, EXCHANGE)])).wait();
    pipeline.run({ kind: 'gap', workflows: undefined });
    pipeline.send(script(rounds(5, EXCHANGE), { from: 1000 })).wait();
    expect(pipeline.verdicts).toEqual(['confirmed deadlock:a:b', 'confirmed livelock:reviewer:writer']);
  });
});

test('a live workflow of four agents takes under 2 KB, however its events are spread over requests', () => {
  const pipeline = new Pipeline();
  const lap = [...'abcd'].flatMap((agent, at) => {
    const next = 'bcda'[at];
    return [`${next} wait_for ${agent}`, `${agent} send ${next} draft${at}`, `${next} release ${agent}`];
  });
  const runs = Array.from({ length: 5000 }, (_, at) => script(lap, { workflow: `w${at}` }));
  for (let at = 0; at < lap.length; at += 3) pipeline.send(runs.flatMap((spans) => spans.slice(at, at + 3)));
  // Others' events are what puts them to sleep.
  for (const name of 'xy') pipeline.send(script(Array(2048).fill('z progress'), { workflow: name }));
  expect(pipeline.counters.get(Counter.activeWorkflows)).toBe(5002);
  expect(pipeline.counters.get(Counter.workflowBytes) / 5000).toBeLessThan(2048);
});

test('a workflow that is evicted just before it would have slept is taken off the count once', () => {
  const pipeline = new Pipeline({ limits: { memory: '16MiB' } });
  const loop = [...Array(4).fill('a send b again'), 'a complete'];
  for (let round = 0; round < 12; round++) pipeline.send(inWorkflows(1000, loop, `${round} `));
  expect(pipeline.counters.get(Counter.evicted.suspected)).toBeGreaterThan(0);
  pipeline.wait(2 * GRACE).wait(2 * GRACE);
  expect(pipeline.counters.get(Counter.workflowBytes)).toBe(0);
});
