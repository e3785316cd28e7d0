import { hashBytes } from '../support/hash.ts';

const SLOTS = 1 << 12;
const MAX_CACHED_BYTES = 64;
const cache = new Array<string>(SLOTS).fill('');

/**
 * Decodes UTF-8, with U+FFFD for bad bytes. Names recur, so recent ones are reused: that saves a
 * native call for each, and lets every event of an agent share one string.
 */
export function decodeText(bytes: Buffer, view: DataView, start: number, end: number): string {
  const length = end - start;
  if (length > MAX_CACHED_BYTES) return bytes.toString('utf8', start, end);
  const slot = hashBytes(view, start, end) & (SLOTS - 1);
  const cached = cache[slot] as string;
  if (cached.length === length && isAsciiOf(cached, view, start)) return cached;
  const text = bytes.toString('utf8', start, end);
  cache[slot] = text;
  return text;
}

function isAsciiOf(text: string, view: DataView, start: number): boolean {
  // A signed read makes every byte outside ASCII negative, and so unequal to any character.
  for (let at = 0; at < text.length; at++) if (text.charCodeAt(at) !== view.getInt8(start + at)) return false;
  return true;
}
