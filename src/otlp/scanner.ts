import type { FollowedTraces } from './followed-traces.ts';
import { isPhraseAt, phraseOf } from './phrase.ts';
import { RowBuilder, unlessZeros } from './row-builder.ts';
import {
  ATTRIBUTE_CELLS,
  Column,
  EVENT_NAME,
  Flag,
  HEADER_CELLS,
  LOG_BODY,
  type Selection,
  ValueType,
} from './rows.ts';
import type { Signal } from './schema.ts';
import { DELIMITED, FIXED32, FIXED64, layoutOf, VARINT, WireReader } from './wire-reader.ts';

const D = DELIMITED;
const REQUEST = layoutOf({ 1: D });
/** ResourceSpans and ScopeSpans are alike, as are their metrics and logs counterparts. */
const GROUP = layoutOf({ 1: D, 2: D, 3: D });
const RESOURCE = layoutOf({ 1: D, 2: VARINT, 3: D });
// biome-ignore format: one row of a table
const SPAN = layoutOf({
  1: D, 2: D, 3: D, 4: D, 5: D, 6: VARINT, 7: FIXED64, 8: FIXED64,
  9: D, 10: VARINT, 11: D, 12: VARINT, 13: D, 14: VARINT, 15: D, 16: FIXED32,
});
const SPAN_EVENT = layoutOf({ 1: FIXED64, 2: D, 3: D, 4: VARINT });
const STATUS = layoutOf({ 2: D, 3: VARINT });
const LOG_RECORD = layoutOf({ 1: FIXED64, 5: D, 6: D, 9: D, 10: D, 11: FIXED64, 12: D });

const RETIRED_SCOPE_SPANS = 1000;
const STATUS_ERROR = 2;
const TRACE_ID_BYTES = 16;
const SPAN_ID_BYTES = 8;
const TIME_FIELD_BYTES = 9;
/** Of a span's fields. A head is a tag and then a length. */
const Tag = { StartTime: (7 << 3) | FIXED64, EndTime: (8 << 3) | FIXED64, Attribute: (9 << 3) | D } as const;
const headOf = (field: number, bytes: number): number => (((field << 3) | D) << 8) | bytes;
const Head = {
  TraceId: headOf(1, TRACE_ID_BYTES),
  SpanId: headOf(2, SPAN_ID_BYTES),
  ParentId: headOf(4, SPAN_ID_BYTES),
} as const;
const WANTED_LOG_EVENTS = phraseOf('gen_ai.');
/** What is noted of a span that has no marker, in case its trace turns out to be followed. */
const STRAY_COLUMNS = [Column.TraceId, Column.SpanId, Column.ParentId, Column.EndTime, Column.Resource];

export interface Scan {
  /** Valid until the next scan. */
  rows: Int32Array;
  spans: number;
  /** Spans left out because they lack a valid trace id or span id. */
  unidentified: number;
}

/**
 * Walks an OTLP request and notes where the wanted parts lie, with no object for any span or
 * attribute. Fields may come in any order; their numbers are those of the files in proto/.
 */
export class Scanner extends RowBuilder {
  private spans = 0;
  private unidentified = 0;
  private readonly followed: FollowedTraces | undefined;

  constructor(selection: Selection, followed?: FollowedTraces) {
    super(selection);
    this.followed = followed;
  }

  /**
   * Of metrics, only the resources are read.
   * @throws DecodeError, which is a TooLargeError if the rows would take more than `MAX_SCAN_BYTES`
   */
  scan(body: Uint8Array, signal: Signal = 'traces'): Scan {
    const reader = new WireReader(body);
    this.reader = reader;
    this.spans = this.unidentified = 0;
    try {
      while (reader.at < body.length) {
        if (reader.next(body.length, REQUEST) === 1) this.resourceGroup(reader.enter(), signal);
      }
      if (this.followed?.any) this.adoptStrays(this.followed);
      return { rows: this.cells.subarray(0, this.used), spans: this.spans, unidentified: this.unidentified };
    } finally {
      this.reset();
    }
  }

