import { type Step, UNNAMED } from '../detect/event.ts';
import { attributeKey, Flag } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { hashText } from '../support/hash.ts';
import { digestOf } from './content/digest.ts';
import { isObject, type JsonObject } from './content/langchain.ts';
import { type Product, parseJson, productOf } from './content/product.ts';
import { saysError, saysPending } from './content/tool-result.ts';
import { withoutVolatile } from './content/volatile.ts';
import { type Dialect, type EventSink, MAX_NAME_LENGTH } from './dialect.ts';

const KIND = attributeKey('openinference.span.kind');
const METADATA = attributeKey('metadata');
const INPUT = attributeKey('input.value');
const OUTPUT = attributeKey('output.value');
const TOOL_NAME = attributeKey('tool.name');

const TOOLS_NODE = 'tools';
/** The nodes that LangGraph's prebuilt agents are made of. They are parts of an agent, not agents. */
const AGENT_PART = /^(?:agent|model|model_request|call_model|tools|generate_structured_response|\d+)$/;
/** So are hooks and middleware. They count calls and condense history, which is none of the agent's work. */
const HOOK = /^(?:pre|post)_model_hook$|\.(?:before|after)_(?:model|agent)$/;
/** What a prebuilt agent says in the model's place as it runs out of steps. The loop has not been left. */
const OUT_OF_STEPS = 'Sorry, need more steps to process this request.';
/** Handoffs and pauses for a person are thrown, and so marked as errors. */
const CONTROL_FLOW =
  /^\W*(?:ParentCommand|GraphInterrupt|NodeInterrupt)\b|\n(?:ParentCommand|GraphInterrupt)\b/;
const DEFAULT_RUN_NAME = 'LangGraph';
/** JavaScript rounds start times down, which can make a node seem to end before the calls inside it. */
const NODE_DELAY_MS = 1;
const NOTHING: Product = { text: '', messages: [] };

interface Place {
  agent: string;
  round: number;
  stage: number;
}

/** LangGraph, in JavaScript or Python, as OpenInference's LangChain instrumentation traces it. */
export const langGraphOpenInference: Dialect = {
  markers: [KIND],
  keys: [METADATA, INPUT, OUTPUT, TOOL_NAME],

  read(span, sink) {
    const kind = span.text(KIND);
    const metadata = kind === undefined ? undefined : parseJson(span.text(METADATA) ?? 'null');
    if (!isObject(metadata)) return false;
    const node = metadata.langgraph_node;
    if (typeof node !== 'string') return readRun(span, metadata, sink);
    if (node.startsWith('__')) return true;

    const place = placeOf(node, metadata);
    // Python gives the kind AGENT to anything with "agent" in its name, tools included.
    const isTool = kind === 'TOOL' || (kind === 'AGENT' && node === TOOLS_NODE && span.name !== node);
    const product = (): Product => (HOOK.test(node) ? NOTHING : outputOf(span));
    if (isTool) readTool(span, place, sink);
    else if (kind === 'LLM') emitStep(span, 'model', place, product(), sink);
    else if (span.name === node) readNode(span, place, product(), Number(metadata.langgraph_step), sink);
    return true;
  },
};

const nameFrom = (value: unknown): string =>
  // Copied, since a slice would keep the whole of the span's text alive.
  typeof value === 'string' ? Buffer.from(value.slice(0, MAX_NAME_LENGTH)).toString() : '';

/** A namespace is `node:task|node:task`, from the outermost graph inwards. */
function placeOf(node: string, metadata: JsonObject): Place {
  const { langgraph_checkpoint_ns: stated, langgraph_step: step } = metadata;
  const namespace = typeof stated === 'string' ? stated : node;
  const nodes = namespace.split('|').map((segment) => segment.split(':', 1)[0] as string);
  const innermost = nodes.findLastIndex((name) => !AGENT_PART.test(name) && !HOOK.test(name));
  // An agent called as a tool has its own name, which is nearer than the node of its caller.
  const isCalled = nodes.slice(innermost + 1, -1).includes(TOOLS_NODE);
  const name = isCalled
    ? (metadata.lc_agent_name ?? nodes[innermost])
    : (nodes[innermost] ?? metadata.lc_agent_name);
  return {
    agent: nameFrom(name) || (node === TOOLS_NODE ? '' : UNNAMED),
    round: hashText(namespace.slice(0, namespace.lastIndexOf('|') + 1), Number(step) | 0),
    stage: hashText(nodes.slice(0, -1).join('|'), Number(step) | 0),
  };
}

