import { countsLaps } from './counters.ts';
import { isObject, type JsonObject, type Message, messageOf, unwrap } from './langchain.ts';
import { isVolatileField, type Role, withoutVolatile } from './volatile.ts';

const REDACTED = '__REDACTED__';
const MAX_DEPTH = 32;

/** What a step produced, less its history and whatever differs only by chance. */
export interface Product {
  /** Undefined if the content is redacted, cut short or too deep to compare. */
  text: string | undefined;
  messages: Message[];
}

/** @param state gives the JSON that the step was handed. Few products need it. */
export function productOf(attribute: string, role: Role, state?: () => string | undefined): Product {
  let itemCount: number | undefined;
  const reader = new ProductReader(() => (itemCount ??= itemCountOf(parseJson(state?.() ?? 'null'))));
  // The whole value failing to parse means that the SDK's length limit has cut it.
  const isJson = role === 'result' && looksLikeJson(attribute);
  const value = isJson ? parseJson(attribute) : attribute;
  reader.read(value, role, 0);
  const isOpaque = reader.isOpaque || value === undefined;
  return { text: isOpaque ? undefined : reader.parts.join('\n'), messages: reader.messages };
}

/** The most different items in any one list of a state. Messages are history, and no list of work. */
function itemCountOf(state: unknown): number {
  const textOf = (item: unknown): string => {
    const reader = new ProductReader(() => 0);
    reader.read(item, 'result', 0);
    return reader.parts.join('\n');
  };
  return Object.values(isObject(state) ? state : {})
    .filter((value): value is unknown[] => Array.isArray(value) && !value.some(messageOf))
    .reduce((most, list) => Math.max(most, new Set(list.map(textOf)).size), 0);
}

const looksLikeJson = (text: string): boolean => text[0] === '{' || text[0] === '[';

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

class ProductReader {
  readonly parts: string[] = [];
  readonly messages: Message[] = [];
  isOpaque = false;
  private readonly itemCount: () => number;

  constructor(itemCount: () => number) {
    this.itemCount = itemCount;
  }

  read(value: unknown, role: Role, depth: number): void {
    if (value === null || value === undefined || value === '') return;
    if (depth > MAX_DEPTH || value === REDACTED) this.isOpaque = true;
    else if (typeof value === 'string') this.text(value, role, depth);
    else if (Array.isArray(value)) this.list(value, role, depth);
    else if (isObject(value)) this.object(value, role, depth);
    else this.parts.push(String(value));
  }

  private text(text: string, role: Role, depth: number): void {
    const parsed = looksLikeJson(text) ? parseJson(text) : undefined;
    if (parsed === undefined) this.parts.push(withoutVolatile(text, role));
    else {
      // An empty result, such as "[]", is still a result.
      this.parts.push(text[0] as string);
      this.read(parsed, role, depth + 1);
    }
  }

  /** A list with a person's message in it is a history, of which only the question and the last word count. */
  private list(items: unknown[], role: Role, depth: number): void {
    const question = items.findLastIndex((item) => messageOf(item)?.role === 'human');
    const isHistory = question >= 0 && items.length > 1;
    const kept = isHistory ? [items[question], items.at(-1)] : items;
    for (const item of kept) this.read(item, role, depth + 1);
  }

  private object(value: JsonObject, role: Role, depth: number): void {
    const message = messageOf(value);
    if (message) {
      this.message(message, depth);
      return;
    }
    const inner = role === 'result' ? unwrap(value) : value;
    if (inner !== value) {
      this.read(inner, role, depth + 1);
      return;
    }
    // A model's content block repeats its tool call, under a fresh id.
    const isBlock = value.type === 'tool_use' || value.type === 'tool_call' || value.type === 'function_call';
    for (const key of Object.keys(value).sort()) {
      const field = value[key];
      if (isVolatileField(key, role) || (isBlock && key.endsWith('id'))) continue;
      if (typeof field === 'number' && countsLaps(key, field, role, this.itemCount)) continue;
      if (key !== 'messages') this.parts.push(key);
      this.read(field, role, depth + 1);
    }
  }

  private message(message: Message, depth: number): void {
    this.messages.push(message);
    this.read(message.content, 'result', depth + 1);
    for (const { name, args } of message.calls) {
      this.read(name, 'arguments', depth + 1);
      this.read(args, 'arguments', depth + 1);
    }
  }
}
