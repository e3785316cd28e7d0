import { expect, test } from 'vitest';
import { productOf } from '../../src/dialects/content/product.ts';
import { saysPending } from '../../src/dialects/content/tool-result.ts';

const textOf = (value, role = 'result') =>
  productOf(typeof value === 'string' ? value : JSON.stringify(value), role).text;
const python = (content, id) => ({
  type: 'ai',
  data: { content, id, response_metadata: { token_usage: { total: id.length } } },
});
const ask = { role: 'user', content: 'Why?' };

test.each([
  [
    'ids far apart in long prose',
    ...['call_abcdef1', 'call_ghijkl2'].map((id) => `${'So it goes. '.repeat(40)}${id} `.repeat(3)),
  ],
  ['attempt counters', 'Failed (attempt 2 of 5).', 'Failed (attempt 3 of 5).'],
  ['times and durations', 'At 2027-01-04T10:00:01Z, took 31 ms', 'At 2027-01-04T10:00:09.120Z, took 1204 ms'],
  [
    'ids in passing',
    'Ticket 6b04f3d0-a8bf-49c7-b311-1081b002f9df denied',
    'Ticket 00000000-a8bf-49c7-b311-1081b002f9df denied',
  ],
  [
    'fields of that kind',
    { ok: false, request_id: 'x', checkedAt: 1, retries: 1 },
    { retries: 2, checkedAt: 2, request_id: 'y', ok: false },
  ],
  ...['llm_calls', 'loop_step', 'searchAttempts', 'run_model_call_count', 'num_steps'].map((key) => [
    `changes in ${key}`,
    { ok: false, [key]: 1 },
    { ok: false, [key]: 2 },
  ]),
  ["Python's message ids and usage", { messages: [python('No.', 'a')] }, { messages: [python('No.', 'bb')] }],
  ['history', [ask, python('No.', 'a')], [ask, python('Maybe.', 'a'), python('No.', 'b')]],
])('%s are not news', (_, first, second) => {
  expect(textOf(first)).toBeTypeOf('string');
  expect(textOf(first)).toBe(textOf(second));
});

test.each([
  ['page numbers', 'Page 2 of 9', 'Page 3 of 9'],
  ['percentages', { progress: '40%' }, { progress: '55%' }],
  ['dates', 'Report for 2027-01-03', 'Report for 2027-01-04'],
  ['cursors', { next: '2027-01-04T10:00:01Z' }, { next: '2027-01-04T11:00:01Z' }],
  ['places in a plan', { ok: true, current_step: 1 }, { ok: true, current_step: 2 }],
  ['tallies of work', { ok: true, completed_steps: 1 }, { ok: true, completed_steps: 2 }],
  [
    'ids in a path',
    'Read in/6b04f3d0-a8bf-49c7-b311-1081b002f9df.pdf',
    'Read in/00000000-a8bf-49c7-b311-1081b002f9df.pdf',
  ],
  ['record ids', { id: 17 }, { id: 18 }],
  [
    'questions with the same answer',
    [ask, python('No.', 'a')],
    [{ ...ask, content: 'How?' }, python('No.', 'a')],
  ],
])('%s are', (_, first, second) => {
  expect(textOf(first)).not.toBe(textOf(second));
});

test('an id or time among arguments is the point of the call', () => {
  expect(textOf('logs from 10:00:01', 'arguments')).not.toBe(textOf('logs from 11:00:01', 'arguments'));
});

test.each([
  ['redacted', '__REDACTED__'],
  ['redacted inside', { messages: [python('__REDACTED__', 'a')] }],
  ['cut short', '{"messages":[{"content":"The first part'],
  ['too deep', `${'['.repeat(10_000)}1${']'.repeat(10_000)}`],
])('content that is %s cannot be compared', (_, value) => {
  expect(textOf(value)).toBeUndefined();
});

test.each([
  ['a list of work', { items: ['a', 'b', 'c'] }, true],
  ['a list that it has gone past', { items: ['a'] }, false],
  ['a log of its own laps', { log: ['Attempt 1 failed', 'Attempt 2 failed', 'Attempt 3 failed'] }, false],
  ['a history', { chat: [ask, python('No.', 'a'), python('Never.', 'b')] }, false],
])('whether "iteration" is news beside %s', (_, state, isNews) => {
  const at = (iteration) =>
    productOf(JSON.stringify({ ok: true, iteration }), 'result', () => JSON.stringify(state)).text;
  expect(at(2) !== at(3)).toBe(isNews);
});

test.each([
  ['running', true],
  ['Job 12 running.', true],
  ['The export is still processing your file', true],
  ['Status: PENDING approval', true],
  ['Waiting for a runner', true],
  ['Job 7 in progress on host 2', true],
  ['The best running shoes of the year', false],
  ['No guide to image processing libraries found', false],
])('whether "%s" is a pending status', (result, isPending) => {
  expect(saysPending(result)).toBe(isPending);
});

test('an offset that is named like a time is news', () => {
  expect(textOf({ status: 'ok', startAt: 50 })).not.toBe(textOf({ status: 'ok', startAt: 100 }));
});
