import { describe, expect, test } from 'vitest';
import { EXCHANGE, eventSpan, rounds, script } from '../support/otlp.ts';
import { GRACE, Pipeline } from '../support/pipeline.ts';

const after = (lines, config) => new Pipeline(config).send(script(lines)).wait();
const LOOP = 'livelock:reviewer:writer';
const LATER = { from: 100_000 };

describe('what counts', () => {
  test.each([
    ['three rounds', rounds(3, EXCHANGE), []],
    ['four rounds', rounds(4, EXCHANGE), [LOOP]],
    [
      'a reviewer who says the same of a changing draft',
      rounds(20, (at) => [`writer send reviewer v${at}`, EXCHANGE[1]]),
      [],
    ],
    ['messages with no hash', rounds(20, ['writer send reviewer', 'reviewer send writer']), []],
    ['one message to many agents', rounds(20, (at) => [`boss send worker${at} go`]), []],
    ['many agents with one message', rounds(20, (at) => [`worker${at} send boss done`]), []],
    ['progress in each round', rounds(20, [...EXCHANGE, 'writer progress']), []],
    ['others being busy', rounds(5, (at) => [...EXCHANGE, `x send y item${at}`]), [LOOP]],
    ['news from a linked agent', rounds(9, (at) => [...EXCHANGE, `scout send writer fact${at}`]), []],
    [
      'whole runs under one workflow id',
      rounds(9, [...EXCHANGE, 'writer complete', 'reviewer complete']),
      [],
    ],
  ])('%s', (_, lines, signatures) => {
    expect(after(lines).announced.map(({ signature }) => signature)).toEqual(signatures);
  });

  test('min_repeats and window are honoured', () => {
    const spaced = rounds(3, (at) => [...EXCHANGE, ...rounds(4, (step) => [`x send y ${at}.${step}`])]);
    expect(after(spaced, { detectors: { livelock: { min_repeats: 2, window: 13 } } }).announced).toHaveLength(
      1,
    );
    expect(after(spaced, { detectors: { livelock: { min_repeats: 2, window: 12 } } }).announced).toEqual([]);
  });

  test('a sequence puts tied steps in order', () => {
    const hashes = ['same', 'one', 'two', 'same', 'same', 'same', 'same', 'three'];
    const spans = (isNumbered) =>
      hashes.map((hash, at) =>
        eventSpan({
          workflow: 'w',
          agent: 'a',
          type: 'send',
          target: 'b',
          hash,
          sequence: isNumbered ? at : undefined,
        }),
      );
    expect(new Pipeline().send(spans(true)).wait().announced).toHaveLength(1);
    expect(new Pipeline().send(spans(false)).wait().announced).toEqual([]);
  });
});

describe('life cycle', () => {
  test('a loop of thousands of rounds is announced once, and its laps are kept up', () => {
    const pipeline = new Pipeline();
    for (let batch = 0; batch < 200; batch++) {
      pipeline.send(script(rounds(10, EXCHANGE), { from: 1000 * batch }).toReversed()).wait(1000);
    }
    expect(pipeline.wait().wait().announced).toMatchObject([
      { agents: ['writer', 'reviewer'], severity: 'warning' },
    ]);
    expect(pipeline.detections).toMatchObject([{ status: 'confirmed', laps: 2000 }]);
  });

  test('a flood of steps with one time stamp is a loop all the same', () => {
    const pipeline = new Pipeline();
    const tied = rounds(2000, EXCHANGE).map((line) => `${line} @0`);
    for (let batch = 0; batch < 10; batch++) pipeline.send(script(tied)).wait(100);
    expect(pipeline.wait().verdicts).toEqual([`confirmed ${LOOP}`]);
  });

  test('drafts that arrive late disprove it', () => {
    const spans = script(rounds(8, (at) => [`writer send reviewer v${at}`, EXCHANGE[1]]));
    const pipeline = new Pipeline().send(spans.filter((_, at) => at % 2 === 1)).wait(GRACE - 1);
    expect(pipeline.verdicts).toEqual([`suspected ${LOOP}`]);
    expect(pipeline.send(spans.filter((_, at) => at % 2 === 0)).wait().verdicts).toEqual([]);
  });

  test.each([
    [['writer send reviewer better'], 'new_work'],
    [['writer progress'], 'new_work'],
    [['reviewer cancel'], 'cycle_broken'],
    [['reviewer complete', 'writer complete'], 'workflow_ended'],
    [['writer send reviewer better @35'], 'retracted'],
  ])('%j resolves it as %s', (lines, resolution) => {
    expect(after(rounds(4, EXCHANGE)).send(script(lines, LATER)).wait().verdicts).toEqual([
      `resolved ${LOOP} ${resolution}`,
    ]);
  });

  test('silence resolves it', () => {
    expect(after(rounds(4, EXCHANGE)).wait(600_000).verdicts).toEqual([`resolved ${LOOP} went_silent`]);
  });

  test('one that ran to its end inside grace still happened', () => {
    const pipeline = after([...rounds(5, EXCHANGE), 'writer complete', 'reviewer complete']);
    expect([pipeline.announced.length, pipeline.verdicts]).toEqual([1, [`resolved ${LOOP} workflow_ended`]]);
  });

  test('a recurrence is a new detection', () => {
    const pipeline = after([...rounds(5, EXCHANGE), 'writer send reviewer better', ...rounds(5, EXCHANGE)]);
    expect(pipeline.verdicts).toEqual([`resolved ${LOOP} new_work`, `confirmed ${LOOP}`]);
  });
});
