// Names are logged, sent and stored, and content never is. But a span's name may quote its input, and
// a model or a tool may put anything where a name belongs. Only its shape can tell such text from a name.
import { hashText } from '../../support/hash.ts';
import { nameFrom } from '../dialect.ts';

const MAX_WORDS = 5;
const MAX_BYTES = 128;
const IDENTIFIER = /^[\w-]{0,128}$/;
/** Also a route, a qualified name or a word in brackets. No quotation, assignment, address or call. */
const WORD = /^\(?(?:[\p{L}\p{M}\p{N}_.,:/<>{}[\]#+&|*-]|(?<=\p{L})'(?=\p{L}))+\)?$/u;
/** The end of a sentence, or a heading and what it introduces. */
const PROSE = /\.$|[.:] \S+ /;

/**
 * A name that no one has declared to be one. What does not look like a name is replaced by its hash,
 * so that it still equals itself and nothing else.
 */
export function guardedName(value: unknown, maxWords = MAX_WORDS): string {
  const name = nameFrom(value);
  if (IDENTIFIER.test(name) || looksLikeName(name.trim(), maxWords)) return name;
  return `unnamed#${(hashText(name) >>> 0).toString(16).padStart(8, '0')}`;
}

/** A tool may be declared with a name of many words, but one that a model has made up is traced under that. */
export const guardedToolName = (value: unknown): string => guardedName(value, Number.POSITIVE_INFINITY);

function looksLikeName(text: string, maxWords: number): boolean {
  if (Buffer.byteLength(text) > MAX_BYTES || PROSE.test(text)) return false;
  const words = text.split(/ +/);
  return words.length <= maxWords && words.every((word) => WORD.test(word));
}
