import { attributeKey } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { parseJson } from './content/json.ts';
import { guardedName } from './content/names.ts';
import { productOf, REDACTION } from './content/product.ts';
import { promptOf } from './content/prompt.ts';
import { isObject } from './content/shapes.ts';
import { type Dialect, type EventSink, MAX_NAME_LENGTH } from './dialect.ts';
import { GEN_AI, tokensOf } from './gen-ai-keys.ts';
import {
  isGraphRun,
  positionKeys,
  positionOf,
  readGraphRun,
  readInGraph,
  type Spelling,
} from './langgraph.ts';
import { placeInTree } from './steps/place.ts';
import { emitAgentRun, emitModelCall } from './steps/speech.ts';
import { emitToolCall } from './steps/tool-call.ts';

const KIND = attributeKey('langsmith.span.kind');
/** These two hold any run's input and output, not only a model's. */
const INPUT = attributeKey('gen_ai.prompt');
const OUTPUT = attributeKey('gen_ai.completion');
const GRAPH = positionKeys('langsmith.metadata.');
/** What stands for content that is switched off. */
const BLANK = '{}';
/** LangChain's own chains, which are no agents. */
const PLUMBING = /^Runnable|(?:Template|Parser)$/;

/** A node that returns nothing has a blank output too, but not a blank input. */
function outputOf(span: SpanCursor): string | undefined {
  const output = span.content(OUTPUT);
  if (output !== BLANK) return output;
  return span.content(INPUT) === BLANK ? REDACTION : undefined;
}

const spelling: Spelling = {
  state: (span) => span.content(INPUT),
  update: outputOf,
  answer: (span) => productOf(outputOf(span), 'result'),
  tokens: tokensOf,
  toolCall(span) {
    const input = span.content(INPUT);
    const fields = parseJson(input ?? 'null');
    return {
      name: span.text(GEN_AI.tool, MAX_NAME_LENGTH) ?? guardedName(span.name),
      id: span.wholeText(GEN_AI.callId),
      input:
        isObject(fields) && typeof fields.input === 'string' && Object.keys(fields).length === 1
          ? fields.input
          : input,
      result: span.content(OUTPUT) === BLANK ? undefined : span.content(OUTPUT),
    };
  },
};

/** LangSmith's OpenTelemetry mode: LangGraph, and functions wrapped in `traceable`. */
export const langSmith: Dialect = {
  name: 'langsmith',
  markers: [KIND],
  keys: [INPUT, OUTPUT, ...Object.values(GRAPH)],

  read(span, sink) {
    const kind = span.text(KIND)?.toLowerCase();
    if (kind === undefined) return false;
    const position = positionOf(span, GRAPH);
    if (position) {
      const role =
        kind === 'tool'
          ? 'tool'
          : kind === 'llm'
            ? 'model'
            : span.name === position.node
              ? 'node'
              : 'plumbing';
      readInGraph(span, role, position, spelling, sink);
    } else if (isGraphRun(span.text(GRAPH.integration))) readGraphRun(span, span.name, spelling, sink);
    else return readTraceable(span, kind, sink);
    return true;
  },
};

function readTraceable(span: SpanCursor, kind: string, sink: EventSink): boolean {
  if (kind === 'tool') emitToolCall(span, placeInTree(span, undefined), spelling.toolCall(span), sink);
  else if (kind === 'llm') {
    const speech = {
      output: spelling.answer(span),
      prompt: promptOf(span.contentBytes(INPUT)),
      tokens: tokensOf(span),
    };
    emitModelCall(span, placeInTree(span, undefined), speech, sink);
    // Any function may be a chain, so only the calls inside one are taken for an agent's work.
  } else if (kind === 'chain' && !PLUMBING.test(span.name))
    emitAgentRun(span, placeInTree(span, guardedName(span.name)), undefined, sink);
  else return false;
  return true;
}
