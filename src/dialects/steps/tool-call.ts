import type { Event } from '../../detect/event.ts';
import type { Outcome, Wording } from '../../detect/step.ts';
import { Flag } from '../../otlp/rows.ts';
import type { SpanCursor } from '../../otlp/span-cursor.ts';
import { digestOf } from '../content/digest.ts';
import { guardedToolName } from '../content/names.ts';
import { NO_PRODUCT, type Product, productOf } from '../content/product.ts';
import { saysFailure, saysNothingFound, saysPending, saysSuccess } from '../content/tool-result.ts';
import { wordingOf } from '../content/wording.ts';
import type { EventSink } from '../dialect.ts';
import { failureOf } from './failure.ts';
import { linkAt, type Place, stepAt } from './place.ts';
import { legibilityOf } from './speech.ts';

const TRANSFER = /^(?:transfer|hand_?off)[ _](?:back[ _])?to[ _]/i;
/** A result of fewer words than this is a receipt. */
const MIN_INFORMATIVE_WORDS = 4;
const EMPTY_LIST = /^\[?$|^\[\n?\[$/;

export interface ToolCall {
  name: string;
  id: unknown;
  /** Text, JSON or a parsed value. Undefined if it has been left out. */
  input: unknown;
  result: unknown;
  /** Its span does not say so. */
  hasFailed?: boolean;
  /** Its arguments are missing here, and sure to be in the model's request. */
  isAskedElsewhere?: boolean;
}

export function emitToolCall(span: SpanCursor, place: Place, call: ToolCall, sink: EventSink): void {
  const event = toolEventOf(span, place, call, sink);
  if (event) sink.emit(event);
}

/** Undefined for a call that was broken off by a pause. */
export function toolEventOf(
  span: SpanCursor,
  place: Place,
  call: ToolCall,
  sink: EventSink,
): Event | undefined {
  const failure = failureOf(span);
  const isTransfer = TRANSFER.test(call.name);
  if (failure?.isControlFlow && !isTransfer) return undefined;
  // With content switched off, some instrumentation writes an empty object for both.
  const isBlank = call.input === '{}' && (call.result ?? '{}') === '{}' && !isTransfer;
  const input = isBlank ? NO_PRODUCT : productOf(call.input, 'arguments');
  const step = stepAt(span, place, 'tool');
  const event = sink.create('step', span.endTime, place.agent);
  event.step = step;
  event.link = linkAt(span, place, 'tool', call.id);
  event.label = guardedToolName(call.name);

  if (isTransfer) {
    // Its result is a formula, or the whole history. What it passes on is in its arguments.
    step.outcome = 'transfer';
    if (input.text === undefined && !call.isAskedElsewhere) return event;
    step.said = wordingOf(input.asked);
    event.digest = step.ownDigest = digestOf(`${call.name}\n${input.text ?? ''}\ntransfer`);
    return event;
  }
  const stated = isBlank ? NO_PRODUCT : productOf(call.result, 'result');
  const isThrown = span.is(Flag.Failed) || (failure !== undefined && stated.text === undefined);
  const result = isThrown && !stated.text ? productOf(failure?.text || undefined, 'result') : stated;
  sink.tally(legibilityOf(call.isAskedElsewhere || input.text !== undefined ? result : input));
  const failed = isThrown || call.hasFailed === true;
  if (failed) step.outcome = 'failed';
  // The same error again and again is a loop whatever was asked. The same "ok" is not.
  if (result.text === undefined || (input.text === undefined && !failed && !call.isAskedElsewhere))
    return event;
  step.said = wordingOf(result.said);
  if (input.text !== undefined) step.asked = wordingOf(input.asked);
  if (!failed) step.outcome = outcomeOf(result, step.said);
  step.resultDigest = digestOf(result.text);
  event.digest = step.ownDigest = digestOf(`${call.name}\n${input.text ?? ''}\n${step.resultDigest}`);
  return event;
}

function outcomeOf({ text = '', said, failed }: Product, { words }: Wording): Outcome {
  if (failed || saysFailure(said)) return 'failed';
  if (saysPending(text)) return 'pending';
  if (saysNothingFound(said) || (text !== '' && EMPTY_LIST.test(text))) return 'fruitless';
  return saysSuccess(said) || words.length < MIN_INFORMATIVE_WORDS ? 'acknowledged' : 'plain';
}