  private resourceGroup(end: number, signal: Signal): void {
    const { reader } = this;
    const start = reader.at;
    // The resource may follow its spans, so it gets a pass of its own, which skips them by length.
    const resource = this.openRow();
    let scopesField = RETIRED_SCOPE_SPANS;
    while (reader.at < end) {
      const field = reader.next(end, GROUP);
      if (field === 2) scopesField = field;
      if (field !== 1) continue;
      for (const resourceEnd = reader.enter(); reader.at < resourceEnd;) {
        if (reader.next(resourceEnd, RESOURCE) === 1) this.attribute(resource, reader.enter());
      }
    }
    this.cells[resource + Column.Flags] = Flag.Resource;
    this.closeRow(resource);
    if (signal === 'metrics') return;
    const spansBefore = this.spans;
    for (reader.at = start; reader.at < end;) {
      if (reader.next(end, GROUP) !== scopesField) continue;
      for (const scopeEnd = reader.enter(); reader.at < scopeEnd;) {
        if (reader.next(scopeEnd, GROUP) !== 2) continue;
        if (signal === 'traces') this.span(resource, reader.enter());
        else this.logRecord(resource, reader.enter());
      }
    }
    this.cells[resource + Column.Ordinal] = this.spans - spansBefore;
    // A request of countless empty groups must not cost a row for each.
    if (this.used === resource + HEADER_CELLS && this.spans === spansBefore) this.used = resource;
  }

  private span(resource: number, end: number): void {
    const { reader } = this;
    const row = this.openRow();
    let firstEvent = 0;
    this.spans++;
    this.usualIds(row, end);
    while (reader.at < end) {
      if (reader.view.getUint8(reader.at) === Tag.StartTime) this.usualTimes(row, end);
      this.shortAttributes(row, Tag.Attribute, end);
      const fieldAt = reader.at;
      if (fieldAt === end) break;
      const field = reader.next(end, SPAN);
      if (field === 9) this.attribute(row, reader.enter());
      else if (field === 1) this.cells[row + Column.TraceId] = this.id(TRACE_ID_BYTES);
      else if (field === 2) this.cells[row + Column.SpanId] = this.id(SPAN_ID_BYTES);
      else if (field === 4) this.cells[row + Column.ParentId] = this.id(SPAN_ID_BYTES);
      else if (field === 5) this.range(row + Column.Name);
      else if (field === 7) this.cells[row + Column.StartTime] = reader.start;
      else if (field === 8) this.cells[row + Column.EndTime] = reader.start;
      else if (field === 11) firstEvent ||= fieldAt;
      else if (field === 15) this.status(row, reader.enter());
      else if (field === 10 && reader.view.getUint8(reader.start) !== 0) this.addFlags(row, Flag.Trimmed);
    }
    if (!this.identify(row, resource)) {
      this.unidentified++;
      return;
    }
    if (this.hasFlag(row, Flag.Ignored)) {
      this.used = row;
      return;
    }
    if (firstEvent !== 0) this.spanEvents(row, firstEvent, end);
    if (this.hasFlag(row, Flag.Framework)) this.followed?.add(reader.view, this.cell(row + Column.TraceId));
    if (this.hasFlag(row, Flag.Marked | Flag.Framework | Flag.Carrier)) return;
    let note = this.openNote(STRAY_COLUMNS.length);
    for (const column of STRAY_COLUMNS) this.cells[note++] = this.cell(row + column);
    if (this.cells[row + Column.ParentId] !== 0) this.used = row;
  }

  /** Encoders begin a span with its ids. Reading them in one go saves a round of the loop for each. */
  private usualIds(row: number, end: number): void {
    const { reader, cells } = this;
    const { view, at } = reader;
    const spanId = at + 2 + TRACE_ID_BYTES + 2;
    const parentId = spanId + SPAN_ID_BYTES + 2;
    if (parentId + SPAN_ID_BYTES > end) return;
    if (view.getUint16(at) !== Head.TraceId || view.getUint16(spanId - 2) !== Head.SpanId) return;
    cells[row + Column.TraceId] = unlessZeros(view, at + 2, TRACE_ID_BYTES);
    cells[row + Column.SpanId] = unlessZeros(view, spanId, SPAN_ID_BYTES);
    const hasParent = view.getUint16(parentId - 2) === Head.ParentId;
    if (hasParent) cells[row + Column.ParentId] = unlessZeros(view, parentId, SPAN_ID_BYTES);
    reader.at = hasParent ? parentId + SPAN_ID_BYTES : parentId - 2;
  }

  /** The same for its two times. */
  private usualTimes(row: number, end: number): void {
    const { reader, cells } = this;
    const { view, at } = reader;
    if (at + 2 * TIME_FIELD_BYTES > end || view.getUint8(at + TIME_FIELD_BYTES) !== Tag.EndTime) return;
    cells[row + Column.StartTime] = at + 1;
    cells[row + Column.EndTime] = at + TIME_FIELD_BYTES + 1;
    reader.at = at + 2 * TIME_FIELD_BYTES;
  }

