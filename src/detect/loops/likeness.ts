// How alike two texts are, by the words that they share.
import type { Wording } from '../step.ts';

/** Edits add up when a third version is at least this much of both steps away from the first. */
const KEPT_SHARE = 0.8;

function sharedCount({ words: a }: Wording, { words: b }: Wording): number {
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    const difference = (a[i] as number) - (b[j] as number);
    if (difference <= 0) i++;
    if (difference >= 0) j++;
    if (difference === 0) shared++;
  }
  return shared;
}

/** How many words are in one and not the other. */
export const distance = (a: Wording, b: Wording): number =>
  a.words.length + b.words.length - 2 * sharedCount(a, b);

/** The share of their words that are in both, from 0 to 1. */
export function overlap(a: Wording, b: Wording): number {
  const shared = sharedCount(a, b);
  const all = a.words.length + b.words.length - shared;
  return all === 0 ? 1 : shared / all;
}

/** One template with another name in its blank, as when a list is worked through. */
export const isSweep = (a: Wording, b: Wording): boolean =>
  a.frame === b.frame && a.words.length === b.words.length && distance(a, b) > 0;

/** Whether a text has a word with digits that none of the others has. */
export const hasOtherFigure = ({ words }: Wording, others: readonly Wording[]): boolean =>
  words.some((word) => (word & 1) === 1 && !others.some((other) => other.words.includes(word)));

/**
 * Whether each version keeps the edits of the one before. Rewordings wander about one text and stay
 * as near to each other as they began, while real edits lead away from it, however small they are.
 */
export function areKeptEdits(first: Wording, second: Wording, third: Wording): boolean {
  const [before, after] = [distance(first, second), distance(second, third)];
  return before > 0 && after > 0 && distance(first, third) >= KEPT_SHARE * (before + after);
}
