// Hashes for short identifiers, in plain JavaScript: a native call costs more than the whole of one.

const PRIME = 0x01000193;
const SEED = 0x811c9dc5 | 0;
export const SECOND_SEED = 0x2f0b4a87;

/** Folds one 32-bit word into a hash, so that every bit of either affects every bit of the result. */
export function mix(hash: number, word: number): number {
  let mixed = Math.imul(hash ^ word, 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}

export function hashText(text: string, seed = SEED): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), PRIME);
    hash ^= hash >>> 15;
  }
  return mix(hash, text.length);
}

export function hashBytes(view: DataView, start: number, end: number, seed = SEED): number {
  let hash = seed;
  let at = start;
  for (; at + 4 <= end; at += 4) hash = mix(hash, view.getInt32(at, true));
  for (; at < end; at++) hash = mix(hash, view.getUint8(at));
  return mix(hash, end - start);
}

/** Two 32-bit hashes as one number, keeping the 53 bits that a double holds exactly. */
export function joinHashes(high: number, low: number): number {
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

export function hexOfWords(...words: number[]): string {
  return words.map((word) => (word >>> 0).toString(16).padStart(8, '0')).join('');
}
