import { attributeKey, Flag } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { parseJson } from './content/json.ts';
import { guardedName } from './content/names.ts';
import { NO_PRODUCT, type Product, productOf } from './content/product.ts';
import { promptOf } from './content/prompt.ts';
import { isObject, type JsonObject } from './content/shapes.ts';
import { type Dialect, type EventSink, MAX_NAME_LENGTH } from './dialect.ts';
import { isGraphRun, readGraphRun, readInGraph, type Spelling, TOOLS_NODE } from './langgraph.ts';
import { placeInTree, scopeOf } from './steps/place.ts';
import { emitAgentRun, emitModelCall } from './steps/speech.ts';
import { emitToolCall } from './steps/tool-call.ts';

const KIND = attributeKey('openinference.span.kind');
const METADATA = attributeKey('metadata');
const INPUT = attributeKey('input.value');
const OUTPUT = attributeKey('output.value');
const TOOL_NAME = attributeKey('tool.name');
const AGENT_NAME = attributeKey('agent.name');
const NODE_ID = attributeKey('graph.node.id');
const TOKENS = attributeKey('llm.token_count.total');

/** An answer is also written field by field. It may take two messages: one for its text and one for a call. */
const FLATTENED = [0, 1].map((message) => {
  const key = (field: string) => attributeKey(`llm.output_messages.${message}.message.${field}`);
  return {
    content: key('content'),
    text: key('contents.0.message_content.text'),
    tool: key('tool_calls.0.tool_call.function.name'),
    input: key('tool_calls.0.tool_call.function.arguments'),
    secondTool: key('tool_calls.1.tool_call.function.name'),
  };
});
/** The OpenAI Agents SDK's span around one run. If the run throws, no root follows it. */
const RUN_NAME = 'Agent workflow';
/** Its span around one lap of an agent's loop. */
const LAP_NAME = 'turn';

const spelling: Spelling = {
  state: (span) => span.wholeText(INPUT),
  update: (span) => span.wholeText(OUTPUT),
  answer: (span) =>
    span.has(OUTPUT) ? productOf(span.wholeText(OUTPUT) ?? '', 'result') : flattenedAnswer(span),
  tokens: (span) => span.number(TOKENS),
  toolCall: (span) => ({
    name: span.text(TOOL_NAME, MAX_NAME_LENGTH) ?? guardedName(span.name),
    id: undefined,
    // A tool that takes no arguments may have no input.
    input: span.content(INPUT) ?? (span.is(Flag.Trimmed) || !span.has(OUTPUT) ? undefined : ''),
    result: span.content(OUTPUT),
  }),
};

/** Arize's conventions, in which LangGraph, the OpenAI Agents SDK, CrewAI and many more are traced. */
export const openInference: Dialect = {
  name: 'openinference',
  markers: [KIND],
  keys: [
    METADATA,
    INPUT,
    OUTPUT,
    TOOL_NAME,
    AGENT_NAME,
    NODE_ID,
    TOKENS,
    ...FLATTENED.flatMap(Object.values),
  ],

  read(span, sink) {
    const kind = span.text(KIND);
    if (kind === undefined) return false;
    const metadata = parseJson(span.wholeText(METADATA) ?? 'null');
    return (isObject(metadata) && readGraph(span, kind, metadata, sink)) || readTree(span, kind, sink);
  },
};

function readGraph(span: SpanCursor, kind: string, metadata: JsonObject, sink: EventSink): boolean {
  const { langgraph_node: node, langgraph_checkpoint_ns: namespace, langgraph_step: step } = metadata;
  if (typeof node !== 'string') {
    if (isGraphRun(metadata.ls_integration)) readGraphRun(span, span.name, spelling, sink);
    return isGraphRun(metadata.ls_integration);
  }
  const isNode = span.name === node;
  // Python gives the kind AGENT to anything with "agent" in its name, tools included.
  const isTool = kind === 'TOOL' || (kind === 'AGENT' && node === TOOLS_NODE && !isNode);
  const role = isTool ? 'tool' : kind === 'LLM' ? 'model' : isNode ? 'node' : 'plumbing';
  readInGraph(span, role, { node, namespace, step, agentName: metadata.lc_agent_name }, spelling, sink);
  return true;
}

function readTree(span: SpanCursor, kind: string, sink: EventSink): boolean {
  const agent = span.text(AGENT_NAME, MAX_NAME_LENGTH) ?? span.text(NODE_ID, MAX_NAME_LENGTH);
  if (kind === 'TOOL') emitToolCall(span, placeInTree(span, agent), spelling.toolCall(span), sink);
  else if (kind === 'LLM') {
    const speech = {
      output: spelling.answer(span),
      prompt: promptOf(span.contentBytes(INPUT)),
      tokens: spelling.tokens(span),
    };
    emitModelCall(span, placeInTree(span, agent), speech, sink);
  } else if (kind === 'AGENT' && agent !== undefined) {
    const output = productOf(span.wholeText(OUTPUT), 'result');
    const speech = { output, prompt: promptOf(span.contentBytes(INPUT)), tokens: 0 };
    emitAgentRun(span, placeInTree(span, agent), speech, sink);
  } else if (kind === 'CHAIN' && span.name === LAP_NAME && !span.has(INPUT)) {
    sink.emit(scopeOf(span, placeInTree(span, undefined, true), 'part', sink));
  } else {
    if (span.is(Flag.Failed) && span.name === RUN_NAME) sink.endRun('');
    return false;
  }
  return true;
}

/** For when the SDK's limit on attributes has taken `output.value`. */
function flattenedAnswer(span: SpanCursor): Product {
  if (FLATTENED.some(({ secondTool }) => span.has(secondTool))) return NO_PRODUCT;
  const messages = FLATTENED.flatMap(({ content, text, tool, input }) => {
    const [said, name] = [span.wholeText(content) ?? span.wholeText(text), span.text(tool)];
    const calls = name === undefined ? [] : [{ name, arguments: span.wholeText(input) }];
    return said === undefined && name === undefined
      ? []
      : [{ role: 'assistant', content: said, tool_calls: calls }];
  });
  return messages.length === 0 ? NO_PRODUCT : productOf(messages, 'result');
}