  /** Closes the row, or drops it if it lacks an id. */
  private identify(row: number, resource: number): boolean {
    const { cells } = this;
    cells[resource + Column.EndTime] = this.cell(row + Column.EndTime);
    cells[row + Column.Resource] = resource;
    this.closeRow(row);
    const hasIds = cells[row + Column.TraceId] !== 0 && cells[row + Column.SpanId] !== 0;
    if (!hasIds) this.used = row;
    return hasIds;
  }

  private adoptStrays(followed: FollowedTraces): void {
    // Notes are found by their distance from the end, which stays the same when the array grows.
    const noted = this.cells.length - this.notes;
    for (let back = STRAY_COLUMNS.length; back <= noted; back += STRAY_COLUMNS.length) {
      if (!followed.has(this.reader.view, this.cell(this.cells.length - back))) continue;
      const row = this.openRow();
      let note = this.cells.length - back;
      for (const column of STRAY_COLUMNS) this.cells[row + column] = this.cell(note++);
      this.addFlags(row, Flag.Stray);
      this.closeRow(row);
    }
  }

  private spanEvents(owner: number, start: number, spanEnd: number): void {
    const { reader } = this;
    let ordinal = 0;
    for (reader.at = start; reader.at < spanEnd;) {
      if (reader.next(spanEnd, SPAN) !== 11) continue;
      const row = this.openRow();
      this.cells.copyWithin(row + Column.Resource, owner + Column.Resource, owner + Column.Name);
      this.cells[row + Column.Owner] = owner;
      this.cells[row + Column.Ordinal] = ++ordinal;
      for (const end = reader.enter(); reader.at < end;) {
        const field = reader.next(end, SPAN_EVENT);
        if (field === 1) this.cells[row + Column.StartTime] = reader.start;
        else if (field === 2) this.range(row + Column.Name);
        else if (field === 3) this.attribute(row, reader.enter());
      }
      this.closeRow(row);
      // A framework's span event is part of its span's content, and no span of the framework's itself.
      this.cells[row + Column.Flags] = this.cell(row + Column.Flags) & ~Flag.Framework;
      if (this.hasFlag(row, Flag.Marked)) this.addFlags(owner, Flag.Carrier);
      else if (!this.hasFlag(owner, Flag.Framework) || this.used === row + HEADER_CELLS) this.used = row;
    }
  }

  private logRecord(resource: number, end: number): void {
    const { reader } = this;
    const row = this.openRow();
    let observedAt = 0;
    while (reader.at < end) {
      const field = reader.next(end, LOG_RECORD);
      if (field === 6) this.attribute(row, reader.enter());
      else if (field === 5) this.anyValue(this.emptyValue(LOG_BODY.id), LOG_BODY.id, reader.enter());
      else if (field === 9) this.cells[row + Column.TraceId] = this.id(TRACE_ID_BYTES);
      else if (field === 10) this.cells[row + Column.SpanId] = this.id(SPAN_ID_BYTES);
      else if (field === 1) this.cells[row + Column.EndTime] = this.id(8);
      else if (field === 11) observedAt = reader.start;
      else if (field === 12) this.range(row + Column.Name);
    }
    const { cells } = this;
    cells[row + Column.StartTime] = cells[row + Column.EndTime] ||= observedAt;
    cells[row + Column.ParentId] = this.cell(row + Column.SpanId);
    cells[row + Column.Flags] = Flag.Log | Flag.Framework;
    // Before records had a field for an event's name, it was an attribute.
    for (let cell = row + HEADER_CELLS; cell < this.used; cell += ATTRIBUTE_CELLS) {
      if (cells[cell] === (EVENT_NAME.id | ValueType.String))
        cells.copyWithin(row + Column.Name, cell + 1, cell + 3);
    }
    const name = this.cell(row + Column.Name);
    const isLongEnough = this.cell(row + Column.NameEnd) - name >= WANTED_LOG_EVENTS.length;
    if (this.identify(row, resource) && !(isLongEnough && isPhraseAt(WANTED_LOG_EVENTS, reader.view, name)))
      this.used = row;
  }

  private status(row: number, end: number): void {
    const { reader } = this;
    while (reader.at < end) {
      const field = reader.next(end, STATUS);
      if (field === 2) this.range(row + Column.StatusMessage);
      if (field !== 3) continue;
      const failed = (reader.view.getUint8(reader.start) & 0x7f) === STATUS_ERROR;
      const others = this.cell(row + Column.Flags) & ~Flag.Failed;
      this.cells[row + Column.Flags] = failed ? others | Flag.Failed : others;
    }
  }

  private cell(index: number): number {
    return this.cells[index] as number;
  }
}
