// JSON.parse takes up to 40 times a text's size, as for "[{},{},…", and cannot be stopped. So a long text is measured first.
import { MAX_CONTENT_VALUES } from '../../otlp/any-value.ts';
import { MAX_CONTENT_BYTES } from '../../otlp/stand-in.ts';

/** So little is harmless whatever it holds, and nearly all content is less. */
const UNMEASURED_LENGTH = 2 ** 17;
/** JSON inside a string is parsed again, as are a tool's arguments inside a model's answer inside a state. */
const MAX_PARSED_LENGTH = 4 * MAX_CONTENT_BYTES;
const MAX_NESTING = 1000;
/** What an object or an array counts for, since it takes more memory than a number or a word. */
const CONTAINER_VALUES = 2;
/** A failure costs as much as parsing a thousand characters, so short content is allowed only a few. */
const FREE_FAILURES = 2;
const LENGTH_PER_FAILURE = 256;
const PYTHON_LITERAL = /^[[{]{1,2}'/;
const CLOSERS: Record<string, string> = { '{': '}', '[': ']', '"': '"' };

const [QUOTE, BACKSLASH, COMMA, OPENER, CLOSER] = Buffer.from('"\\,{}');
/** Makes a square bracket a curly one. */
const CURLY_BIT = 0x20;

export const looksLikeJson = (text: string): boolean => text[0] === '{' || text[0] === '[' || text[0] === '"';

/** Parses one piece of content and the JSON in its strings, within one allowance for them all. */
export class JsonParser {
  private length = 0;
  private values = 0;
  private failures = 0;

  /** Undefined if the text is not JSON, or is more than is left of the allowance. */
  parse(text: string): unknown {
    if (this.failures > FREE_FAILURES + this.length / LENGTH_PER_FAILURE) return undefined;
    if (isPlainlyNotJson(text)) return undefined;
    this.length += text.length;
    if (this.length > UNMEASURED_LENGTH && !this.admits(text)) return undefined;
    try {
      return JSON.parse(text);
    } catch {
      this.failures++;
      return undefined;
    }
  }

  private admits(text: string): boolean {
    if (this.length > MAX_PARSED_LENGTH) return false;
    let nesting = 0;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code === QUOTE) at = endOfString(text, at);
      else if ((code | CURLY_BIT) === CLOSER) nesting--;
      else if (code === COMMA) this.values++;
      else if ((code | CURLY_BIT) === OPENER) {
        nesting++;
        this.values += CONTAINER_VALUES;
      }
      if (this.values > MAX_CONTENT_VALUES || nesting > MAX_NESTING) return false;
    }
    return true;
  }
}

export const parseJson = (text: string): unknown => new JsonParser().parse(text);

/** Such as "[INFO] Done." or a Python dictionary, of which a result may hold thousands. */
const isPlainlyNotJson = (text: string): boolean =>
  looksLikeJson(text) && (PYTHON_LITERAL.test(text) || text.trimEnd().at(-1) !== CLOSERS[text[0] as string]);

function endOfString(text: string, start: number): number {
  for (let at = text.indexOf('"', start + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(at - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
