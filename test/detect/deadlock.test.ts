import { describe, expect, test } from 'vitest';
import { DEADLOCK, rounds, script } from '../support/otlp.ts';
import { GRACE, Pipeline } from '../support/pipeline.ts';

const stuck = (lines = DEADLOCK) => new Pipeline().send(script(lines)).wait();
const LATER = { from: 1000 };

describe('life cycle', () => {
  test('a cycle is suspected at once, and confirmed under the same id after grace', () => {
    const pipeline = new Pipeline().send(script(DEADLOCK)).wait(GRACE - 1);
    const [suspicion] = pipeline.detections;
    expect(suspicion.status).toBe('suspected');
    expect(pipeline.wait(1).announced).toMatchObject([
      { id: suspicion.id, severity: 'critical', certainty: 'structural' },
    ]);
    expect(pipeline.wait(100 * GRACE).announced).toHaveLength(1);
  });

  test('a late release disproves it', () => {
    const pipeline = new Pipeline()
      .send(script(DEADLOCK))
      .wait(GRACE - 1)
      .send(script(['a release b @5']))
      .wait();
    expect([pipeline.verdicts, pipeline.dropped.length]).toEqual([[], 1]);
  });

  test('the time restarts when a late span replaces one of its waits', () => {
    const pipeline = new Pipeline().send(script(DEADLOCK)).wait(GRACE - 1);
    pipeline.send(script(['a release b @5', 'a wait_for b @50'])).wait(GRACE - 1);
    expect(pipeline.announced).toEqual([]);
    expect(pipeline.wait(1).announced).toHaveLength(1);
  });

  test('saying again that it waits does not put it off', () => {
    const pipeline = new Pipeline()
      .send(script(DEADLOCK))
      .wait(GRACE - 1)
      .send(script(DEADLOCK, LATER))
      .wait(1);
    expect(pipeline.announced).toHaveLength(1);
  });

  test.each([
    ['a release b @1000', 'cycle_broken'],
    ['b cancel @1000', 'cycle_broken'],
    ['a complete @1000', 'cycle_broken'],
    ['a release b @5', 'retracted'],
  ])('"%s" resolves it as %s', (line, resolution) => {
    expect(stuck().send(script([line])).verdicts).toEqual([`resolved deadlock:a:b ${resolution}`]);
  });

  test('a recurrence is a new detection', () => {
    const pipeline = stuck()
      .send(script(['a release b', 'a wait_for b'], LATER))
      .wait();
    expect(pipeline.verdicts).toEqual(['resolved deadlock:a:b cycle_broken', 'confirmed deadlock:a:b']);
  });

  test('forgetting an idle workflow resolves nothing', () => {
    const pipeline = stuck().wait(3_600_000);
    expect(pipeline.run({ kind: 'graph', workflow: 'w' }).graph).toBeUndefined();
    expect(pipeline.verdicts).toEqual(['confirmed deadlock:a:b']);
  });
});

describe('members', () => {
  test('a self-wait is a deadlock', () => {
    expect(stuck(['a wait_for a']).detections).toMatchObject([
      { agents: ['a'], summary: 'a is waiting for itself.' },
    ]);
  });

  test('a chain and a diamond are not', () => {
    expect(stuck(['a wait_for b', 'a wait_for c', 'b wait_for d', 'c wait_for d']).verdicts).toEqual([]);
  });

  test('they are in execution order, without those that merely wait on them', () => {
    const spans = script(['x wait_for m', 'm wait_for z', 'z wait_for a', 'a wait_for m']);
    expect(new Pipeline().send(spans.toReversed()).wait().detections).toMatchObject([
      { agents: ['m', 'z', 'a'] },
    ]);
  });

  test('a component that grows stays one detection', () => {
    const pipeline = stuck()
      .send(script(['b wait_for c', 'c wait_for a'], LATER))
      .wait();
    expect([pipeline.verdicts, pipeline.announced.length]).toEqual([['confirmed deadlock:a:b:c'], 1]);
  });

  test('the smaller cycle left after a cancel is a new one', () => {
    const pipeline = stuck([...DEADLOCK, 'b wait_for c', 'c wait_for a'])
      .send(script(['c cancel'], LATER))
      .wait();
    expect(pipeline.verdicts).toEqual(['resolved deadlock:a:b:c cycle_broken', 'confirmed deadlock:a:b']);
  });

  test('a deadlock that unravels over a few seconds raises nothing more', () => {
    const pipeline = stuck([...DEADLOCK, 'b wait_for c', 'c wait_for a']).send(script(['c cancel'], LATER));
    pipeline.wait(GRACE - 1).send(script(['b cancel'], LATER));
    expect(pipeline.wait().announced).toHaveLength(1);
  });

  test('the scan finds a cycle too long for the incremental search', () => {
    const size = 20_000;
    const pipeline = new Pipeline().send(
      script(rounds(size, (at) => [`n${at} wait_for n${(at + 1) % size}`])),
    );
    expect(pipeline.detections).toEqual([]);
    expect(pipeline.wait().announced.map(({ agents }) => agents.length)).toEqual([size]);
  });

  test('names are escaped in the signature', () => {
    expect(stuck(['a:1 wait_for 5%', '5% wait_for a:1']).verdicts).toEqual(['confirmed deadlock:5%25:a%3A1']);
  });
});

describe('ties', () => {
  test.each([
    [['a release b @5', 'a wait_for b @5'], 0],
    [['a wait_for b @1', 'a wait_for b @5', 'a release b @5'], 1],
    [['a wait_for b @5', 'a complete @5'], 0],
  ])('%j is netted against what went before', (lines, count) => {
    expect(stuck([...lines, 'b wait_for a @9']).announced).toHaveLength(count);
  });

  test('a wait that is released and renewed within an instant, again and again, is one wait', () => {
    const pipeline = new Pipeline().send(script(DEADLOCK));
    for (let retry = 1; retry < 30; retry++) {
      pipeline.wait(1000).send(script([`a release b @${1000 * retry}`, `a wait_for b @${1000 * retry}`]));
    }
    expect(pipeline.verdicts).toEqual(['confirmed deadlock:a:b']);
  });

  test('hundreds of tied pairs, their releases far behind, leave nothing open', () => {
    const marks = (type) => script(rounds(600, (at) => [`a ${type} b @${at}`]));
    for (const [first, second] of [
      ['wait_for', 'release'],
      ['release', 'wait_for'],
    ]) {
      const pipeline = new Pipeline()
        .send(marks(first))
        .send(marks(second))
        .send(script(['b wait_for a @999']));
      expect(pipeline.wait().announced).toEqual([]);
    }
  });
});
