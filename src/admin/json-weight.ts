// JSON.parse cannot be stopped, and makes an object of 64 bytes from every three of `[{},{},…`. So we count first.
import type { Refusal } from '../otlp/outcome.ts';

const MAX_DEPTH = 100;
/** A full batch has 100,000 objects of seven fields. */
const MAX = { containers: 250_000, items: 1_000_000 };
/** About what each costs once parsed, beyond its text. */
const BYTES = { container: 48, item: 16 };

const TOO_DEEP: Refusal = { kind: 'invalid', message: `the JSON is nested more than ${MAX_DEPTH} deep` };
const TOO_MANY: Refusal = {
  kind: 'too_large',
  message: `the JSON has more than ${MAX.items} items, or ${MAX.containers} objects and arrays`,
};

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');

/** What its values would take in memory, or why it must not be parsed. Whether it is valid is left to the parser. */
export function weigh(chunks: readonly Buffer[]): number | Refusal {
  let depth = 0;
  let containers = 0;
  let commas = 0;
  let isInString = false;
  // An escape may carry it one past the end of a chunk.
  let at = 0;
  for (const chunk of chunks) {
    for (; at < chunk.length; at++) {
      const byte = chunk[at];
      if (byte === QUOTE) isInString = !isInString;
      else if (isInString) at += byte === BACKSLASH ? 1 : 0;
      else if (byte === COMMA) commas++;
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
  return containers * BYTES.container + (containers + commas) * BYTES.item;
}
