// The shapes in which LangChain and LangGraph serialise messages and commands, in JavaScript and Python.

export type JsonObject = Record<string, unknown>;

export interface Message {
  role: 'human' | 'tool' | 'other';
  name: string;
  content: unknown;
  calls: { name: unknown; args: unknown }[];
  failed: boolean;
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function messageOf(value: unknown): Message | undefined {
  if (!isObject(value)) return undefined;
  const isConstructor = value.lc !== undefined && Array.isArray(value.id);
  const wrapped = isConstructor ? value.kwargs : value.data;
  const fields = isObject(wrapped) && 'content' in wrapped ? wrapped : value;
  const kind = isConstructor ? (value.id as unknown[]).at(-1) : (value.role ?? value.type);
  if (!('content' in fields) || typeof kind !== 'string') return undefined;
  if (!/^(?:human|user|ai|assistant|system|tool|function)(?:message(?:chunk)?)?$/i.test(kind))
    return undefined;
  const calls = Array.isArray(fields.tool_calls) ? fields.tool_calls.filter(isObject) : [];
  return {
    role: /^(?:human|user)/i.test(kind) ? 'human' : /^(?:tool|function)/i.test(kind) ? 'tool' : 'other',
    name: typeof fields.name === 'string' ? fields.name : '',
    content: fields.content,
    calls: calls.map((call) =>
      isObject(call.function)
        ? { name: call.function.name, args: call.function.arguments }
        : { name: call.name, args: call.args },
    ),
    failed: fields.status === 'error',
  };
}

/** What is inside a wrapper that says nothing itself, or the value as it is. */
export function unwrap(value: JsonObject): unknown {
  if (Array.isArray(value.generations)) {
    return value.generations.flat().map((each) => (isObject(each) ? (each.message ?? each.text) : each));
  }
  const isCommand = value.lg_name === 'Command' || ('graph' in value && 'update' in value && 'goto' in value);
  if (isCommand) return [value.update, value.goto];
  const [key, ...others] = Object.keys(value);
  return others.length === 0 && (key === 'output' || key === 'messages') ? value[key] : value;
}
