import { withoutVolatile } from './volatile.ts';

const ROLE = Buffer.from('"role"');
const CONTENT = Buffer.from('"content"');
const LANGCHAIN_EXTRAS = Buffer.from('"additional_kwargs"');
const TOOL_CALL_ID = Buffer.from('"tool_call_id"');
/** As in "{}". */
const BLANK_BYTES = 2;
/** A role this near the end of a history comes after its message's content. */
const TRAILING_BYTES = 32;
/** Of a longer text, this much of each end is read. */
const END_BYTES = 2048;
const MAX_MESSAGES = 8;
const OWN_ROLE = /^"role": ?"(?:assistant|model|ai)"/;
const ROLE_BYTES = 24;
const TOOL_ANSWER =
  /"role": ?"(?:tool|function)"|"(?:tool[-_]?(?:result|call_response|call_id)|function_?(?:response|call_output|call_result))"/i;
/** It is tried once for a run of backslashes, and not again from each of them. */
const ESCAPE = /\\(?<!\\\\)\\*(?:u([0-9a-f]{4})|[nrt])/gi;

export interface Prompt {
  text: string;
  isToolAnswer: boolean;
}

/**
 * What a history holds since the model last spoke, near enough. A history grows with every call and is
 * most of a span's bytes, so it is searched from its end and never parsed.
 */
export function promptOf(history: Buffer | undefined): Prompt | undefined {
  if (history === undefined || history.length <= BLANK_BYTES) return undefined;
  const lastRole = history.lastIndexOf(ROLE);
  const message = lastRole < 0 ? lastWithoutRole(history) : sinceOwnMessage(history, lastRole);
  const raw =
    message.length <= 2 * END_BYTES
      ? message.toString()
      : // A word that was cut in two would seem new.
        `${message.toString('utf8', 0, END_BYTES).replace(/\S{0,64}$/, '')} ${message.toString('utf8', message.length - END_BYTES).replace(/^\S{0,64}/, '')}`;
  const text = raw.replace(ESCAPE, (_, code?: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : ' ',
  );
  return { text: withoutVolatile(text, 'result'), isToolAnswer: TOOL_ANSWER.test(raw) };
}

function sinceOwnMessage(history: Buffer, lastRole: number): Buffer {
  const isRoleLast = history.length - lastRole < TRAILING_BYTES;
  let start = lastRole;
  for (let messages = 1; messages < MAX_MESSAGES && start > 0; messages++) {
    const before = history.lastIndexOf(ROLE, start - 1);
    if (before < 0) return history.subarray(isRoleLast ? 0 : start);
    if (OWN_ROLE.test(history.toString('latin1', before, before + ROLE_BYTES)))
      return history.subarray(isRoleLast ? before : start);
    start = before;
  }
  return history.subarray(start);
}

/** LangChain's messages have no role, and are followed by usage that changes with every call. */
function lastWithoutRole(history: Buffer): Buffer {
  const content = history.includes(LANGCHAIN_EXTRAS) ? history.lastIndexOf(CONTENT) : -1;
  if (content < 0) return history;
  const end = history.includes(TOOL_CALL_ID, content) ? -1 : history.indexOf(LANGCHAIN_EXTRAS, content);
  return history.subarray(content, end < 0 ? undefined : end);
}
