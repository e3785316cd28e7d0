import { type Event, UNNAMED } from '../../detect/event.ts';
import type { Link, Step } from '../../detect/step.ts';
import type { SpanCursor } from '../../otlp/span-cursor.ts';
import { hashText } from '../../support/hash.ts';
import type { EventSink } from '../dialect.ts';

/** Whose a span is, and where it stands among the others. */
export type Place = Pick<Step, 'round' | 'stage'> &
  Pick<Link, 'id' | 'parent' | 'lane' | 'isEnclosed'> & { agent: string };

/** For a framework that says nothing of order beyond how its spans nest. */
export function placeInTree(span: SpanCursor, agent: string | undefined, isEnclosed = false): Place {
  const { key: id, parentKey: parent } = span;
  return {
    agent: agent || UNNAMED,
    round: Number.NaN,
    stage: Number.NaN,
    id,
    parent,
    lane: parent,
    isEnclosed,
  };
}

export function linkAt(span: SpanCursor, place: Place, role: Link['role'], callId?: unknown): Link {
  const { id, parent, isEnclosed } = place;
  return {
    id,
    parent,
    role,
    start: span.startTime,
    lane: role === 'agent' ? 0 : place.lane,
    call: typeof callId === 'string' && callId !== '' ? hashText(callId) : 0,
    isEnclosed,
    owner: '',
    toldAt: 0,
  };
}

export function stepAt(span: SpanCursor, { round, stage }: Place, kind: Step['kind']): Step {
  return {
    kind,
    start: span.startTime,
    round,
    stage,
    outcome: 'plain',
    said: undefined,
    asked: undefined,
    ownDigest: Number.NaN,
    resultDigest: Number.NaN,
    tokens: 0,
    isShadowed: false,
  };
}

/** A span that is no step, and shows only that what ran inside it is over. */
export function scopeOf(span: SpanCursor, place: Place, role: 'agent' | 'part', sink: EventSink): Event {
  const event = sink.create('scope', span.endTime, role === 'agent' ? place.agent : '');
  event.link = linkAt(span, place, role);
  return event;
}
