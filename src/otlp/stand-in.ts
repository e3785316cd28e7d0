import { hashBytes, mix, SECOND_SEED } from '../support/hash.ts';

/** Content takes several times its size to compare, so a larger value is not decoded. */
export const MAX_CONTENT_BYTES = 4 * 2 ** 20;

/**
 * A few words that stand for a value that is too large to read. Two values share all of them if their
 * bytes are equal, and otherwise none. The letter keeps a word from passing for a time or an id.
 */
export function standInFor(view: DataView, start: number, end: number): string {
  const [high, low] = [hashBytes(view, start, end), hashBytes(view, start, end, SECOND_SEED)];
  return [high, low, mix(high, low), mix(~low, high)].map((word) => `x${word >>> 0}`).join(' ');
}
