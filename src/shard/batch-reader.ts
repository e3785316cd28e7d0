import {
  createEvent,
  type Event,
  type EventType,
  type Source,
  UNKNOWN_SOURCE,
  UNNAMED,
} from '../detect/event.ts';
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

/** Turns one shard's rows of a batch into events. */
export class BatchReader implements EventSink {
  rejections: Map<string, number> | undefined;
  tallies: Map<string, Tally> | undefined;
  readonly waitTools: EventSink['waitTools'];
  private readonly span: SpanCursor;
  private readonly batch: SpanBatch;
  /** Takes an index into the batch's workflows. */
  private readonly apply: (workflow: number, event: Event) => void;
  private source = UNKNOWN_SOURCE;
  private sourceRow = -1;
  /** The resource whose explicit events have been noted, which is done once for all its spans. */
  private explicitRow = -1;
  private hasEnded = false;

  constructor(batch: SpanBatch, waitTools: EventSink['waitTools'], apply: BatchReader['apply']) {
    const { bytes, rows } = batch;
    this.waitTools = waitTools;
    this.span = new SpanCursor(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), rows, batch.first);
    this.batch = batch;
    this.apply = apply;
  }

  read(shard: number): void {
    const { span } = this;
    while (span.next() && span.offset < this.batch.end) {
      if (span.get(Column.Shard) !== shard + 1) continue;
      this.hasEnded = false;
      // An explicit event is often a span with no parent, and stands for no run.
      const isEvent = span.is(Flag.Marked) && explicit.read(span, this);
      if (isEvent && this.sourceRow !== this.explicitRow) this.noteExplicit();
      if (span.is(Flag.Framework)) this.readFramework();
      else if (span.is(Flag.Stray) || (!isEvent && this.isStampedPart())) this.emitPart();
      if (span.isRoot && !isEvent && !span.is(Flag.Carrier | Flag.Stray)) this.endRun('');
    }
  }

  create(type: EventType, time: number, agent: string): Event {
    const { span } = this;
    // A client's span processor says whose turn a span began in.
    const stamped = agent === UNNAMED ? span.text(AGENT, MAX_NAME_LENGTH) : undefined;
    const event = createEvent(type, time, stamped ?? agent);
    event.source = this.currentSource();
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
    const tally = this.currentTally();
    tally[legibility]++;
    if (this.span.isRoot && this.span.is(Flag.OwnTrace)) tally.alone++;
  }

  private readFramework(): void {
    const { span } = this;
    const tally = this.currentTally();
    tally.spans++;
    if (span.is(Flag.Trimmed)) tally.trimmed++;
    const reader = FRAMEWORKS.findIndex((dialect) => dialect.read(span, this));
    if (reader < 0) this.emitPart();
    else tally.dialects |= frameworkBit(reader);
  }

  private noteExplicit(): void {
    this.currentTally().dialects |= EXPLICIT_BIT;
    this.explicitRow = this.sourceRow;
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

  private currentTally(): Tally {
    const service = this.currentSource().service ?? '';
    this.tallies ??= new Map();
    const tally = this.tallies.get(service) ?? createTally();
    this.tallies.set(service, tally);
    return tally;
  }

  private currentSource(): Source {
    const { span } = this;
    if (span.get(Column.Resource) === this.sourceRow) return this.source;
    this.sourceRow = span.get(Column.Resource);
    this.source = {
      service: span.resourceText(SERVICE) ?? null,
      environment: span.resourceText(ENVIRONMENT) ?? span.resourceText(OLDER_ENVIRONMENT) ?? null,
      process: span.ofResource(Column.Process),
      client: span.resourceText(CLIENT_ID) ?? null,
    };
    return this.source;
  }
}
