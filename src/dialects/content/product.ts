import { countsLaps } from './counters.ts';
import { JsonParser, looksLikeJson } from './json.ts';
import {
  type Call,
  callOf,
  isObject,
  type JsonObject,
  type Message,
  messageOf,
  unwrap,
  WITHHELD,
} from './shapes.ts';
import { fieldSaysFailure } from './tool-result.ts';
import { isVolatileField, type Role, withoutVolatile } from './volatile.ts';

export const REDACTION = '__REDACTED__';
const REDACTED = /^(?:__|<|\[)(?:redacted|elided)(?:__|>|\])$/i;
const MAX_REDACTED_LENGTH = 12;
const MAX_DEPTH = 32;
/** The keys of a Python dictionary that was written out with `str`. */
const PYTHON_KEY = /'\w{1,64}':/g;

/** What a step produced, less its history and whatever differs only by chance. */
export interface Product {
  /** All of it. Undefined if the content is redacted, cut short or too deep to compare. */
  text: string | undefined;
  /** Its values without their keys: those of what was said, and those of the arguments of calls. */
  said: string;
  asked: string;
  messages: Message[];
  /** The last message that is not quoted inside another. Only its name can be trusted to be an agent's or a tool's. */
  lastMessage: Message | undefined;
  calls: Call[];
  /** It holds fields, and not only messages or text. */
  hasFields: boolean;
  failed: boolean;
  isCut: boolean;
}

export const NO_PRODUCT: Product = {
  text: undefined,
  said: '',
  asked: '',
  messages: [],
  lastMessage: undefined,
  calls: [],
  hasFields: false,
  failed: false,
  isCut: false,
};

/**
 * @param content text, JSON, or a value that has been parsed already
 * @param state gives the JSON that the step was handed. Few products need it.
 */
