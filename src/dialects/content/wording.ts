import type { Wording } from '../../detect/step.ts';
import { mix } from '../../support/hash.ts';
import { COURTESIES, FUNCTION_WORDS, SMALL_TALK } from './lexicon.ts';

/** Of a longer text, this much of each end is read. */
const END_LENGTH = 8192;
/** Of a text with more words, those with the lowest hashes stand for it. */
const MAX_WORDS = 256;
/** Words that begin alike for this long are one word. It is a crude stemmer that knows no language. */
const STEM_LENGTH = 6;
/** From here on, scripts have no spaces between words, and each pair of characters stands for one. */
const FIRST_UNSPACED = 0x2e80;
/** Small enough for V8 to keep a word in a Map without boxing it. */
const WORD_MASK = 0x3ffffffe;

const Kind = { Function: 1, Courtesy: 2, SmallTalk: 3 } as const;
const step = (hash: number, code: number): number => Math.imul(hash ^ code, 0x01000193);
const hashOf = (word: string): number => [...word].reduce((hash, char) => step(hash, char.charCodeAt(0)), 1);
const entries = (words: string, kind: number): [number, number][] =>
  words
    .trim()
    .split(/\s+/)
    .map((word) => [hashOf(word) & WORD_MASK, kind]);
const KINDS = new Map([
  ...entries(FUNCTION_WORDS, Kind.Function),
  ...entries(COURTESIES, Kind.Courtesy),
  ...entries(SMALL_TALK, Kind.SmallTalk),
]);

/** Most words are not among them, which this tells without a call into the Map. */
const MAY_HAVE_KIND = new Uint8Array(1 << 13);
const screenOf = (hash: number): number => (hash >>> 1) & (MAY_HAVE_KIND.length - 1);
for (const word of KINDS.keys()) MAY_HAVE_KIND[screenOf(word)] = 1;

const Char = { Other: 0, Letter: 1, Digit: 2 } as const;
const CHARS = new Uint8Array(FIRST_UNSPACED)
  .fill(Char.Digit, 0x30, 0x3a)
  .fill(Char.Letter, 0x41, 0x5b)
  .fill(Char.Letter, 0x61, 0x7b)
  .fill(Char.Letter, 0xc0, 0x2000)
  .fill(Char.Letter, 0x2c00);

const scratch = new Int32Array(2 * END_LENGTH + 1);
/** The text, and a zero after it. A string has several layouts, and reading from it would tell them apart at each character. */
const codes = new Uint16Array(2 * END_LENGTH + 2);
const codeBytes = Buffer.from(codes.buffer);

let latest = { text: '', wording: read('') };

/** Reduces a text to hashes of its words, which is all that is kept of it. */
export function wordingOf(text: string): Wording {
  // A framework tells of one answer at several levels, one after another.
  if (text !== latest.text) latest = { text, wording: read(text) };
  return latest.wording;
}

function read(whole: string): Wording {
  const isLong = whole.length > 2 * END_LENGTH;
  const text = isLong ? `${whole.slice(0, END_LENGTH)} ${whole.slice(-END_LENGTH)}` : whole;
  const length = codeBytes.write(text, 'utf16le') >> 1;
  codes[length] = 0;
  let count = 0;
  let frame = 0;
  let courtesies = 0;
  let smallTalk = 0;
  for (let at = 0; at < length;) {
    const start = at;
    let code = codes[at] as number;
    if (code >= FIRST_UNSPACED) {
      scratch[count++] = mix(code, codes[++at] as number) & WORD_MASK;
      continue;
    }
    let hash = 1;
    let stem = 0;
    let isFigure = 0;
    for (; code < FIRST_UNSPACED && CHARS[code] !== Char.Other; code = codes[++at] as number) {
      isFigure |= +(CHARS[code] === Char.Digit);
      hash = step(hash, code | 0x20);
      if (at - start < STEM_LENGTH) stem = hash;
    }
    if (at === start) {
      at++;
      continue;
    }
    const kind = isFigure || !MAY_HAVE_KIND[screenOf(hash)] ? undefined : KINDS.get(hash & WORD_MASK);
    if (kind === Kind.Function) frame = step(frame, hash);
    else scratch[count++] = (mix(0, isFigure ? hash : stem) & WORD_MASK) | isFigure;
    courtesies += +(kind === Kind.Courtesy);
    smallTalk += +(kind === Kind.SmallTalk);
  }
  const { words, size, figures } = deduplicate(count);
  return {
    words,
    figures,
    frame,
    isSample: isLong || size > MAX_WORDS,
    isSmallTalk: courtesies + smallTalk === count,
    isPleasantry: courtesies > 0 && courtesies + smallTalk === count,
  };
}

/** A plain array, since a typed one of this size is allocated outside the heap at several times the cost. */
function deduplicate(count: number): { words: number[]; size: number; figures: number } {
  const words: number[] = [];
  let size = 0;
  let figures = 0;
  scratch.subarray(0, count).sort();
  for (let at = 0; at < count; at++) {
    const word = scratch[at] as number;
    if (at > 0 && word === scratch[at - 1]) continue;
    if (size++ < MAX_WORDS) words.push(word);
    if (word & 1) figures = mix(figures, word);
  }
  // An array that has been pushed to has room to spare, and this one is kept.
  return { words: words.slice(), size, figures };
}
