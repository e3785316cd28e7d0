import { expect, test } from 'vitest';
import { rounds, script } from '../support/otlp.ts';
import { Pipeline } from '../support/pipeline.ts';

const handoffs = (route) => [...route].slice(1).map((to, at) => `${route[at]} handoff ${to}`);
const after = (lines, config) => new Pipeline(config).send(script(lines)).wait();
const cyclesOf = ({ announced }) => announced.map(({ agents }) => agents.join(''));

test.each([
  ['abcd', []],
  ['aaaa', []],
  ['aba', ['ab']],
  ['xcabc', ['cab']],
  ['sasbs', ['sa', 'sb']],
  ['abcaba', ['ab']],
  ['abcadeb', ['bcade']],
])('the route %s has the cycles %j', (route, cycles) => {
  expect(cyclesOf(after(handoffs(route)))).toEqual(cycles);
});

test('a send is not a handoff', () => {
  expect(after(['a send b 1', 'b send a 2']).detections).toEqual([]);
});

test('a confirmed ring gives way to a 2-cycle inside it', () => {
  const pipeline = after(handoffs('abca'))
    .send(script(handoffs('aba'), { from: 1000 }))
    .wait();
  expect(pipeline.verdicts).toEqual([
    'resolved coordination_deadlock:a:b:c superseded',
    'confirmed coordination_deadlock:a:b',
  ]);
});

test.each([
  ['ababa', []],
  ['abababa', ['ab']],
  ['abcabcabc', []],
  ['abcabcabca', ['abc']],
])('with min_laps 3, %s gives %j', (route, cycles) => {
  expect(cyclesOf(after(handoffs(route), { detectors: { coordination_deadlock: { min_laps: 3 } } }))).toEqual(
    cycles,
  );
});

test('with no content to judge by, the 25th lap raises it to a warning under the same id', () => {
  const pipeline = after(rounds(24, handoffs('aba')))
    .send(script(handoffs('aba'), { from: 1000 }))
    .wait();
  const [{ id }] = pipeline.detections;
  expect(pipeline.announced).toMatchObject([
    { id, severity: 'info', laps: 24 },
    { id, severity: 'warning', laps: 25 },
  ]);
});

test('with content, it stays info', () => {
  const pipeline = after(rounds(40, (at) => [`a send b draft${at}`, ...handoffs('aba')]));
  expect(pipeline.announced).toMatchObject([{ severity: 'info', laps: 40 }]);
});

test('agents that complete after each turn still form a cycle', () => {
  expect(cyclesOf(after(rounds(2, ['a handoff b', 'a complete', 'b handoff a', 'b complete'])))).toEqual([
    'ab',
  ]);
});
