// What models and agents say, and what they are given.

import type { Event } from '../../detect/event.ts';
import { CLOCK_SLACK_MS, type Step, type Wording } from '../../detect/step.ts';
import { Flag } from '../../otlp/rows.ts';
import type { SpanCursor } from '../../otlp/span-cursor.ts';
import { digestOf } from '../content/digest.ts';
import { parseJson } from '../content/json.ts';
import { guardedName } from '../content/names.ts';
import type { Product } from '../content/product.ts';
import type { Prompt } from '../content/prompt.ts';
import { type Call, isObject } from '../content/shapes.ts';
import { wordingOf } from '../content/wording.ts';
import type { EventSink, Legibility } from '../dialect.ts';
import { linkAt, type Place, scopeOf, stepAt } from './place.ts';

const MAX_REQUESTS = 32;
/** One way of saying thank you adds no more than another. */
const PLEASANTRY = digestOf('\0pleasantry');
const INSTANT_MS = 0.01;

export interface Speech {
  output: Product;
  prompt: Prompt | undefined;
  tokens: number;
}

export const legibilityOf = ({ text, isCut }: Product): Legibility =>
  isCut ? 'cut' : text === undefined ? 'absent' : 'readable';

export function digestOfSpeech({ text, calls }: Product, said: Wording): number {
  return said.isPleasantry && calls.length === 0 ? PLEASANTRY : digestOf(text);
}

/** The agent that a product's last message names, if any. The name on a person's message is the person's. */
export const speakerOf = ({ lastMessage }: Product): string =>
  lastMessage?.role === 'other' ? guardedName(lastMessage.name) : '';

/** Gives a step its content. */
export function fill(event: Event, step: Step, output: Product): void {
  event.step = step;
  if (output.text === undefined) return;
  step.said = wordingOf(output.said);
  if (output.calls.length > 0) step.asked = wordingOf(output.asked);
  event.digest = step.ownDigest = digestOfSpeech(output, step.said);
  event.label = guardedName(output.calls[0]?.name);
}

export function emitModelCall(span: SpanCursor, place: Place, speech: Speech, sink: EventSink): void {
  const event = speechOf(span, place, 'model', speech, sink);
  if (speech.output.text !== undefined && event.link) event.link.toldAt = Number.POSITIVE_INFINITY;
  sink.tally(legibilityOf(speech.output));
  sink.emit(event);
  emitRequests(span, place, speech.output.calls, sink);
}

/** An agent's run. Its answer counts only if its model calls turn out not to be traced. */
export function emitAgentRun(
  span: SpanCursor,
  place: Place,
  speech: Speech | undefined,
  sink: EventSink,
): void {
  if (speech?.output.text === undefined) {
    sink.emit(scopeOf(span, place, 'agent', sink));
    return;
  }
  sink.tally('readable');
  sink.emit(speechOf(span, place, 'agent', speech, sink));
}

/** What a model said, sent apart from the span of its call, which is `place.parent`. */
export function emitContent(span: SpanCursor, place: Place, output: Product, sink: EventSink): void {
  if (output.text === undefined) return;
  const event = sink.create('content', span.endTime, '');
  event.link = linkAt(span, place, 'part');
  fill(event, stepAt(span, place, 'model'), output);
  sink.tally('readable');
  sink.emit(event);
}

export function emitRequests(span: SpanCursor, place: Place, calls: readonly Call[], sink: EventSink): void {
  for (const [at, call] of calls.slice(0, MAX_REQUESTS).entries()) {
    const event = sink.create('request', span.endTime, place.agent);
    event.link = linkAt(span, place, 'part', call.id);
    event.label = guardedName(call.name);
    event.target = awaitedBy(call, sink);
    event.sequence = at;
    sink.emit(event);
  }
}

export function promptEventOf(span: SpanCursor, place: Place, prompt: Prompt, sink: EventSink): Event {
  // A start that was rounded down must not put a prompt before the step that it quotes.
  const time = Math.min(span.startTime + CLOCK_SLACK_MS, span.endTime - INSTANT_MS);
  const event = sink.create('prompt', time, place.agent);
  event.link = linkAt(span, { ...place, id: 0 }, 'part');
  event.digest = digestOf(prompt.text);
  event.step = stepAt(span, place, prompt.isToolAnswer ? 'tool_prompt' : 'prompt');
  event.step.said = wordingOf(prompt.text);
  return event;
}

function speechOf(
  span: SpanCursor,
  place: Place,
  kind: 'model' | 'agent',
  speech: Speech,
  sink: EventSink,
): Event {
  if (speech.prompt) sink.emit(promptEventOf(span, place, speech.prompt, sink));
  const event = sink.create('step', span.endTime, place.agent);
  const step = stepAt(span, place, kind);
  step.tokens = speech.tokens;
  if (span.is(Flag.Failed)) step.outcome = 'failed';
  event.link = linkAt(span, place, kind);
  fill(event, step, speech.output);
  return event;
}

function awaitedBy({ name, input }: Call, { waitTools }: EventSink): string {
  const argument = waitTools.get(name);
  if (argument === undefined) return '';
  const fields = typeof input === 'string' ? parseJson(input) : input;
  return isObject(fields) ? guardedName(fields[argument], Number.POSITIVE_INFINITY) : '';
}
