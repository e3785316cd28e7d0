import { EVENT_NAME, Flag, LOG_BODY } from '../otlp/rows.ts';
import { parseJson } from './content/json.ts';
import { productOf } from './content/product.ts';
import { promptOf } from './content/prompt.ts';
import { isObject } from './content/shapes.ts';
import type { Dialect } from './dialect.ts';
import { GEN_AI } from './gen-ai-keys.ts';
import { placeInTree } from './steps/place.ts';
import { emitContent, emitRequests, promptEventOf } from './steps/speech.ts';

const TOOL_MESSAGE = 'gen_ai.tool.message';
const USER_MESSAGE = 'gen_ai.user.message';

/** The GenAI conventions' log records, which carry the content of the model call that they were written in. */
export const genAiLogs: Dialect = {
  name: 'gen_ai_logs',
  markers: [],
  keys: [LOG_BODY, EVENT_NAME],

  read(record, sink) {
    if (!record.is(Flag.Log)) return false;
    const { name } = record;
    const place = { ...placeInTree(record, undefined), id: 0 };
    const isMessage = name === TOOL_MESSAGE || name === USER_MESSAGE;
    const prompt = promptOf(record.contentBytes(isMessage ? LOG_BODY : GEN_AI.input));
    if (prompt) {
      const event = promptEventOf(
        record,
        place,
        { ...prompt, isToolAnswer: prompt.isToolAnswer || name === TOOL_MESSAGE },
        sink,
      );
      // One call has a record for each message of its history, and nothing else tells them apart.
      event.sequence = event.digest;
      sink.emit(event);
    }
    const output = productOf(
      name === 'gen_ai.choice' ? choiceOf(record.content(LOG_BODY)) : record.content(GEN_AI.output),
      'result',
    );
    emitContent(record, place, output, sink);
    emitRequests(record, place, output.calls, sink);
    return true;
  },
};

/** With content switched off, a choice is still logged, with a message that has no text. */
function choiceOf(body: string | undefined): unknown {
  const choice = parseJson(body ?? 'null');
  const message = isObject(choice) ? (choice.message ?? choice.content) : undefined;
  if (!isObject(message)) return undefined;
  return message.content === undefined && !message.tool_calls && !message.parts
    ? undefined
    : { role: 'assistant', ...message };
}
