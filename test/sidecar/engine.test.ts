import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { collectGarbage, tuneEngine } from '../../src/support/engine.ts';

test.for([false, true])('a collection frees what has grown old, with shrinks %s', async (shrinks) => {
  tuneEngine();
  const held = [{}];
  const watched = new WeakRef(held[0]);
  for (let round = 0; round < 3; round++) collectGarbage(shrinks);
  held.pop();
  // A WeakRef holds its target until the end of the turn.
  await nextTurn();
  collectGarbage(shrinks);
  expect(watched.deref()).toBeUndefined();
});
