// What makes two turns of a node the same. docs/clients.md has the rules, which the Python client shares.
import { hash } from 'node:crypto';
import { type Fields, isFields, roleOf } from './shapes.ts';

const MAX_DEPTH = 32;
const MAX_VALUES = 20_000;
const LAP =
  '(?:attempt|retry|retrie|trie|iteration|round|revision|loop|lap|turn|hop|(?:llm|model|tool)_call)s?';
const COUNTER = new RegExp(
  `(?:^|_)(?:${LAP}(?:_?(?:count|counter|number|num|no|left|remaining))?|step_count|remaining_steps)$`,
);
/** These may instead be an index into a list of work. */
const ORDINAL = /^(?:current_)?(?:iteration|round|turn)(?:_(?:number|num|no))?$/;
const INCIDENTAL =
  /^(?:timestamp|ts|now|usage|(?:request|trace|span|run|correlation)_id|(?:elapsed|duration|latency|took)\w*)$|_at$|(?:time|duration|latency)_ms$/;
/** `start_at` and `last_seen_at` say how far the work has come. */
const CURSOR = /^(?:start|next|since|after|before|until|from|end|last_seen|resume|cursor|offset)_at$/;
const UNFINISHED = 'pending|queued|running|processing|in.progress|not.ready';
const STATUS = new RegExp(`^(?:${UNFINISHED})$`, 'i');
const STATUS_IN_TEXT = new RegExp(`\\b(?:${UNFINISHED})\\b`, 'i');
const FIRST_EPOCH_SECOND = 1e9;
const MAX_STATUS_LENGTH = 300;
/** Reasoning differs on every call, and calls are in the message's own list of them. */
const SKIPPED_BLOCK = /reasoning|thinking|tool_use|tool_call|function_call/;

export interface Digest {
  /** Undefined if the content cannot be compared. */
  hash: string | undefined;
  /** A hash of its numbers alone. */
  figures: string;
  /** It says that something is still under way, as a poll does. */
  isPending: boolean;
}

const hashOf = (text: string): string => hash('sha256', text, 'base64url').slice(0, 16);

/**
 * Undefined if the node produced nothing.
 * @param countsInput others may have changed the state unseen, so that the same answer need be no repeat
 */
export function digestOf(update: unknown, state: Fields, countsInput: boolean): Digest | undefined {
  const reader = new Reader(state);
  reader.read(update, 0);
  if (reader.text === '' && !reader.isOpaque) return undefined;
  const isStatus = reader.hasStatus && reader.text.length <= MAX_STATUS_LENGTH;
  if (countsInput) for (const [key, value] of Object.entries(state)) reader.field(key, latestOf(value), 0);
  return {
    hash: reader.isOpaque ? undefined : hashOf(reader.text),
    figures: reader.figures === '' ? 'none' : hashOf(reader.figures),
    isPending: isStatus || reader.hasPendingTool,
  };
}

/** Of a history, its last message, or all the tool results that it ends with. */
function latestOf(value: unknown): unknown {
  if (!Array.isArray(value) || roleOf(value.at(-1)) === undefined) return value;
  return value.slice(Math.min(value.findLastIndex((item) => roleOf(item) !== 'tool') + 1, value.length - 1));
}

class Reader {
  text = '';
  figures = '';
  isOpaque = false;
  hasStatus = false;
  hasPendingTool = false;
  private values = 0;
  private readonly state: Fields;

  constructor(state: Fields) {
    this.state = state;
  }

  read(value: unknown, depth: number): void {
    if (value === undefined || value === null || this.isOpaque) return;
    if (depth > MAX_DEPTH || ++this.values > MAX_VALUES || typeof value === 'function') this.isOpaque = true;
    else if (typeof value !== 'object') this.leaf(value);
    else if (Array.isArray(value)) for (const item of value) this.read(item, depth + 1);
    else if (value instanceof Map || value instanceof Set) this.read([...value], depth + 1);
    else if (value instanceof Date || value instanceof URL) this.leaf(value.toJSON());
    else if (value instanceof Uint8Array) this.text += hash('sha256', value);
    else if (roleOf(value) !== undefined) this.message(value as Fields, depth);
    else {
      const keys = Object.keys(value).sort();
      // An instance that shows no fields may be hiding any.
      this.isOpaque = keys.length === 0 && (value.constructor ?? Object) !== Object;
      for (const key of keys) this.field(key, (value as Fields)[key], depth);
    }
  }

  field(key: string, value: unknown, depth: number): void {
    const name = key.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
    const isCount = typeof value === 'number' && value < FIRST_EPOCH_SECOND;
    const isPlace = CURSOR.test(name) || (isCount && name.endsWith('_at'));
    if ((INCIDENTAL.test(name) && !isPlace) || (typeof value === 'number' && this.countsLaps(name, value)))
      return;
    const before = this.text.length;
    this.read(value, depth + 1);
    if (this.text.length > before) this.text += `${key}\n`;
  }

  private countsLaps(name: string, value: number): boolean {
    const isWork = (list: unknown): boolean =>
      Array.isArray(list) && roleOf(list[0]) === undefined && new Set(list).size >= Math.max(value, 2);
    return COUNTER.test(name) && !(ORDINAL.test(name) && Object.values(this.state).some(isWork));
  }

  private leaf(value: unknown): void {
    const text = String(value);
    this.text += `${text}\0`;
    if (typeof value === 'number') this.figures += `${text} `;
    else this.hasStatus ||= STATUS.test(text);
  }

  private message(message: Fields, depth: number): void {
    const { content, tool_calls: calls } = message;
    for (const block of Array.isArray(content) ? content : [content]) {
      if (typeof block === 'string') {
        this.text += `${block}\0`;
        this.hasPendingTool ||=
          roleOf(message) === 'tool' && block.length <= MAX_STATUS_LENGTH && STATUS_IN_TEXT.test(block);
      } else if (isFields(block) && !SKIPPED_BLOCK.test(String(block.type)))
        this.read(block.text ?? block, depth + 1);
    }
    // An id or a time among a call's arguments may well be its point.
    for (const call of Array.isArray(calls) ? calls : [])
      this.text += `${JSON.stringify(call.function ?? [call.name, call.args])}\0`;
  }
}
