// JSON.parse cannot be stopped, and makes an object of 64 bytes from every three of `[{},{},…`. So we count first.
import { randomInt } from 'node:crypto';
import type { Refusal } from '../otlp/outcome.ts';
import { lengthOf } from '../support/chunks.ts';

const MAX_DEPTH = 100;
/** A full batch has 100,000 objects of seven fields. */
const MAX = { containers: 250_000, items: 1_000_000 };
/** Each new one costs the parser a string and an object shape. */
const MAX_NAMES = 10_000;
/** About what each costs once parsed, beyond its text. */
const BYTES = { container: 48, item: 16 };

const TOO_DEEP: Refusal = { kind: 'invalid', message: `the JSON is nested more than ${MAX_DEPTH} deep` };
const TOO_MANY: Refusal = {
  kind: 'too_large',
  message: `the JSON has more than ${MAX.items} items, or ${MAX.containers} objects and arrays`,
};

const TOO_VARIED: Refusal = {
  kind: 'too_large',
  message: `the JSON has more than ${MAX_NAMES} different field names`,
};

/** Names are told apart by a hash, which a sender cannot foresee. */
const MULTIPLIER = randomInt(2 ** 20, 2 ** 30) | 1;
const [QUOTE, BACKSLASH, COLON, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\:,[]{}');

/** What its text and values would take in memory, or why it must not be parsed. Whether it is valid is left to the parser. */
export function weigh(chunks: readonly Buffer[]): number | Refusal {
  let depth = 0;
  let containers = 0;
  let commas = 0;
  let isInString = false;
  let hash = 0;
  const names = new Set<number>();
  // An escape may carry it one past the end of a chunk.
  let at = 0;
  for (const chunk of chunks) {
    for (; at < chunk.length; at++) {
      const byte = chunk[at] as number;
      if (byte === QUOTE) {
        isInString = !isInString;
        if (isInString) hash = 0;
      } else if (isInString) {
        hash = Math.imul(hash ^ byte, MULTIPLIER);
        if (byte === BACKSLASH) at++;
      } else if (byte === COLON) {
        if (names.add(hash).size > MAX_NAMES) return TOO_VARIED;
      } else if (byte === COMMA) commas++;
      else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth--;
      else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
        containers++;
        if (++depth > MAX_DEPTH) return TOO_DEEP;
      }
    }
    at -= chunk.length;
    // Each item is the first in its container, or follows a comma.
    if (containers > MAX.containers || containers + commas > MAX.items) return TOO_MANY;
  }
  return lengthOf(chunks) + containers * BYTES.container + (containers + commas) * BYTES.item;
}
