import { CLOSE_ARRAY, CLOSE_OBJECT, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from '../../../otlp/json/json-reader.ts';

export const LINE_FEED = 0x0a;
const BACKSLASH = 0x5c;
const DOCUMENT_START = /^\{ ?"(?:resource_?(?:spans|logs|metrics)|batches|trace|result|data)"/i;
const DOCUMENT_START_BYTES = 24;

const tableOf = (...bytes: number[]): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => +bytes.includes(byte));
const MATTERS_IN_STRING = tableOf(QUOTE, BACKSLASH, LINE_FEED);

/** A line that opens a document while another is open shows that the other was cut short. */
export function opensDocument(bytes: Buffer, at: number): boolean {
  return (
    bytes[at] === OPEN_OBJECT && DOCUMENT_START.test(bytes.toString('latin1', at, at + DOCUMENT_START_BYTES))
  );
}

/** Finds where a string, object or array ends. It checks nothing: that is left to whoever decodes the value. */
export class ValueScanner {
  /** After a scan that is `cut`, this is at the line break. After an `unfinished` one it may be past the end. */
  at = 0;
  lineBreaks = 0;
  private depth = 0;
  private isInString = false;

  /** After `unfinished`, it can be called again with the bytes that follow. */
  scan(bytes: Buffer, from: number): 'ended' | 'unfinished' | 'cut' {
    const end = bytes.length;
    let { depth, isInString } = this;
    let at = from;
    while (at < end) {
      if (isInString) {
        while (at < end && MATTERS_IN_STRING[bytes[at] as number] === 0) at++;
        if (at === end) break;
        const byte = bytes[at++];
        if (byte === LINE_FEED) return this.stop('cut', at - 1);
        if (byte === BACKSLASH) {
          if (bytes[at] !== LINE_FEED) at++;
          continue;
        }
        isInString = false;
        if (depth === 0) return this.stop('ended', at);
        continue;
      }
      const byte = bytes[at++];
      if (byte === QUOTE) isInString = true;
      else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) depth++;
      else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
        if (--depth === 0) return this.stop('ended', at);
      } else if (byte === LINE_FEED) {
        if (opensDocument(bytes, at)) return this.stop('cut', at - 1);
        this.lineBreaks++;
      }
    }
    this.at = at;
    this.depth = depth;
    this.isInString = isInString;
    return 'unfinished';
  }

  private stop<Outcome>(outcome: Outcome, at: number): Outcome {
    this.at = at;
    this.depth = 0;
    this.isInString = false;
    return outcome;
  }
}
