import type { Event, EventType } from '../detect/event.ts';
import type { AttributeKey } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';

/** The longest workflow id, agent name or label, in characters. */
export const MAX_NAME_LENGTH = 256;

export interface EventSink {
  /** An event that carries the current span's ids and source, for the dialect to fill in and emit. */
  create(type: EventType, time: number, agent: string): Event;
  emit(event: Event): void;
  /** The run that the current span stands for is over. */
  endRun(name: string): void;
  /** The sender is told the reason, which must quote none of its content. */
  reject(reason: string): void;
}

/** Turns one kind of instrumentation's spans into events. */
export interface Dialect {
  /** A span or span event with any of these is offered to `read`. */
  readonly markers: readonly AttributeKey[];
  /** The other attributes that it reads. The scanner keeps no others. */
  readonly keys: readonly AttributeKey[];
  /** Says whether the span was this dialect's, in which case no other is offered it. */
  read(span: SpanCursor, sink: EventSink): boolean;
}
