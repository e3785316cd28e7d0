import { attributeKey, Flag } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { parseJson } from './content/json.ts';
import { guardedName } from './content/names.ts';
import { productOf } from './content/product.ts';
import { isObject, type JsonObject } from './content/shapes.ts';
import { countFrom, type Dialect, type EventSink, nameFrom } from './dialect.ts';
import { GEN_AI } from './gen-ai-keys.ts';
import { type Place, placeInTree } from './steps/place.ts';
import { emitModelCall } from './steps/speech.ts';
import { toolEventOf } from './steps/tool-call.ts';

const CONTEXT = attributeKey('message_context');
const MESSAGE_TYPE = attributeKey('messaging.message.type');
const MESSAGE = attributeKey('message');
const DESTINATION = attributeKey('messaging.destination');
const AGENT_ID = attributeKey('gen_ai.agent.id');
const SYSTEM = attributeKey('gen_ai.system');

/** Each message is delivered to every member, and exactly once to the team's output. */
const TEAM = /output_topic_([0-9a-f-]{36})|_([0-9a-f-]{36})\/\2$/;
const OUTPUT_TOPIC = '"output_topic_';
/** These repeat what a tool has returned, or are a part of what follows whole. */
const ECHO = /^(?:ToolCallSummaryMessage|HandoffMessage)$|ChunkEvent$/;
const MAX_RESULTS = 32;

/** A team of AutoGen's AgentChat. Its run is many traces, and its content is in the messages between members. */
export const autoGen: Dialect = {
  name: 'autogen',
  markers: [CONTEXT, MESSAGE_TYPE],
  keys: [MESSAGE, DESTINATION, AGENT_ID, SYSTEM],

  workflowOf(span) {
    const address = span.wholeText(CONTEXT) ?? span.text(AGENT_ID) ?? span.text(DESTINATION);
    const match = address === undefined ? null : TEAM.exec(address);
    return match ? nameFrom(match[1] ?? match[2]) : undefined;
  },

  read(span, sink) {
    if (span.text(MESSAGE_TYPE) === 'GroupChatTermination' && !span.is(Flag.OwnTrace))
      sink.emit(sink.create('end', span.endTime, ''));
    else if (span.wholeText(CONTEXT)?.includes(OUTPUT_TOPIC)) readMessage(span, sink);
    // A team's messages tell of each tool call again, with its content.
    else if (span.has(GEN_AI.tool)) return !span.is(Flag.OwnTrace) && span.text(SYSTEM) === 'autogen';
    return span.has(CONTEXT) || span.has(MESSAGE_TYPE);
  },
};

function readMessage(span: SpanCursor, sink: EventSink): void {
  const envelope = parseJson(span.wholeText(MESSAGE) ?? 'null');
  const message = isObject(envelope) ? envelope.message : undefined;
  if (!isObject(message) || typeof message.type !== 'string' || ECHO.test(message.type)) return;
  const place = { ...placeInTree(span, nameFrom(message.source)), parent: 0, lane: 0 };
  const { type, content, models_usage: usage } = message;
  if (type === 'ToolCallExecutionEvent') readResults(span, place, content, sink);
  else if (type === 'ToolCallRequestEvent' || type === 'ThoughtEvent' || !type.endsWith('Event')) {
    const answer = type === 'ToolCallRequestEvent' ? { tool_calls: content } : { content };
    const output = productOf({ role: 'assistant', ...answer }, 'result');
    const tokens = isObject(usage) ? countFrom(usage.prompt_tokens) + countFrom(usage.completion_tokens) : 0;
    emitModelCall(span, place, { output, prompt: undefined, tokens }, sink);
  }
}

function readResults(span: SpanCursor, place: Place, content: unknown, sink: EventSink): void {
  const results: JsonObject[] = Array.isArray(content) ? content.filter(isObject) : [];
  for (const [at, { name, call_id: id, content: result, is_error }] of results
    .slice(0, MAX_RESULTS)
    .entries()) {
    const call = {
      name: guardedName(name),
      id,
      input: undefined,
      result,
      hasFailed: is_error === true,
      isAskedElsewhere: true,
    };
    const event = toolEventOf(span, place, call, sink);
    if (event) sink.emit(Object.assign(event, { sequence: at }));
  }
}
