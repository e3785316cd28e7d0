import { isPhraseAt, type Phrase } from '../phrase.ts';
import { DecodeError, viewOf } from '../wire-reader.ts';
import type { WireWriter } from './wire-writer.ts';

const code = (character: string): number => character.charCodeAt(0);
export const QUOTE = code('"');
export const OPEN_OBJECT = code('{');
export const CLOSE_OBJECT = code('}');
export const OPEN_ARRAY = code('[');
export const CLOSE_ARRAY = code(']');
export const COLON = code(':');
const COMMA = code(',');
const BACKSLASH = code('\\');
const SPACE = code(' ');
const END = -1;

const ESCAPES = new Uint8Array(256);
for (const [letter, meaning] of ['""', '\\\\', '//', 'b\b', 'f\f', 'n\n', 'r\r', 't\t']) {
  ESCAPES[code(letter as string)] = code(meaning as string);
}

const HEX_DIGITS = '0123456789abcdefABCDEF';
/** The byte that two characters stand for, or -1. */
const HEX_PAIRS = new Int16Array(2 ** 16).fill(-1);
for (const high of HEX_DIGITS) {
  for (const low of HEX_DIGITS) HEX_PAIRS[Buffer.from(high + low).readUInt16LE()] = Number(`0x${high}${low}`);
}

const IN_LITERAL = Uint8Array.from({ length: 256 }, (_, byte) => +/[\w.+-]/.test(String.fromCharCode(byte)));
export const isInLiteral = (byte: number): boolean => IN_LITERAL[byte] === 1;
const UNICODE_ESCAPE = Buffer.from('\\u').readUInt16LE();
const UNICODE_ESCAPE_BYTES = 6;
const REPLACEMENT_CHARACTER = 0xfffd;
const isHighSurrogate = (unit: number): boolean => unit >> 10 === 0x36;
const isLowSurrogate = (unit: number): boolean => unit >> 10 === 0x37;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/**
 * Marks the top bit of the first quote, backslash or control character among four bytes. Marks after
 * the first may be false. Subtracting from a byte borrows only if it is the smaller.
 */
function specialBytesOf(word: number): number {
  const quotes = ((word ^ 0x22222222) - 0x01010101) | 0;
  const backslashes = ((word ^ 0x5c5c5c5c) - 0x01010101) | 0;
  return (quotes | backslashes | ((word - 0x20202020) | 0)) & ~word & 0x80808080;
}

