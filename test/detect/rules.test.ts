import { expect, test } from 'vitest';
import { EXCHANGE, rounds, script } from '../support/otlp.ts';
import { Pipeline } from '../support/pipeline.ts';

const RESOURCE = { 'service.name': 'desk', 'deployment.environment': 'staging' };
const looping = (rules) => new Pipeline({ rules }).send(script(rounds(5, EXCHANGE)), RESOURCE).wait();
const severities = ({ announced }) => announced.map(({ severity }) => severity);

test.each([
  [{}, true],
  [{ type: 'livelock', agents: ['writer'], service: 'desk', environment: 'staging', laps: 5 }, true],
  [{ type: 'deadlock' }, false],
  [{ agents: ['writer', 'poller'] }, false],
  [{ service: 'other' }, false],
  [{ environment: 'production' }, false],
  [{ tool: 'search' }, false],
  [{ laps: 6 }, false],
])('%j matches: %s', (match, matches) => {
  expect(severities(looping([{ match, severity: 'critical' }]))).toEqual([matches ? 'critical' : 'warning']);
});

test('the first match wins, and what is ignored appears nowhere', () => {
  const pipeline = looping([
    { match: {}, severity: 'ignore' },
    { match: {}, severity: 'critical' },
  ]);
  expect([pipeline.announced, pipeline.detections]).toEqual([[], []]);
});

test('an ignored loop is announced when its laps reach an earlier rule', () => {
  const pipeline = looping([
    { match: { laps: 10 }, severity: 'warning' },
    { match: {}, severity: 'ignore' },
  ]);
  expect(severities(pipeline.send(script(rounds(5, EXCHANGE), { from: 1000 })).wait())).toEqual(['warning']);
});
