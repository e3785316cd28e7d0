// The attributes of OpenTelemetry's GenAI conventions, on which several dialects build.
import { attributeKey } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';

export const GEN_AI = {
  operation: attributeKey('gen_ai.operation.name'),
  agent: attributeKey('gen_ai.agent.name'),
  input: attributeKey('gen_ai.input.messages'),
  output: attributeKey('gen_ai.output.messages'),
  tool: attributeKey('gen_ai.tool.name'),
  callId: attributeKey('gen_ai.tool.call.id'),
  arguments: attributeKey('gen_ai.tool.call.arguments'),
  result: attributeKey('gen_ai.tool.call.result'),
  inputTokens: attributeKey('gen_ai.usage.input_tokens'),
  outputTokens: attributeKey('gen_ai.usage.output_tokens'),
};

export const tokensOf = (span: SpanCursor): number =>
  span.number(GEN_AI.inputTokens) + span.number(GEN_AI.outputTokens);
