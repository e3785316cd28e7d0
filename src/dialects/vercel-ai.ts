import { attributeKey, Flag } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { parseJson } from './content/json.ts';
import { guardedName } from './content/names.ts';
import { NO_PRODUCT, type Product, productOf } from './content/product.ts';
import { promptOf } from './content/prompt.ts';
import { type Dialect, MAX_NAME_LENGTH } from './dialect.ts';
import { tokensOf } from './gen-ai-keys.ts';
import { placeInTree } from './steps/place.ts';
import { emitAgentRun, emitModelCall } from './steps/speech.ts';
import { emitToolCall } from './steps/tool-call.ts';

const OPERATION = attributeKey('ai.operationId');
const AI = {
  agent: attributeKey('ai.telemetry.functionId'),
  history: attributeKey('ai.prompt.messages'),
  text: attributeKey('ai.response.text'),
  object: attributeKey('ai.response.object'),
  calls: attributeKey('ai.response.toolCalls'),
  tool: attributeKey('ai.toolCall.name'),
  callId: attributeKey('ai.toolCall.id'),
  arguments: attributeKey('ai.toolCall.args'),
  result: attributeKey('ai.toolCall.result'),
};
const RUN = /^ai\.(?:generate|stream)(?:Text|Object)$/;
const MODEL_CALL = /\.do(?:Generate|Stream)$/;

/** Vercel's AI SDK up to version 6. From version 7 it follows the GenAI conventions. */
export const vercelAi: Dialect = {
  name: 'vercel_ai',
  markers: [OPERATION],
  keys: Object.values(AI),

  read(span, sink) {
    const operation = span.text(OPERATION);
    if (operation === undefined) return false;
    const place = placeInTree(span, span.text(AI.agent, MAX_NAME_LENGTH), true);
    if (MODEL_CALL.test(operation)) {
      const prompt = promptOf(span.contentBytes(AI.history));
      emitModelCall(span, place, { output: answerOf(span), prompt, tokens: tokensOf(span) }, sink);
    } else if (operation === 'ai.toolCall') {
      const name = span.text(AI.tool, MAX_NAME_LENGTH) ?? guardedName(span.name);
      const [input, result] = [span.content(AI.arguments), span.content(AI.result)];
      emitToolCall(span, place, { name, id: span.wholeText(AI.callId), input, result }, sink);
    } else if (RUN.test(operation)) emitAgentRun(span, place, undefined, sink);
    else return false;
    return true;
  },
};

function answerOf(span: SpanCursor): Product {
  const content = span.content(AI.text) ?? span.content(AI.object);
  const calls = span.wholeText(AI.calls);
  if (span.is(Flag.Failed) || (content === undefined && calls === undefined)) return NO_PRODUCT;
  const toolCalls = parseJson(calls ?? '[]');
  if (toolCalls === undefined) return { ...NO_PRODUCT, isCut: true };
  return productOf({ role: 'assistant', content: content ?? '', toolCalls }, 'result');
}
