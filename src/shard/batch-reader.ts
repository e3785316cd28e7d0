import { createEvent, type Event, type EventType, type Source, UNNAMED } from '../detect/event.ts';
import { CLIENT_ID } from '../dialects/client.ts';
import { type EventSink, type Legibility, MAX_NAME_LENGTH } from '../dialects/dialect.ts';
import { AGENT, explicit } from '../dialects/explicit.ts';
import {
  ENVIRONMENT,
  EXPLICIT_BIT,
  FRAMEWORKS,
  frameworkBit,
  OLDER_ENVIRONMENT,
  SERVICE,
} from '../dialects/registry.ts';
import { placeInTree, scopeOf } from '../dialects/steps/place.ts';
import { Column, Flag } from '../otlp/rows.ts';
import { SpanCursor } from '../otlp/span-cursor.ts';
import { createTally, type SpanBatch, type Tally } from './protocol.ts';

/** Rounded start times can make a run seem to end just before its last step does. */
export const END_SLACK_MS = 2;

/** A resource, by its row, and the tally of its service. */
interface Origin {
  row: number;
  source: Source;
  tally: Tally;
}

/** Turns one shard's rows of a batch into events. */
export class BatchReader implements EventSink {
  rejections: Map<string, number> | undefined;
  readonly tallies = new Map<string, Tally>();
  readonly waitTools: EventSink['waitTools'];
  private readonly span: SpanCursor;
  private readonly batch: SpanBatch;
  /** Takes an index into the batch's workflows. */
  private readonly apply: (workflow: number, event: Event) => void;
  private readonly origins = new Map<number, Origin>();
  private origin: Origin | undefined;
  private hasEnded = false;

  constructor(batch: SpanBatch, waitTools: EventSink['waitTools'], apply: BatchReader['apply']) {
    const { bytes, rows } = batch;
    this.waitTools = waitTools;
    this.span = new SpanCursor(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), rows, batch.first);
    this.batch = batch;
    this.apply = apply;
  }

  read(shard: number): void {
    for (const offsets of this.rowsByWorkflow(shard)) {
      for (const offset of offsets ?? []) {
        this.span.moveTo(offset);
        this.readSpan();
      }
    }
  }

  create(type: EventType, time: number, agent: string): Event {
    const { span } = this;
    // A client's span processor says whose turn a span began in.
    const stamped = agent === UNNAMED ? span.text(AGENT, MAX_NAME_LENGTH) : undefined;
    const event = createEvent(type, time, stamped ?? agent);
    event.source = this.currentOrigin().source;
    event.trace0 = span.traceWord(0);
    event.trace1 = span.traceWord(1);
    event.trace2 = span.traceWord(2);
    event.trace3 = span.traceWord(3);
    event.span0 = span.spanWord(0);
    event.span1 = span.spanWord(1);
    // The events of one span are in order, however close their times.
    event.sequence = span.get(Column.Ordinal);
    return event;
  }

  emit(event: Event): void {
    this.apply(this.span.get(Column.Workflow), event);
  }

  endRun(name: string): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    const type = this.span.is(Flag.OwnTrace) ? 'end' : 'trace_end';
    const event = this.create(type, this.span.endTime + END_SLACK_MS, '');
    event.label = name;
    this.emit(event);
  }

  reject(reason: string): void {
    this.rejections ??= new Map();
    this.rejections.set(reason, (this.rejections.get(reason) ?? 0) + 1);
  }

  tally(legibility: Legibility): void {
    const { tally } = this.currentOrigin();
    tally[legibility]++;
    if (this.span.isRoot && this.span.is(Flag.OwnTrace)) tally.alone++;
  }

  /** A workflow's spans are read together, so that its state is fetched from memory once. */
  private rowsByWorkflow(shard: number): (number[] | undefined)[] {
    const { span, batch } = this;
    const rows = batch.workflows.map((): number[] | undefined => undefined);
    while (span.next() && span.offset < batch.end) {
      if (span.get(Column.Shard) !== shard + 1) continue;
      const own = rows[span.get(Column.Workflow)];
      if (own) own.push(span.offset);
      else rows[span.get(Column.Workflow)] = [span.offset];
    }
    return rows;
  }

  private readSpan(): void {
    const { span } = this;
    this.hasEnded = false;
    // An explicit event is often a span with no parent, and stands for no run.
    const isEvent = span.is(Flag.Marked) && explicit.read(span, this);
    if (isEvent) this.currentOrigin().tally.dialects |= EXPLICIT_BIT;
    if (span.is(Flag.Framework)) this.readFramework();
    else if (span.is(Flag.Stray) || (!isEvent && this.isStampedPart())) this.emitPart();
    if (!isEvent && span.isRoot && !span.is(Flag.Carrier | Flag.Stray)) this.endRun('');
  }

  private readFramework(): void {
    const { span } = this;
    const { tally } = this.currentOrigin();
    tally.spans++;
    if (span.is(Flag.Trimmed)) tally.trimmed++;
    const reader = FRAMEWORKS.findIndex((dialect) => dialect.read(span, this));
    if (reader < 0) this.emitPart();
    else tally.dialects |= frameworkBit(reader);
  }

  /** An ordinary span that has been given its workflow's id. */
  private isStampedPart(): boolean {
    const { span } = this;
    return span.is(Flag.Marked) && !span.is(Flag.Carrier) && !span.isRoot && span.get(Column.Ordinal) === 0;
  }

  /** It may stand between a step and its agent. */
  private emitPart(): void {
    this.emit(scopeOf(this.span, placeInTree(this.span, undefined), 'part', this));
  }

  private currentOrigin(): Origin {
    const row = this.span.get(Column.Resource);
    if (this.origin?.row !== row) this.origin = this.origins.get(row) ?? this.readOrigin(row);
    return this.origin;
  }

  private readOrigin(row: number): Origin {
    const { span } = this;
    const source = {
      service: span.resourceText(SERVICE) ?? null,
      environment: span.resourceText(ENVIRONMENT) ?? span.resourceText(OLDER_ENVIRONMENT) ?? null,
      process: span.ofResource(Column.Process),
      client: span.resourceText(CLIENT_ID) ?? null,
    };
    const origin = {
      row,
      source,
      tally: this.tallies.getOrInsertComputed(source.service ?? '', createTally),
    };
    this.origins.set(row, origin);
    return origin;
  }
}
