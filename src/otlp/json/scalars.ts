import type { Field } from './fields.ts';
import { isInLiteral, type JsonReader, QUOTE } from './json-reader.ts';
import type { WireWriter } from './wire-writer.ts';

const HALF = 2 ** 32;
const MINUS = 0x2d;
const ZERO = 0x30;
const FOUR_ZEROS = 0x30303030;
const NUMBER = /^(?:-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|NaN|-?Infinity)$/;
const BASE64 = /^[\w+/-]*={0,2}$/;

const takesInteger = ({ kind }: Field): boolean => kind !== 'bytes' && kind !== 'bool' && kind !== 'double';

export function isJsonLiteral(text: string): boolean {
  return text === 'true' || text === 'false' || text === 'null' || NUMBER.test(text);
}

/**
 * Replaces the text that `out` holds from `start` on with its wire form.
 * @returns false if the text is not a value of the field's kind
 */
export function encodeScalar(field: Field, out: WireWriter, start: number): boolean {
  const isInteger = takesInteger(field);
  const text = out.bytes.toString('latin1', start, out.at);
  out.at = start;
  if (field.kind === 'bytes') {
    out.at += out.bytes.write(text, start, 'base64');
    return BASE64.test(text);
  }
  if (field.kind === 'bool') {
    out.varint(+(text === 'true'));
    return text === 'true' || text === 'false';
  }
  const value = field.values?.get(text) ?? (NUMBER.test(text) ? Number(text) : undefined);
  if (value === undefined) return false;
  if (!isInteger) out.double(value);
  else if (Number.isInteger(value)) {
    const size = Math.abs(value);
    return encodeInteger(field, out, size % HALF, Math.floor(size / HALF), value < 0);
  }
  return !isInteger;
}

/**
 * Reads a plain decimal integer, quoted or not, exact to 64 bits. Two halves cost a fraction of a BigInt
 * for each time stamp. If something else comes next, nothing is read.
 */
export function encodeDigits(field: Field, json: JsonReader, out: WireWriter): boolean {
  const quotes = +(json.peek() === QUOTE);
  const { view } = json;
  const end = json.at + json.left;
  if (!takesInteger(field) || json.left < 2) return false;
  const negative = view.getUint8(json.at + quotes) === MINUS;
  const first = json.at + quotes + +negative;
  let at = first;
  let low = 0;
  let roughly = 0;
  for (; at + 4 <= end; at += 4) {
    const group = valueOfDigits(view.getInt32(at, true) ^ FOUR_ZEROS);
    if (group < 0) break;
    low = (Math.imul(low, 10_000) + group) | 0;
    roughly = roughly * 10_000 + group;
  }
  for (; at < end; at++) {
    const digit = view.getUint8(at) ^ ZERO;
    if (digit > 9) break;
    low = (Math.imul(low, 10) + digit) | 0;
    roughly = roughly * 10 + digit;
  }
  if (at === first || at === end) return false;
  if (quotes === 1 ? view.getUint8(at) !== QUOTE : isInLiteral(view.getUint8(at))) return false;
  // The low half is exact, and a double is off by far too little to change the high half.
  const high = Math.round((roughly - (low >>> 0)) / HALF);
  if (!encodeInteger(field, out, low, high, negative)) return false;
  json.at = at + quotes;
  return true;
}

/** The number whose four digits are the word's bytes, from the lowest, or -1 if a byte is over 9. */
function valueOfDigits(word: number): number {
  if (((word | (word + 0x06060606)) & 0xf0f0f0f0) !== 0) return -1;
  const pairs = (Math.imul(word, 10) + (word >>> 8)) & 0x00ff00ff;
  return (pairs & 0xff) * 100 + (pairs >>> 16);
}

function encodeInteger(
  { kind }: Field,
  out: WireWriter,
  low: number,
  high: number,
  negative: boolean,
): boolean {
  const is64Bit = kind === 'int64' || kind === 'uint64' || kind === 'fixed64' || kind === 'sfixed64';
  if (!(high < (is64Bit ? HALF : 1))) return false;
  const lowBits = negative ? -low | 0 : low | 0;
  const highBits = negative ? (~high + +(low === 0)) | 0 : high | 0;
  if (kind === 'sint32') out.varint((lowBits << 1) ^ (lowBits >> 31));
  else if (kind === 'fixed32') out.fixed32(lowBits);
  else if (kind === 'fixed64' || kind === 'sfixed64') {
    out.fixed32(lowBits);
    out.fixed32(highBits);
  } else out.varint(lowBits, highBits);
  return true;
}