export function productOf(content: unknown, role: Role, state?: () => string | undefined): Product {
  if (content === undefined) return NO_PRODUCT;
  const json = new JsonParser();
  let value = content;
  if (role === 'result' && typeof content === 'string' && looksLikeJson(content)) {
    value = json.parse(content) ?? content;
    // JSON that does not parse has been cut at the SDK's length limit, and what differs may be what is lost.
    if (value === content && /^[[{][[{\s]*"/.test(content) && !/[\]}]\s*$/.test(content))
      return { ...NO_PRODUCT, isCut: true };
  }
  let itemCount: number | undefined;
  return new ProductReader(json, () => (itemCount ??= itemCountOf(state?.()))).productOf(value, role);
}

/** The most different items in any one list of a state. Messages are history, and no list of work. */
function itemCountOf(text: string | undefined): number {
  const json = new JsonParser();
  const state = json.parse(text ?? 'null');
  const textOf = (item: unknown): string | undefined =>
    new ProductReader(json, () => 0).productOf([item], 'result').text;
  const fields = isObject(state) && isObject(state.inputs) ? state.inputs : state;
  return Object.values(isObject(fields) ? fields : {})
    .filter((value): value is unknown[] => Array.isArray(value) && !value.some(messageOf))
    .reduce((most, list) => Math.max(most, new Set(list.map(textOf)).size), 0);
}

class ProductReader {
  private readonly parts: string[] = [];
  private readonly values: Record<Role, string[]> = { result: [], arguments: [] };
  private readonly messages: Message[] = [];
  private readonly calls: Call[] = [];
  private readonly callIds = new Set<unknown>();
  private lastMessage: Message | undefined;
  private isOpaque = false;
  private hasFields = false;
  private failed = false;
  /** How many fields and lists of records it is inside. Only the outermost fields tell of a failure. */
  private nesting = 0;
  private readonly json: JsonParser;
  private readonly itemCount: () => number;

  constructor(json: JsonParser, itemCount: () => number) {
    this.json = json;
    this.itemCount = itemCount;
  }

  productOf(value: unknown, role: Role): Product {
    this.read(value, role, 0);
    const { messages, lastMessage, calls, hasFields, failed, values } = this;
    const text = this.isOpaque ? undefined : this.parts.join('\n');
    const [said, asked] = [values.result.join('\n'), values.arguments.join('\n')];
    return { text, said, asked, messages, lastMessage, calls, hasFields, failed, isCut: false };
  }

  private read(value: unknown, role: Role, depth: number): void {
    if (value === null || value === undefined || value === '') return;
    if (depth > MAX_DEPTH || value === WITHHELD) this.isOpaque = true;
    else if (typeof value === 'string') this.text(value, role, depth);
    else if (Array.isArray(value)) this.list(value, role, depth);
    else if (isObject(value)) this.object(value, role, depth);
    else this.leaf(String(value), role);
  }

  private leaf(text: string, role: Role): void {
    this.parts.push(text);
    this.values[role].push(text.startsWith("{'") ? text.replace(PYTHON_KEY, '') : text);
  }

  private text(text: string, role: Role, depth: number): void {
    const parsed = looksLikeJson(text) ? this.json.parse(text) : undefined;
    if (parsed !== undefined) {
      // An empty result, such as "[]", is still a result.
      if (role === 'result' && typeof parsed === 'object') this.parts.push(text[0] as string);
      this.read(parsed, role, depth + 1);
    } else if (text.length <= MAX_REDACTED_LENGTH && REDACTED.test(text)) this.isOpaque = true;
    else if (text.trim() !== '') this.leaf(withoutVolatile(text.trim(), role), role);
  }

  /** A list with a person's message in it is a history, of which only the question and the last word count. */
  private list(items: unknown[], role: Role, depth: number): void {
    const question = items.length > 1 ? items.findLastIndex((item) => messageOf(item)?.role === 'human') : -1;
    this.nesting += +(items.length > 1);
    // The question may be the last word. To read it twice would double the work at each level of nesting.
    for (const item of question >= 0 ? new Set([items[question], items.at(-1)]) : items)
      this.read(item, role, depth + 1);
    this.nesting -= +(items.length > 1);
  }

  private object(value: JsonObject, role: Role, depth: number): void {
    const message = messageOf(value);
    if (message) {
      this.message(message, role, depth);
      return;
    }
    if (role === 'result' && this.call(value, false, depth)) return;
    const inner = role === 'result' ? unwrap(value) : value;
    if (inner === value) this.fields(value, role, depth);
    else this.read(inner, role, depth + 1);
  }

  private fields(value: JsonObject, role: Role, depth: number): void {
    for (const key of Object.keys(value).sort()) {
      const field = value[key];
      if (isVolatileField(key, field, role)) continue;
      if (typeof field === 'number' && countsLaps(key, field, role, this.itemCount)) continue;
      if (key !== 'messages') {
        this.parts.push(key);
        this.hasFields = true;
      }
      this.failed ||= this.nesting === 0 && fieldSaysFailure(key, field);
      this.nesting++;
      this.read(field, role, depth + 1);
      this.nesting--;
    }
  }

  private message(message: Message, role: Role, depth: number): void {
    const { hasFields } = this;
    this.messages.push(message);
    this.failed ||= message.failed;
    this.read(message.content, role, depth + 1);
    for (const call of message.calls) if (isObject(call)) this.call(call, true, depth);
    this.hasFields = hasFields;
    this.lastMessage = message;
  }

  private call(value: JsonObject, isExpected: boolean, depth: number): boolean {
    const call = callOf(value, isExpected);
    // Some models' messages hold each call twice: as a block of content, and in the list of calls.
    if (call === undefined || (call.id && this.callIds.has(call.id))) return call !== undefined;
    this.callIds.add(call.id);
    this.calls.push(call);
    this.parts.push(call.name);
    this.read(call.input ?? WITHHELD, 'arguments', depth + 1);
    return true;
  }
}
