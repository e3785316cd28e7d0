import type { Wording } from '../step.ts';

const MAX_WORDS = 8192;

/** When each word was last used in a workflow. */
export type Vocabulary = Map<number, number>;

export const lastUse = (vocabulary: Vocabulary, word: number): number =>
  vocabulary.get(word) ?? Number.NEGATIVE_INFINITY;

/** How many of a text's words, and how many of those with digits, have not been used since a time. */
export function freshIn(
  vocabulary: Vocabulary,
  { words }: Wording,
  since: number,
): { words: number; figures: number } {
  const fresh = { words: 0, figures: 0 };
  for (const word of words) {
    if ((vocabulary.get(word) ?? Number.NaN) >= since) continue;
    fresh.words++;
    fresh.figures += word & 1;
  }
  return fresh;
}

export function learn(vocabulary: Vocabulary, wording: Wording | undefined, time: number): void {
  if (wording === undefined) return;
  for (const word of wording.words) vocabulary.set(word, time);
  if (vocabulary.size <= MAX_WORDS) return;
  const median = Float64Array.from(vocabulary.values()).sort()[MAX_WORDS >> 1] as number;
  for (const [word, usedAt] of vocabulary) if (usedAt <= median) vocabulary.delete(word);
}
