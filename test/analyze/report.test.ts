import { expect, test } from 'vitest';
import { jsonReport } from '../../src/analyze/report/json.ts';
import { Progress } from '../../src/analyze/report/progress.ts';
import { readableReport } from '../../src/analyze/report/readable.ts';

const detection = (fields) => ({
  type: 'livelock',
  severity: 'warning',
  signature: 'livelock:a:b',
  workflow_id: 'w',
  trace_id: null,
  service: null,
  agents: ['a', 'b'],
  laps: 3,
  summary: 'a and b loop.',
  evidence: [],
  resolution: null,
  ...fields,
});
const outcomeOf = (fields) => ({
  spans: 1200,
  files: [{ file: 'f', spans: 1200 }],
  detections: [],
  blindSpots: [],
  passedOver: [],
  problems: [],
  ...fields,
});

test('the worst comes first, alike detections are counted, and routine cycles are folded', () => {
  const cycle = detection({ type: 'coordination_deadlock', severity: 'info' });
  const detections = [
    cycle,
    cycle,
    detection({ type: 'stall', severity: 'info', signature: 'stall:a', summary: 'a hangs.' }),
    ...[1, 2, 3, 4, 5].map((at) => detection({ workflow_id: `w${at}`, service: 'desk', tokens: 1000 * at })),
    detection({
      type: 'deadlock',
      severity: 'critical',
      summary: 'a waits.',
      trace_id: 'ab',
      evidence: [{ agent: 'a', waits_for: 'b', resource: null, since: '2027-01-01T00:00:00.000Z' }],
    }),
  ];
  const blindSpots = [{ reason: 'no_content', service: 'desk', spans: 7, remedy: 'Record it.' }];
  expect(readableReport(outcomeOf({ detections, blindSpots }), false)).toMatchInlineSnapshot(`
    "CRITICAL deadlock: a waits.
      workflow  w
      trace     ab
      evidence  - agent a, waits for b, since 2027-01-01T00:00:00.000Z

    WARNING livelock (5 times): a and b loop.
      workflow  w5
      service   desk
      spent     5,000 tokens since the loop began
      also in   w4, w3, w2 and 1 more (15,000 tokens in all)

    INFO stall: a hangs.
      workflow  w

    INFO 2 handoff cycles among a and b. Healthy review loops have these too.

    BLIND SPOT 7 spans of desk: no content
      remedy    Record it.

    Stuck: 1 critical finding and 5 warnings in 1,200 spans from 1 file, with 1 blind spot.
    "
  `);
});

test('a clean report owns up to its blind spots', () => {
  const blindSpots = [{ reason: 'no_content', service: null, spans: 7, remedy: 'Record it.' }];
  expect(readableReport(outcomeOf({ blindSpots }), false)).toMatch(/^Clean: .*, with 1 blind spot\.$/m);
});

test('a long report is cut short, and says so', () => {
  const detections = Array.from({ length: 25 }, (_, at) => detection({ service: `s${at}` }));
  expect(readableReport(outcomeOf({ detections }), false)).toContain('Not shown: 5 more detections');
});

test("users' text stays text in both reports", () => {
  const name = 'é\x1b[2J\r\n\x9b\u2028\u202e';
  const texts = { summary: name, service: name, workflow_id: name, evidence: [{ agent: name }] };
  const outcome = outcomeOf({ detections: [detection(texts)] });
  const spelled = 'é\\u001b[2J\\u000d\\u000a\\u009b\\u2028\\u202e';
  expect(readableReport(outcome, false).split(spelled)).toHaveLength(5);
  expect(jsonReport(outcome)).toMatch(/^[\n -~é]+$/);
  expect(JSON.parse(jsonReport(outcome)).detections).toMatchObject([texts]);
});

function progressAt(times, stream) {
  const written = [];
  let now = 0;
  const progress = new Progress({ ...stream, write: (text) => written.push(text) }, () => now);
  for (now of times) progress.update('a\nb', now * 1e3, 20e6, now);
  progress.clear();
  return written;
}

test('progress in a log begins after a second, and is sparse', () => {
  expect(progressAt([900, 1000, 5000, 11_000], { isTTY: false })).toEqual([
    'tangle: 1,000 spans so far, 5% of 20 MB in a\\u000ab\n',
    'tangle: 11,000 spans so far, 55% of 20 MB in a\\u000ab\n',
  ]);
});

test('progress on a terminal is one line that fits, and is erased', () => {
  expect(progressAt([1000, 2000], { isTTY: true, columns: 20 })).toEqual([
    '\r\x1b[Ktangle: 1,000 spans',
    '\r\x1b[Ktangle: 2,000 spans',
    '\r\x1b[K',
  ]);
});
