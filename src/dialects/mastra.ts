import { attributeKey } from '../otlp/rows.ts';
import { parseJson } from './content/json.ts';
import { NO_PRODUCT, productOf } from './content/product.ts';
import { promptOf } from './content/prompt.ts';
import { isObject } from './content/shapes.ts';
import { type Dialect, MAX_NAME_LENGTH } from './dialect.ts';
import { GEN_AI, tokensOf } from './gen-ai-keys.ts';
import { placeInTree, scopeOf } from './steps/place.ts';
import { emitContent, emitModelCall, emitRequests } from './steps/speech.ts';

const TYPE = attributeKey('mastra.span.type');
const STEP_OUTPUT = attributeKey('mastra.model_step.output');
const CHUNK_OUTPUT = attributeKey('mastra.model_chunk.output');

/** A step has one model call, which goes by the step's id so that its siblings can find it. */
const callOf = (step: number): number => -step;

/**
 * Mastra follows the GenAI conventions but for a model's answer. That is on the step around the call,
 * and while a tool is still running, only on the chunk that asked for it.
 */
export const mastra: Dialect = {
  name: 'mastra',
  markers: [TYPE],
  keys: [STEP_OUTPUT, CHUNK_OUTPUT],

  read(span, sink) {
    const type = span.text(TYPE);
    if (type === undefined) return false;
    const place = placeInTree(span, span.text(GEN_AI.agent, MAX_NAME_LENGTH), true);
    if (type === 'model_inference') {
      const speech = {
        output: NO_PRODUCT,
        prompt: promptOf(span.contentBytes(GEN_AI.input)),
        tokens: tokensOf(span),
      };
      emitModelCall(span, { ...place, id: callOf(place.parent) }, speech, sink);
    } else if (type === 'model_step') {
      const output = parseJson(span.wholeText(STEP_OUTPUT) ?? 'null');
      const answer = isObject(output)
        ? { role: 'assistant', content: output.text, toolCalls: output.toolCalls }
        : undefined;
      emitContent(span, { ...place, id: 0, parent: callOf(place.id) }, productOf(answer, 'result'), sink);
      sink.emit(scopeOf(span, place, 'part', sink));
    } else if (type === 'model_chunk') {
      const chunk = productOf(span.wholeText(CHUNK_OUTPUT), 'result');
      const inCall = { ...place, id: 0, parent: callOf(place.parent) };
      if (chunk.calls.length > 0) emitContent(span, inCall, chunk, sink);
      emitRequests(span, inCall, chunk.calls, sink);
    } else return false;
    return true;
  },
};
