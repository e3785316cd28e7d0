import { test } from 'vitest';
import {
  expectHangWithoutCancel,
  expectIgnoredTiebreakerEscalated,
  expectTiebreakerHeeded,
  expectYoungestCancelled,
} from '../support/examples.ts';

test('four agents in a circular wait hang if nobody is cancelled', () => expectHangWithoutCancel('node'));

test('only the youngest is cancelled, and the run finishes', () =>
  expectYoungestCancelled(['node', ['researcher', 'writer', 'reviewer', 'editor']]));

test('a loop gets its tiebreaker, changes course and is approved', () => expectTiebreakerHeeded('node'));

test('a loop that ignores its tiebreaker is escalated', () => expectIgnoredTiebreakerEscalated('node'));
