import { attributeKey, Flag } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { parseJson } from './content/json.ts';
import { guardedName } from './content/names.ts';
import { productOf, REDACTION } from './content/product.ts';
import { isObject } from './content/shapes.ts';
import { wordingOf } from './content/wording.ts';
import { type Dialect, type EventSink, MAX_NAME_LENGTH } from './dialect.ts';
import { answerOf, toolCallOf } from './gen-ai.ts';
import { GEN_AI, tokensOf } from './gen-ai-keys.ts';
import {
  isGraphRun,
  positionKeys,
  positionOf,
  readGraphRun,
  readInGraph,
  type Spelling,
} from './langgraph.ts';
import { placeInTree, scopeOf } from './steps/place.ts';
import { digestOfSpeech, emitAgentRun, promptEventOf, speakerOf } from './steps/speech.ts';
import { emitToolCall, type ToolCall } from './steps/tool-call.ts';

const KIND = attributeKey('traceloop.span.kind');
const NAME = attributeKey('traceloop.entity.name');
const INPUT = attributeKey('traceloop.entity.input');
const OUTPUT = attributeKey('traceloop.entity.output');
const GRAPH = positionKeys('traceloop.association.properties.');
/** JavaScript names every graph node, and much else, by its class. */
const JS_NODE = 'workflow RunnableSequence';

const spelling: Spelling = {
  state: (span) => span.content(INPUT),
  update: (span) => span.content(OUTPUT) ?? (span.has(INPUT) || span.is(Flag.Failed) ? undefined : REDACTION),
  answer: answerOf,
  tokens: tokensOf,
  toolCall(span): ToolCall {
    const stated = toolCallOf(span);
    const input = stated.input ?? span.content(INPUT);
    const result = stated.result ?? span.content(OUTPUT);
    // JavaScript names a tool by its class, and only its result has the real name.
    const name = span.has(GEN_AI.tool)
      ? stated.name
      : toolNamedIn(result) || span.text(NAME, MAX_NAME_LENGTH);
    return { name: name ?? stated.name, id: stated.id, input: argumentsIn(input), result };
  },
};

/** Traceloop's instrumentation: LangChain and LangGraph in both languages, and its own decorators. */
export const openLlmetry: Dialect = {
  name: 'openllmetry',
  markers: [KIND],
  keys: [NAME, INPUT, OUTPUT, ...Object.values(GRAPH)],

  read(span, sink) {
    const kind = span.text(KIND);
    const position = positionOf(span, GRAPH);
    if (kind === undefined && position === undefined) return false;
    const operation = span.text(GEN_AI.operation);
    const isTool = operation === 'execute_tool' || kind === 'tool';
    const name = span.text(NAME, MAX_NAME_LENGTH);
    if (position) {
      const isModel = operation === 'chat' || operation === 'text_completion';
      const isNode = name === position.node && operation !== 'invoke_agent';
      readInGraph(
        span,
        isTool ? 'tool' : isModel ? 'model' : isNode ? 'node' : 'plumbing',
        position,
        spelling,
        sink,
      );
    } else if (isTool) emitToolCall(span, placeInTree(span, undefined), spelling.toolCall(span), sink);
    else if (isGraphRun(span.text(GRAPH.integration))) readGraphRun(span, name ?? '', spelling, sink);
    else if (span.name === JS_NODE) readUnnamedNode(span, sink);
    else if (kind === 'agent' && operation === undefined)
      emitAgentRun(span, placeInTree(span, name), undefined, sink);
    else return false;
    return true;
  },
};

/** A result that is not wrapped in a tool's message may be a person's message, with the person's name. */
function toolNamedIn(result: unknown): string {
  const { lastMessage } = productOf(result, 'result');
  return lastMessage?.role === 'tool' ? guardedName(lastMessage.name) : '';
}

/** The envelope also holds the step, the namespace and the call's id, which change on every lap. */
function argumentsIn(envelope: unknown): unknown {
  const fields = typeof envelope === 'string' ? parseJson(envelope) : envelope;
  if (!isObject(fields)) return envelope;
  return 'input_str' in fields ? (fields.inputs ?? fields.input_str) : envelope;
}

/**
 * One node cannot be told from another, so none is taken to repeat itself. Its update still shows
 * progress, and its last message may say whose the model call beside it was.
 */
function readUnnamedNode(span: SpanCursor, sink: EventSink): void {
  const place = { ...placeInTree(span, undefined), id: 0 };
  const update = productOf(span.content(OUTPUT), 'result', () => span.content(INPUT));
  if (update.hasFields && update.text !== undefined) {
    const event = promptEventOf(span, place, { text: update.said, isToolAnswer: false }, sink);
    event.time = span.endTime;
    sink.emit(event);
  }
  const agent = speakerOf(update);
  if (agent === '') return;
  const said = productOf(update.lastMessage?.content, 'result');
  const event = scopeOf(span, { ...place, agent }, 'agent', sink);
  event.digest = digestOfSpeech(said, wordingOf(said.said));
  event.label = guardedName(update.calls.at(-1)?.name);
  sink.emit(event);
}
