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
const UNICODE_ESCAPE = code('u');
const END = -1;

const ESCAPES = new Uint8Array(256);
for (const [letter, meaning] of ['""', '\\\\', '//', 'b\b', 'f\f', 'n\n', 'r\r', 't\t']) {
  ESCAPES[code(letter as string)] = code(meaning as string);
}

const IN_LITERAL = Uint8Array.from({ length: 256 }, (_, byte) => +/[\w.+-]/.test(String.fromCharCode(byte)));
const UNICODE_ESCAPES = /^(?:\\u[0-9a-fA-F]{4})(?:\\u[dD][c-fC-F][0-9a-fA-F]{2})?/;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** Steps through JSON as bytes. JSON.parse would round 64-bit times and build an object per attribute. */
export class JsonReader {
  readonly bytes: Buffer;
  readonly view: DataView;
  at: number;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.at = BYTE_ORDER_MARK.equals(bytes.subarray(0, 3)) ? 3 : 0;
  }

  get left(): number {
    return this.bytes.length - this.at;
  }

  /** The next byte that is not white space, left unread. */
  peek(): number {
    for (; this.at < this.bytes.length; this.at++) {
      const byte = this.bytes[this.at] as number;
      if (byte > SPACE || (byte !== SPACE && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) return byte;
    }
    return END;
  }

  expect(byte: number): void {
    if (this.peek() !== byte) throw this.error(`expected ${String.fromCharCode(byte)}`);
    this.at++;
  }

  expectEnd(): void {
    if (this.peek() !== END) throw this.error('expected the end of the request');
  }

  /** Opens an object or array, and says whether it has any item. */
  begin(open: number, close: number): boolean {
    this.expect(open);
    if (this.peek() !== close) return true;
    this.at++;
    return false;
  }

  /** After an item, says whether another follows. */
  more(close: number): boolean {
    const another = this.peek() === COMMA;
    if (another) this.at++;
    else this.expect(close);
    return another;
  }

  /** Copies a string's content to `out`, which must have room for all the input that is left. */
  string(out: WireWriter): void {
    this.expect(QUOTE);
    const input = this.bytes;
    const output = out.bytes;
    let from = this.at;
    let to = out.at;
    while (from < input.length) {
      const byte = input[from++] as number;
      if (byte === QUOTE) {
        this.at = from;
        out.at = to;
        return;
      }
      if (byte < SPACE) break;
      if (byte !== BACKSLASH) output[to++] = byte;
      else if (input[from] === UNICODE_ESCAPE) {
        const escapes = UNICODE_ESCAPES.exec(input.toString('latin1', from - 1, from + 11))?.[0];
        if (escapes === undefined) break;
        to += output.write(JSON.parse(`"${escapes}"`), to);
        from += escapes.length - 1;
      } else {
        const meaning = ESCAPES[input[from++] ?? 0] as number;
        if (meaning === 0) break;
        output[to++] = meaning;
      }
    }
    this.at = from;
    throw this.error('a string is malformed or does not end');
  }

  /** Copies a scalar to `out` as text, quoted or not: OTLP senders write numbers both ways. */
  scalar(out: WireWriter): void {
    if (this.peek() === QUOTE) {
      this.string(out);
      return;
    }
    const start = this.at;
    while (IN_LITERAL[this.bytes[this.at] ?? 0] === 1) out.bytes[out.at++] = this.bytes[this.at++] as number;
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
