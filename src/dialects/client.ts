// What our own clients add to explicit events.

import type { Event } from '../detect/event.ts';
import { attributeKey } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import { guardedName, guardedToolName } from './content/names.ts';
import { MAX_NAMESPACE_LENGTH, placeOf } from './langgraph.ts';
import { linkAt, type Place, placeInTree, stepAt } from './steps/place.ts';

/** On the resource. */
export const CLIENT_ID = attributeKey('tangle.client.id');
const NAMESPACE = attributeKey('tangle.node.namespace');
const STEP = attributeKey('tangle.node.step');
const DURATION = attributeKey('tangle.node.duration_us');
const FIGURES = attributeKey('tangle.node.figures');
const OUTCOME = attributeKey('tangle.node.outcome');
const SPAN_KIND = attributeKey('tangle.span.kind');
export const CLIENT_KEYS = [CLIENT_ID, NAMESPACE, STEP, DURATION, FIGURES, OUTCOME, SPAN_KIND];

/** The place that the framework's own spans give the node, if it ran in a graph. */
function placeOfNode(span: SpanCursor): Place | undefined {
  const namespace = span.text(NAMESPACE, MAX_NAMESPACE_LENGTH);
  if (namespace === undefined) return undefined;
  return placeOf(span, { node: '', namespace, step: span.text(STEP), agentName: undefined });
}

/** A client announces a tool call under the tool's name, and any other span under its own. */
export const announcedName = (span: SpanCursor, name: string | undefined): string =>
  span.text(SPAN_KIND) === 'tool' ? guardedToolName(name) : guardedName(name);

export function readClientDetails(span: SpanCursor, event: Event): void {
  const { type } = event;
  if (type === 'register') event.label = placeOfNode(span)?.agent ?? '';
  else if (type === 'send' && span.has(DURATION)) readNodeSend(span, event);
  else if (type === 'span_open' || type === 'span_close') {
    const kind = span.text(SPAN_KIND);
    // An announcement is a child of the span that it tells of.
    const place = { ...placeInTree(span, undefined), id: span.parentKey, parent: 0 };
    event.link = linkAt(span, place, kind === 'tool' || kind === 'model' ? kind : 'part');
  }
}

/** It is judged as a node's step, so that nodes take turns and a fan-out is no repeat. */
function readNodeSend(span: SpanCursor, event: Event): void {
  const step = stepAt(span, placeOfNode(span) ?? placeInTree(span, undefined), 'node');
  step.start -= span.number(DURATION) / 1000;
  step.ownDigest = event.digest;
  step.resultDigest = span.fingerprint(FIGURES);
  if (span.text(OUTCOME) === 'pending') step.outcome = 'pending';
  event.step = step;
}
