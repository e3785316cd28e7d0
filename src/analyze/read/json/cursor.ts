import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  isInLiteral,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
} from '../../../otlp/json/json-reader.ts';
import { joined } from '../../../support/chunks.ts';
import { type Input, ITEM_TOO_LARGE, MAX_ITEM_BYTES, RUN_BYTES } from '../input.ts';
import { Damage, type Place } from '../request.ts';
import type { Run } from './run.ts';
import { LINE_FEED, opensDocument, ValueScanner } from './value-scanner.ts';

export const END = -1;
export const COMMA = 0x2c;
const MAX_LITERAL_BYTES = 1024;
const LINE_CUT = 'the line ends in the middle of a JSON document';
const FILE_CUT = 'the file ends in the middle of a JSON document';

const isSpace = (byte: number | undefined): boolean =>
  byte === 0x20 || byte === LINE_FEED || byte === 0x0d || byte === 0x09;

/** Steps through the outer layers of a JSON stream, and hands out what is inside them undecoded. */
export class JsonCursor {
  line = 1;
  readonly input: Input;
  private openObjects = 0;

  constructor(input: Input) {
    this.input = input;
  }

  get place(): Place {
    return { line: this.line, offset: this.input.offset };
  }

  /** The next byte that is not white space, left unread. */
  async peek(): Promise<number> {
    const { input } = this;
    for (; input.left > 0 || (await input.has(1)); input.at++) {
      const byte = input.bytes[input.at] as number;
      if (!isSpace(byte)) return byte;
      if (byte !== LINE_FEED) continue;
      if (this.openObjects > 0 && opensDocument(input.bytes, input.at + 1))
        throw new Damage(LINE_CUT, this.place);
      this.line++;
    }
    return END;
  }

  /** Opens an object. Any other value is skipped, and counts as an empty one. */
  async firstKey(): Promise<string | undefined> {
    if (!(await this.open(OPEN_OBJECT))) return undefined;
    this.openObjects++;
    return (await this.accept(CLOSE_OBJECT)) ? this.closeObject() : this.key();
  }

  /** To be called once the last key's value has been read. */
  async nextKey(): Promise<string | undefined> {
    return (await this.more(CLOSE_OBJECT)) ? this.key() : this.closeObject();
  }

  /** Opens an array, and says whether it has an element. Any other value is skipped. */
  async firstElement(): Promise<boolean> {
    return (await this.open(OPEN_ARRAY)) && !(await this.accept(CLOSE_ARRAY));
  }

  nextElement(): Promise<boolean> {
    return this.more(CLOSE_ARRAY);
  }

  /** The elements of an array, many at a time. */
  async *runs(): AsyncGenerator<Run> {
    for (let more = await this.firstElement(); more; more = await this.nextElement()) {
      await this.peek();
      const { line } = this;
      const { offset } = this.input;
      const bounds = this.wholeObjectsAhead();
      const size = bounds.at(-1);
      const bytes = size === undefined ? await this.take() : this.input.take(size);
      yield { bytes, bounds: size === undefined ? [0, bytes.length] : bounds, line, offset };
    }
  }

  async take(): Promise<Buffer> {
    const parts: Buffer[] = [];
    const { place } = this;
    await this.pass((part) => {
      if (this.input.offset - place.offset > MAX_ITEM_BYTES) throw new Damage(ITEM_TOO_LARGE, place);
      parts.push(part);
    });
    return joined(parts);
  }

  skip(): Promise<void> {
    return this.pass(() => {});
  }

  /** After damage, moves to the next line that begins with an object. */
  async recover(): Promise<void> {
    const { input } = this;
    this.openObjects = 0;
    while (await input.has(1)) {
      const lineEnd = input.bytes.indexOf(LINE_FEED, input.at);
      input.at = lineEnd < 0 ? input.bytes.length : lineEnd + 1;
      if (lineEnd < 0) continue;
      this.line++;
      if ((await input.head(1))[0] === OPEN_OBJECT) return;
    }
  }

  private async pass(keep: (part: Buffer) => void): Promise<void> {
    const { input } = this;
    const first = await this.peek();
    if (first !== QUOTE && first !== OPEN_OBJECT && first !== OPEN_ARRAY) return keep(await this.literal());
    const scanner = new ValueScanner();
    for (let overshoot = 0; await input.has(1);) {
      const outcome = scanner.scan(input.bytes, input.at + overshoot);
      overshoot = Math.max(0, scanner.at - input.bytes.length);
      this.line += scanner.lineBreaks;
      scanner.lineBreaks = 0;
      keep(input.take(scanner.at - overshoot - input.at));
      if (outcome === 'ended') return;
      if (outcome === 'cut') throw new Damage(LINE_CUT, this.place);
    }
    throw new Damage(FILE_CUT, this.place);
  }

  private async literal(): Promise<Buffer> {
    const head = await this.input.head(MAX_LITERAL_BYTES);
    const length = head.findIndex((byte) => !isInLiteral(byte));
    if (length === 0 || head.length === 0) throw this.expected('a value');
    return this.input.take(length < 0 ? head.length : length);
  }

  /** The bounds of the objects that lie whole in the window, found without an await for each. */
  private wholeObjectsAhead(): number[] {
    const { bytes, at: start } = this.input;
    const scanner = new ValueScanner();
    const bounds: number[] = [];
    let at = start;
    let lineBreaks = 0;
    const skipSpace = (): void => {
      for (; isSpace(bytes[at]); at++) if (bytes[at] === LINE_FEED) scanner.lineBreaks++;
    };
    while (at - start < RUN_BYTES && bytes[at] === OPEN_OBJECT && scanner.scan(bytes, at) === 'ended') {
      bounds.push(at - start, scanner.at - start);
      lineBreaks = scanner.lineBreaks;
      at = scanner.at;
      skipSpace();
      if (bytes[at++] !== COMMA) break;
      skipSpace();
      if (bytes[at - 1] === LINE_FEED && opensDocument(bytes, at)) break;
    }
    this.line += lineBreaks;
    return bounds;
  }

  private async key(): Promise<string> {
    if ((await this.peek()) !== QUOTE) throw this.expected('a key');
    const quoted = await this.take();
    if (!(await this.accept(COLON))) throw this.expected('a colon');
    return quoted.toString('latin1', 1, quoted.length - 1);
  }

  private closeObject(): undefined {
    this.openObjects--;
    return undefined;
  }

  private async open(bracket: number): Promise<boolean> {
    if (await this.accept(bracket)) return true;
    await this.skip();
    return false;
  }

  private async more(close: number): Promise<boolean> {
    const next = await this.peek();
    if (next !== COMMA && next !== close) throw this.expected(`a comma or ${String.fromCharCode(close)}`);
    this.input.at++;
    return next === COMMA;
  }

  private async accept(byte: number): Promise<boolean> {
    if ((await this.peek()) !== byte) return false;
    this.input.at++;
    return true;
  }

  private expected(what: string): Damage {
    return new Damage(this.input.left === 0 ? FILE_CUT : `invalid JSON: expected ${what}`, this.place);
  }
}
