import { test } from 'vitest';
import {
  expectHangWithoutCancel,
  expectIgnoredTiebreakerEscalated,
  expectTiebreakerHeeded,
  expectYoungestCancelled,
} from '../support/examples.ts';

test('four Python agents in a circular wait hang if nobody is cancelled', () =>
  expectHangWithoutCancel('python'));

test('only the youngest Python agent is cancelled, and the run finishes', () =>
  expectYoungestCancelled(['python', ['researcher', 'writer', 'reviewer', 'editor']]));

test.each([
  ['node', 'python'],
  ['python', 'node'],
])('with agents in %s and younger ones in %s, only the youngest is cancelled', (older, younger) =>
  expectYoungestCancelled([older, ['researcher', 'reviewer']], [younger, ['writer', 'editor']]),
);

test('a Python loop gets its tiebreaker, changes course and is approved', () =>
  expectTiebreakerHeeded('python'));

test('a Python loop that ignores its tiebreaker is escalated', () =>
  expectIgnoredTiebreakerEscalated('python'));
