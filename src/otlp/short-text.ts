const SLOTS = 1 << 12;
const WORDS_PER_SLOT = 16;
const MAX_CACHED_BYTES = 4 * (WORDS_PER_SLOT - 1);
const texts = new Array<string>(SLOTS).fill('');
/** For each of `texts`, its length in bytes and then the words that it was decoded from. */
const words = new Int32Array(SLOTS * WORDS_PER_SLOT);

/**
 * Decodes UTF-8, with U+FFFD for bad bytes. Names recur, so recent ones are reused: that saves a
 * native call for each, and lets every event of an agent share one string.
 */
export function decodeText(bytes: Buffer, view: DataView, start: number, end: number): string {
  const length = end - start;
  if (length === 0) return '';
  if (length > MAX_CACHED_BYTES || end < 4) return bytes.toString('utf8', start, end);
  // The last word overlaps the one before it, or for a very short text loses what precedes that.
  const lastWord = view.getInt32(end - 4, true) >> (8 * Math.max(0, 4 - length));
  let hash = Math.imul(lastWord, 0x9e3779b1);
  for (let at = start; at < end - 4; at += 4)
    hash = Math.imul((hash >>> 9) ^ view.getInt32(at, true), 0x9e3779b1);
  const slot = hash >>> 20;

  // Comparing and replacing are one pass.
  let cell = slot * WORDS_PER_SLOT;
  let difference = swap(cell++, length) | swap(cell++, lastWord);
  for (let at = start; at < end - 4; at += 4) difference |= swap(cell++, view.getInt32(at, true));
  if (difference !== 0) texts[slot] = bytes.toString('utf8', start, end);
  return texts[slot] as string;
}

/** Returns 0 if the cell already held the word. */
function swap(cell: number, word: number): number {
  const before = words[cell] as number;
  words[cell] = word;
  return before ^ word;
}
