// LangGraph's model of a run, which OpenInference, LangSmith and OpenLLMetry each spell in their own way.

import { UNNAMED } from '../detect/event.ts';
import { attributeKey, Flag } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { hashText, joinHashes, SECOND_SEED } from '../support/hash.ts';
import { digestOf } from './content/digest.ts';
import { guardedName } from './content/names.ts';
import { NO_PRODUCT, type Product, productOf } from './content/product.ts';
import { saysPending } from './content/tool-result.ts';
import { countFrom, type EventSink, MAX_NAME_LENGTH, nameFrom } from './dialect.ts';
import { failureOf } from './steps/failure.ts';
import { linkAt, type Place, placeInTree, scopeOf, stepAt } from './steps/place.ts';
import { emitModelCall, fill, legibilityOf, speakerOf } from './steps/speech.ts';
import { emitToolCall, type ToolCall } from './steps/tool-call.ts';

export const TOOLS_NODE = 'tools';
/** The nodes that LangGraph's prebuilt agents are made of. They are parts of an agent, not agents. */
const AGENT_PART = /^(?:agent|model|model_request|call_model|tools|generate_structured_response|\d+)$/;
/** So are hooks and middleware. They count calls and condense history, which is none of the agent's work. */
const HOOK = /^(?:pre|post)_model_hook$|\.(?:before|after)_(?:model|agent)$/;
/** What a prebuilt agent says in the model's place as it runs out of steps. The loop has not been left. */
const OUT_OF_STEPS = 'Sorry, need more steps to process this request.';
const DEFAULT_RUN_NAME = 'LangGraph';
/** JavaScript rounds start times down, which can make a node seem to end before the calls inside it. */
const NODE_DELAY_MS = 1;
/** Some 300 graphs, one inside the other. */
export const MAX_NAMESPACE_LENGTH = 2 ** 14;

/** LangGraph's metadata, which every span inside a node inherits. */
export interface Position {
  node: string;
  /** `node:task|node:task`, from the outermost graph inwards. */
  namespace: unknown;
  step: unknown;
  agentName: unknown;
}

/** Where one instrumentation puts content. */
export interface Spelling {
  /** What a node was handed, and what it returned. */
  state(span: SpanCursor): string | undefined;
  update(span: SpanCursor): string | undefined;
  answer(span: SpanCursor): Product;
  tokens(span: SpanCursor): number;
  toolCall(span: SpanCursor): ToolCall;
}

/** For instrumentation that gives each item of metadata an attribute. */
export const positionKeys = (prefix: string) => ({
  node: attributeKey(`${prefix}langgraph_node`),
  namespace: attributeKey(`${prefix}langgraph_checkpoint_ns`),
  step: attributeKey(`${prefix}langgraph_step`),
  agentName: attributeKey(`${prefix}lc_agent_name`),
  integration: attributeKey(`${prefix}ls_integration`),
});

export function positionOf(span: SpanCursor, keys: ReturnType<typeof positionKeys>): Position | undefined {
  const node = span.text(keys.node, MAX_NAME_LENGTH);
  if (node === undefined) return undefined;
  return {
    node,
    namespace: span.text(keys.namespace, MAX_NAMESPACE_LENGTH),
    step: span.text(keys.step),
    agentName: span.text(keys.agentName),
  };
}

export type GraphRole = 'model' | 'tool' | 'node' | 'plumbing';

export const isGraphRun = (integration: unknown): boolean =>
  integration === 'langgraph' || integration === 'langchain_create_agent';

export function readInGraph(
  span: SpanCursor,
  role: GraphRole,
  position: Position,
  spelling: Spelling,
  sink: EventSink,
): void {
  const { node } = position;
  if (role === 'plumbing' || node.startsWith('__')) return;
  const place = placeOf(span, position);
  if (role === 'tool') emitToolCall(span, place, spelling.toolCall(span), sink);
  else if (role === 'node')
    readNode(span, place, position, HOOK.test(node) ? undefined : updateOf(span, spelling), sink);
  else if (!HOOK.test(node)) {
    const speech = { output: spelling.answer(span), prompt: undefined, tokens: spelling.tokens(span) };
    emitModelCall(span, place, speech, sink);
  }
}

