// The shapes in which SDKs and frameworks serialise messages, tool calls and the envelopes around them.

export type JsonObject = Record<string, unknown>;

export interface Message {
  role: 'human' | 'tool' | 'other';
  name: string;
  /** Undefined if it has been left out. */
  content: unknown;
  calls: unknown[];
  failed: boolean;
}

export interface Call {
  id: unknown;
  name: string;
  /** Undefined if they have been left out. */
  input: unknown;
}

/** A part of a message whose content has been left out. */
export const WITHHELD = Symbol('withheld');

const ROLE = /^(?:human|user|ai|assistant|model|system|developer|tool|function)(?:message(?:chunk)?)?$/i;
const CALL_TYPE = /^(?:tool[-_](?:call|use)|function(?:_call)?)$/;
const TEXT_TYPE = /^(?:(?:output|input)_)?text$/;
const RESULT_TYPE = /^(?:tool[-_](?:call_response|result)|function_(?:call_output|result))$/;
/** A model's reasoning differs on every call, and is no part of what it did. */
const REASONING_TYPE = /^(?:reasoning|(?:redacted_)?thinking)$/;
const WRAPPERS = new Set(['output', 'outputs', 'messages', 'text']);

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function messageOf(value: unknown): Message | undefined {
  if (!isObject(value)) return undefined;
  const isConstructor = value.lc !== undefined && Array.isArray(value.id);
  const wrapped = isConstructor ? value.kwargs : value.data;
  const fields = isObject(wrapped) && 'content' in wrapped ? wrapped : value;
  const kind = isConstructor ? (value.id as unknown[]).at(-1) : (value.role ?? value.type);
  if (typeof kind !== 'string' || !ROLE.test(kind)) return undefined;
  const calls = fields.tool_calls ?? fields.toolCalls;
  const content = 'content' in fields ? fields.content : fields.parts;
  if (content === undefined && !Array.isArray(calls)) return undefined;
  return {
    role: /^(?:human|user)/i.test(kind) ? 'human' : /^(?:tool|function)/i.test(kind) ? 'tool' : 'other',
    name: typeof fields.name === 'string' ? fields.name : '',
    content,
    calls: Array.isArray(calls) ? calls : [],
    failed: fields.status === 'error',
  };
}

/** @param isExpected it stands in a list of calls, and so need not say that it is one */
export function callOf(value: JsonObject, isExpected: boolean): Call | undefined {
  const wrapped = value.function ?? value.toolUse ?? value.functionCall ?? value.function_call;
  const fields = isObject(wrapped) ? wrapped : value;
  const name = fields.name ?? fields.toolName;
  if (typeof name !== 'string') return undefined;
  const isStated =
    typeof value.type === 'string' ? CALL_TYPE.test(value.type) : fields !== value || 'toolCallId' in value;
  if (!isStated && !isExpected) return undefined;
  return {
    id: value.call_id ?? value.toolCallId ?? fields.toolUseId ?? fields.id ?? value.id,
    name,
    input: fields.arguments ?? fields.args ?? fields.input ?? fields.toolInput,
  };
}

/** What is inside a wrapper that says nothing itself, or the value as it is. */
export function unwrap(value: JsonObject): unknown {
  const { type, generations, choices } = value;
  if (typeof type === 'string') {
    if (TEXT_TYPE.test(type)) return value.text ?? value.content ?? value.value ?? WITHHELD;
    if (RESULT_TYPE.test(type))
      return value.response ?? value.result ?? value.output ?? value.content ?? WITHHELD;
    if (REASONING_TYPE.test(type)) return null;
  }
  const answerOf = (each: unknown): unknown => (isObject(each) ? (each.message ?? each.text ?? each) : each);
  if (Array.isArray(generations)) return generations.flat().map(answerOf);
  if (Array.isArray(choices) && ('model' in value || 'usage' in value)) return choices.map(answerOf);
  if (value.object === 'response') return value.output;
  if (isObject(value.content) && Array.isArray(value.content.parts)) return value.content;
  const isCommand = value.lg_name === 'Command' || ('graph' in value && 'update' in value && 'goto' in value);
  if (isCommand) return [value.update, value.goto];
  if ('kwargs' in value && ('outputs' in value || 'output' in value)) return value.outputs ?? value.output;
  const keys = Object.keys(value);
  return keys.length === 1 && WRAPPERS.has(keys[0] as string) ? value[keys[0] as string] : value;
}
