import type { Event, EventType } from '../detect/event.ts';
import type { AttributeKey } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';

/** The longest workflow id, agent name or label, in characters. */
export const MAX_NAME_LENGTH = 256;

/** How much of a step's content could be read. */
export type Legibility = 'readable' | 'absent' | 'cut';

export interface EventSink {
  /** For each tool that blocks on another agent, the argument that names it. */
  readonly waitTools: ReadonlyMap<string, string>;
  /** An event that carries the current span's ids and source, for the dialect to fill in and emit. */
  create(type: EventType, time: number, agent: string): Event;
  emit(event: Event): void;
  /** The run that the current span stands for is over. */
  endRun(name: string): void;
  /** The sender is told the reason, which must quote none of its content. */
  reject(reason: string): void;
  /** Counts a step towards what its service's operator is told of blind spots. */
  tally(legibility: Legibility): void;
}

/** Turns one kind of instrumentation's spans into events. */
export interface Dialect {
  /** As the API gives it. */
  readonly name: string;
  /** A span with any of these is kept by the scanner. */
  readonly markers: readonly AttributeKey[];
  /** The other attributes that it reads. The scanner keeps no others. */
  readonly keys: readonly AttributeKey[];
  /** For a framework whose one run is many traces, the id that joins them. */
  workflowOf?(span: SpanCursor): string | undefined;
  /** Says whether the span was this dialect's, in which case no other is offered it. */
  read(span: SpanCursor, sink: EventSink): boolean;
}

/** A whole number found in JSON, or 0. `Number` alone throws for some objects. */
export const countFrom = (value: unknown): number => (typeof value === 'object' ? 0 : Number(value) | 0);

/** A name found inside a longer text. It is copied, since a slice would keep the whole text alive. */
export const nameFrom = (value: unknown): string =>
  typeof value === 'string' ? Buffer.from(value.slice(0, MAX_NAME_LENGTH)).toString() : '';