/** The span of a whole invocation. An application may make several in one trace, each with its own input. */
export function readGraphRun(span: SpanCursor, name: string, spelling: Spelling, sink: EventSink): void {
  const place = { ...placeInTree(span, undefined), agent: '' };
  sink.emit(scopeOf(span, place, 'agent', sink));
  if (span.isRoot || span.is(Flag.Failed)) sink.endRun(name === DEFAULT_RUN_NAME ? '' : guardedName(name));
  else emitUpdate(span, place, 'node', updateOf(span, spelling), sink);
}

const keyOf = (namespace: string): number =>
  namespace === '' ? 0 : joinHashes(hashText(namespace), hashText(namespace, SECOND_SEED));

export function placeOf(span: SpanCursor, { node, namespace: stated, step, agentName }: Position): Place {
  const namespace = (typeof stated === 'string' ? stated : node).slice(0, MAX_NAMESPACE_LENGTH);
  const graph = namespace.slice(0, Math.max(namespace.lastIndexOf('|'), 0));
  const nodes = namespace.split('|').map((segment) => segment.split(':', 1)[0] as string);
  const innermost = nodes.findLastIndex((name) => !AGENT_PART.test(name) && !HOOK.test(name));
  // An agent called as a tool has its own name, which is nearer than the node of its caller.
  const isCalled = nodes.slice(innermost + 1, -1).includes(TOOLS_NODE);
  const name = isCalled ? (agentName ?? nodes[innermost]) : (nodes[innermost] ?? agentName);
  return {
    agent: nameFrom(name) || (node === TOOLS_NODE ? '' : UNNAMED),
    round: hashText(graph, countFrom(step)),
    stage: hashText(nodes.slice(0, -1).join('|'), countFrom(step)),
    id: span.key,
    // A node goes by its namespace, which the calls inside it know without the spans between.
    parent: keyOf(namespace),
    lane: keyOf(graph),
    isEnclosed: true,
  };
}

function readNode(
  span: SpanCursor,
  place: Place,
  { node, step }: Position,
  update: Product | undefined,
  sink: EventSink,
): void {
  const messages = update?.messages ?? [];
  const relaysTools = messages.length > 0 && messages.every(({ role }) => role === 'tool');
  const isToolNode = node === TOOLS_NODE || (relaysTools && /tool|action/i.test(node));
  emitUpdate(span, place, isToolNode ? 'tool_node' : 'node', update, sink);
  const turn = sink.create('turn', span.endTime, isToolNode ? '' : place.agent);
  turn.turn = { sequence: span.parentId, place: countFrom(step) };
  turn.link = linkAt(span, { ...place, id: place.parent, parent: 0 }, 'agent');
  sink.emit(turn);
}

function emitUpdate(
  span: SpanCursor,
  place: Place,
  kind: 'node' | 'tool_node',
  update: Product | undefined,
  sink: EventSink,
): void {
  if (update === undefined || update.text === OUT_OF_STEPS) return;
  const { text, messages, hasFields } = update;
  if (text === '' && messages.length === 0) return;
  const event = sink.create('step', span.endTime + NODE_DELAY_MS, place.agent);
  const step = stepAt(span, place, kind);
  fill(event, step, update);
  if (hasFields || messages.length === 0 || kind === 'tool_node') {
    step.resultDigest = step.said?.figures ?? Number.NaN;
    step.said = step.asked = undefined;
    event.digest = step.ownDigest = digestOf(text);
  }
  if (span.is(Flag.Failed)) step.outcome = 'failed';
  else if (kind === 'node' && messages.length === 0 && saysPending(text ?? '')) step.outcome = 'pending';
  event.label = place.agent === UNNAMED && kind === 'node' ? speakerOf(update) : '';
  sink.tally(legibilityOf(update));
  sink.emit(event);
}

/** Undefined if it has nothing to say, and NO_PRODUCT if what it said is not known. */
function updateOf(span: SpanCursor, spelling: Spelling): Product | undefined {
  const failure = failureOf(span);
  if (failure?.isControlFlow) return undefined;
  const update = spelling.update(span);
  if (update !== undefined) return productOf(update, 'result', () => spelling.state(span));
  if (failure !== undefined) return productOf(failure.text, 'result');
  return span.is(Flag.Trimmed) ? NO_PRODUCT : undefined;
}
