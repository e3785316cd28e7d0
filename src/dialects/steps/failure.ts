import { attributeKey, Flag } from '../../otlp/rows.ts';
import type { SpanCursor } from '../../otlp/span-cursor.ts';

const MESSAGE = attributeKey('exception.message');
const TYPE = attributeKey('exception.type');
export const FAILURE_KEYS = [MESSAGE, TYPE];

/**
 * LangGraph throws its handoffs and its pauses for a person, so they are traced as errors.
 * No two repeated parts of the pattern can begin with the same character, which keeps it linear.
 */
const CONTROL_FLOW =
  /(?:^|\n)[^\w\n]*(?:\w[\w.]*\.)?(?:ParentCommand|GraphInterrupt|NodeInterrupt)\b|\n(?:Command\(|\[\s*\{\s*"(?:id|value)":)/;
const OPENING_LENGTH = 4096;

export interface Failure {
  /** The first line of its message, which a stack trace may follow. */
  text: string;
  isControlFlow: boolean;
}

/** Some instrumentation records an exception and leaves the status OK. */
export function failureOf(span: SpanCursor): Failure | undefined {
  const thrown = span.eventContent(MESSAGE);
  if (thrown === undefined && !span.is(Flag.Failed)) return undefined;
  const message = (thrown || span.statusMessage).trim().slice(0, OPENING_LENGTH);
  return {
    text: message.split('\n', 1)[0] as string,
    isControlFlow: CONTROL_FLOW.test(`${span.eventContent(TYPE) ?? ''}\n${message}`),
  };
}
