import { attributeKey } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { guardedName } from './content/names.ts';
import { type Product, productOf } from './content/product.ts';
import { promptOf } from './content/prompt.ts';
import { type Dialect, MAX_NAME_LENGTH } from './dialect.ts';
import { GEN_AI, tokensOf } from './gen-ai-keys.ts';
import { placeInTree, scopeOf } from './steps/place.ts';
import { emitAgentRun, emitModelCall, type Speech } from './steps/speech.ts';
import { emitToolCall, type ToolCall } from './steps/tool-call.ts';

/** Earlier versions of the conventions put content in span events. */
const EVENT = { content: attributeKey('content'), message: attributeKey('message') };
/** Google's ADK has attributes of its own for content. */
const ADK = {
  event: attributeKey('gcp.vertex.agent.event_id'),
  request: attributeKey('gcp.vertex.agent.llm_request'),
  response: attributeKey('gcp.vertex.agent.llm_response'),
  arguments: attributeKey('gcp.vertex.agent.tool_call_args'),
  result: attributeKey('gcp.vertex.agent.tool_response'),
};
/** So has Pydantic AI, in version 2 of its format. */
const PYDANTIC = {
  run: attributeKey('gen_ai.agent.call.id'),
  arguments: attributeKey('tool_arguments'),
  result: attributeKey('tool_response'),
};

const MODEL_OPERATIONS = new Set(['chat', 'generate_content', 'text_completion']);
/** One lap of an agent's loop, in the AI SDK and in Strands. */
const AGENT_LAPS = new Set(['agent_step', 'execute_event_loop_cycle']);
/** ADK sums up parallel calls in one more span. */
const MERGED_CALLS = /^\(merged/;
const BLANK = '{}';

/** OpenTelemetry's own conventions. Strands, Google ADK, Pydantic AI, Agent Framework and AI SDK 7 follow them. */
export const genAi: Dialect = {
  name: 'gen_ai',
  markers: [GEN_AI.operation, GEN_AI.agent, GEN_AI.tool, GEN_AI.output, ADK.response],
  keys: [GEN_AI, EVENT, ADK, PYDANTIC].flatMap(Object.values),

  read(span, sink) {
    const agent = span.text(GEN_AI.agent, MAX_NAME_LENGTH);
    const operation = span.text(GEN_AI.operation) ?? impliedOperation(span);
    const place = placeInTree(
      span,
      agent,
      span.has(ADK.event) || span.has(PYDANTIC.run) || AGENT_LAPS.has(operation),
    );
    if (MODEL_OPERATIONS.has(operation)) emitModelCall(span, place, speechOf(span), sink);
    else if (operation === 'invoke_agent') emitAgentRun(span, place, speechOf(span), sink);
    else if (AGENT_LAPS.has(operation)) sink.emit(scopeOf(span, place, 'part', sink));
    else if (operation !== 'execute_tool' || MERGED_CALLS.test(span.text(GEN_AI.tool) ?? '')) return false;
    else emitToolCall(span, place, toolCallOf(span), sink);
    return true;
  },
};

/** In-house spans, whose attributes are mapped to ours, seldom name an operation. */
function impliedOperation(span: SpanCursor): string {
  if (span.has(GEN_AI.tool)) return 'execute_tool';
  if (span.has(ADK.response)) return 'chat';
  if (span.has(GEN_AI.agent)) return 'invoke_agent';
  return span.has(GEN_AI.output) ? 'chat' : '';
}

const unlessBlank = (content: string | undefined): string | undefined =>
  content === BLANK ? undefined : content;

export function answerOf(span: SpanCursor): Product {
  const answer =
    span.content(GEN_AI.output) ??
    span.eventContent(GEN_AI.output) ??
    span.eventContent(EVENT.message, 'gen_ai.choice') ??
    unlessBlank(span.content(ADK.response));
  return productOf(answer, 'result');
}

function speechOf(span: SpanCursor): Speech {
  const history =
    span.contentBytes(GEN_AI.input) ?? span.contentBytes(ADK.request) ?? span.contentBytes(EVENT.content);
  return { output: answerOf(span), prompt: promptOf(history), tokens: tokensOf(span) };
}

export function toolCallOf(span: SpanCursor): ToolCall {
  return {
    name: span.text(GEN_AI.tool, MAX_NAME_LENGTH) ?? guardedName(span.name.replace(/^execute_tool /, '')),
    id: span.wholeText(GEN_AI.callId),
    input:
      span.content(GEN_AI.arguments) ??
      span.content(ADK.arguments) ??
      span.content(PYDANTIC.arguments) ??
      span.eventContent(EVENT.content, 'gen_ai.tool.message') ??
      productOf(span.eventContent(GEN_AI.input), 'result').calls[0]?.input,
    result:
      span.content(GEN_AI.result) ??
      span.content(ADK.result) ??
      span.content(PYDANTIC.result) ??
      span.eventContent(EVENT.message, 'gen_ai.choice') ??
      span.eventContent(GEN_AI.output),
  };
}