/** The span of a whole invocation. An application may make several in one trace, each with its own input. */
function readRun(span: SpanCursor, metadata: JsonObject, sink: EventSink): boolean {
  if (metadata.ls_integration !== 'langgraph' && metadata.ls_integration !== 'langchain_create_agent')
    return false;
  if (span.isRoot || span.is(Flag.Failed)) sink.endRun(span.name === DEFAULT_RUN_NAME ? '' : span.name);
  else emitStep(span, 'node', { agent: '', round: Number.NaN, stage: Number.NaN }, outputOf(span), sink);
  return true;
}

function readNode(
  span: SpanCursor,
  place: Place,
  output: Product,
  stepNumber: number,
  sink: EventSink,
): void {
  const relaysTools = output.messages.length > 0 && output.messages.every(({ role }) => role === 'tool');
  const isToolNode = span.name === TOOLS_NODE || (relaysTools && /tool|action/i.test(span.name));
  emitStep(span, isToolNode ? 'tool_node' : 'node', place, output, sink);
  if (!Number.isSafeInteger(stepNumber)) return;
  const turn = sink.create('turn', span.endTime, isToolNode ? '' : place.agent);
  turn.turn = { sequence: span.parentId, place: stepNumber };
  sink.emit(turn);
}

function readTool(span: SpanCursor, place: Place, sink: EventSink): void {
  const tool = span.text(TOOL_NAME, MAX_NAME_LENGTH) ?? span.name;
  const output = outputOf(span);
  const result = output.text;
  const input = productOf(span.text(INPUT) ?? '', 'arguments').text;
  const isKnown = result !== undefined && input !== undefined && (result !== '' || span.has(OUTPUT));
  const event = sink.create('step', span.endTime, place.agent);
  event.label = tool;
  event.digest = digestOf(isKnown ? `${tool}\n${input}\n${result}` : undefined);
  event.step = {
    ...stepOf(span, 'tool', place),
    failed: span.is(Flag.Failed) || output.messages.some(({ failed }) => failed) || saysError(result ?? ''),
    pending: saysPending(result ?? ''),
  };
  if (isKnown || !CONTROL_FLOW.test(span.statusMessage)) sink.emit(event);
}

function emitStep(
  span: SpanCursor,
  kind: Step['kind'],
  place: Place,
  output: Product,
  sink: EventSink,
): void {
  if (output.text === '' || output.text === OUT_OF_STEPS) return;
  const event = sink.create('step', span.endTime + (kind === 'model' ? 0 : NODE_DELAY_MS), place.agent);
  event.digest = digestOf(output.text);
  event.step = stepOf(span, kind, place);
  event.step.pending = kind === 'node' && output.messages.length === 0 && saysPending(output.text ?? '');
  if (place.agent === UNNAMED && kind === 'node') event.label = nameFrom(output.messages.at(-1)?.name);
  sink.emit(event);
}

function stepOf(span: SpanCursor, kind: Step['kind'], { round, stage }: Place): Step {
  return { kind, start: span.startTime, round, stage, failed: span.is(Flag.Failed), pending: false };
}

function outputOf(span: SpanCursor): Product {
  const output = span.text(OUTPUT);
  if (output !== undefined) return productOf(output, 'result', () => span.text(INPUT));
  const error = span.is(Flag.Failed) ? span.statusMessage : '';
  if (CONTROL_FLOW.test(error)) return NOTHING;
  // The first line only: a stack trace follows.
  return { text: withoutVolatile(error.trim().split('\n', 1)[0] as string, 'result'), messages: [] };
}