/** Steps through JSON as bytes. JSON.parse would round 64-bit times and build an object per attribute. */
export class JsonReader {
  readonly bytes: Buffer;
  readonly view: DataView;
  private readonly end: number;
  at: number;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.end = bytes.length;
    this.at = BYTE_ORDER_MARK.equals(bytes.subarray(0, 3)) ? 3 : 0;
  }

  get left(): number {
    return this.end - this.at;
  }

  /** The next byte that is not white space, left unread. */
  peek(): number {
    const next = this.at < this.end ? this.view.getUint8(this.at) : SPACE;
    return next > SPACE ? next : this.peekPastSpace();
  }

  /** Moves past these very bytes, if they are what comes next. */
  skip(phrase: Phrase): boolean {
    const end = this.at + phrase.length;
    if (end > this.end || !isPhraseAt(phrase, this.view, this.at)) return false;
    this.at = end;
    return true;
  }

  private peekPastSpace(): number {
    for (; this.at < this.end; this.at++) {
      const byte = this.bytes[this.at] as number;
      if (byte > SPACE || (byte !== SPACE && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) return byte;
    }
    return END;
  }

  /** Moves past the byte, if it is what comes next. */
  take(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  /** Moves past two of the byte, if they come next with nothing between. */
  takeTwice(byte: number): boolean {
    if (this.left < 2 || this.view.getUint16(this.at) !== byte * 0x101) return false;
    this.at += 2;
    return true;
  }

  expect(byte: number): void {
    if (!this.take(byte)) throw this.error(`expected ${String.fromCharCode(byte)}`);
  }

  expectEnd(): void {
    if (this.peek() !== END) throw this.error('expected the end of the request');
  }

  /** Opens an object or array, and says whether it has any item. */
  begin(open: number, close: number): boolean {
    this.expect(open);
    return !this.take(close);
  }

  /** After an item, says whether another follows. */
  more(close: number): boolean {
    if (this.take(COMMA)) return true;
    this.expect(close);
    return false;
  }

  /** Copies a string's content to `out`, which must have room for all the input that is left. */
  string(out: WireWriter): void {
    this.expect(QUOTE);
    this.restOfString(out);
  }

  restOfString(out: WireWriter): void {
    const { view: input, end } = this;
    const output = out.view;
    for (;;) {
      let from = this.at;
      let to = out.at;
      let special = 0;
      for (; special === 0 && from + 4 <= end; from += 4, to += 4) {
        const word = input.getInt32(from, true);
        output.setInt32(to, word, true);
        special = specialBytesOf(word);
      }
      // The last word was copied whole, but counts only up to its first special byte.
      const excess = special === 0 ? 0 : (Math.clz32(special & -special) >> 3) + 1;
      from -= excess;
      out.at = to - excess;
      this.at = from + 1;
      const byte = from < end ? input.getUint8(from) : END;
      if (byte === QUOTE) return;
      this.character(byte, out);
    }
  }

  private character(byte: number, out: WireWriter): void {
    const { bytes, at } = this;
    if (byte >= SPACE && byte !== BACKSLASH) {
      out.bytes[out.at++] = byte;
      return;
    }
    const meaning = byte === BACKSLASH ? (ESCAPES[bytes[at] ?? 0] as number) : 0;
    if (meaning !== 0) {
      out.bytes[out.at++] = meaning;
      this.at++;
      return;
    }
    const unit = this.escapedUnit(at - 1);
    if (unit < 0) throw this.error('a string is malformed or does not end');
    this.at += UNICODE_ESCAPE_BYTES - 1;
    const low = isHighSurrogate(unit) ? this.escapedUnit(this.at) : -1;
    if (isLowSurrogate(low)) {
      this.at += UNICODE_ESCAPE_BYTES;
      out.utf8(0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff));
    } else out.utf8(isHighSurrogate(unit) || isLowSurrogate(unit) ? REPLACEMENT_CHARACTER : unit);
  }

  /** The UTF-16 unit that a `\u` escape stands for. Negative if there is no such escape here. */
  private escapedUnit(at: number): number {
    const { view } = this;
    if (at + UNICODE_ESCAPE_BYTES > this.end || view.getUint16(at, true) !== UNICODE_ESCAPE) return -1;
    const high = HEX_PAIRS[view.getUint16(at + 2, true)] as number;
    return (high << 8) | (HEX_PAIRS[view.getUint16(at + 4, true)] as number);
  }

  /** Writes the bytes that a string of hex digits stands for. False if it is any other string. */
  hex(out: WireWriter): boolean {
    this.expect(QUOTE);
    const { view: input, end } = this;
    const output = out.view;
    let from = this.at;
    let to = out.at;
    for (; from + 2 <= end; from += 2) {
      const byte = HEX_PAIRS[input.getUint16(from, true)] as number;
      if (byte < 0) break;
      output.setUint8(to++, byte);
    }
    out.at = to;
    this.at = from + 1;
    return from < end && input.getUint8(from) === QUOTE;
  }

  /** Copies a scalar to `out` as text, quoted or not: OTLP senders write numbers both ways. */
  scalar(out: WireWriter): void {
    if (this.peek() === QUOTE) {
      this.string(out);
      return;
    }
    const start = this.at;
    while (isInLiteral(this.bytes[this.at] ?? 0)) out.bytes[out.at++] = this.bytes[this.at++] as number;
    if (this.at === start) throw this.error('expected a string, number or boolean');
  }

  /** Moves past `null`, if that is what comes next. */
  skipNull(): boolean {
    const isNull = this.peek() === 0x6e && this.left >= 4 && this.view.getUint32(this.at) === 0x6e756c6c;
    if (isNull) this.at += 4;
    return isNull;
  }

  error(problem: string): DecodeError {
    return new DecodeError(`invalid OTLP/JSON near byte ${this.at}: ${problem}`);
  }
}
