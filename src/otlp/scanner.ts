import { NameTable } from './name-table.ts';
import {
  ATTRIBUTE_CELLS,
  Column,
  Flag,
  HEADER_CELLS,
  KEY_TAG,
  type Selection,
  STRING_TAG,
  VALUE_TAG,
  ValueType,
} from './rows.ts';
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
const KEY_VALUE = layoutOf({ 1: D, 2: D });
const ANY_VALUE = layoutOf({ 1: D, 2: VARINT, 3: VARINT, 4: FIXED64, 5: D, 6: D, 7: D });

const RETIRED_SCOPE_SPANS = 1000;
const STATUS_ERROR = 2;
const TRACE_ID_BYTES = 16;
const SPAN_ID_BYTES = 8;
const INITIAL_CELLS = 1 << 15;

export interface Scan {
  /** Valid until the next scan. */
  rows: Int32Array;
  spans: number;
  /** Spans left out because they lack a valid trace id or span id. */
  unidentified: number;
}

/** Checks the framing of a request whose items are not inspected. */
export function checkFraming(body: Uint8Array): void {
  const reader = new WireReader(body);
  while (reader.at < body.length) {
    if (reader.next(body.length, REQUEST) !== 1) continue;
    for (const end = reader.enter(); reader.at < end; ) reader.next(end, GROUP);
  }
}

/**
 * Walks an OTLP trace request and notes where the wanted parts lie, with no object for any span or
 * attribute. Fields may come in any order; their numbers are those of proto/trace.proto.
 */
export class Scanner {
  private readonly keys = new NameTable<{ id: number; flags: number }>();
  private reader = new WireReader(new Uint8Array());
  private cells = new Int32Array(INITIAL_CELLS);
  private used = 0;
  private spans = 0;
  private unidentified = 0;

  constructor({ markers, keys }: Selection) {
    const names = new Map<number, string>();
    for (const key of [...markers, ...keys]) {
      const known = names.get(key.id);
      if (known === key.name) continue;
      if (known !== undefined) throw new Error(`attribute keys ${known} and ${key.name} share an id`);
      names.set(key.id, key.name);
      this.keys.add(key.name, { id: key.id, flags: markers.includes(key) ? Flag.Marked : 0 });
    }
  }

  /** @throws DecodeError */
  scan(body: Uint8Array): Scan {
    const reader = new WireReader(body);
    this.reader = reader;
    this.used = this.spans = this.unidentified = 0;
    while (reader.at < body.length) {
      if (reader.next(body.length, REQUEST) === 1) this.resourceSpans(reader.enter());
    }
    return { rows: this.cells.subarray(0, this.used), spans: this.spans, unidentified: this.unidentified };
  }

  private resourceSpans(end: number): void {
    const { reader } = this;
    const start = reader.at;
    // The resource may follow its spans, so it gets a pass of its own, which skips them by length.
    const resource = this.openRow();
    let scopesField = RETIRED_SCOPE_SPANS;
    while (reader.at < end) {
      const field = reader.next(end, GROUP);
      if (field === 2) scopesField = field;
      if (field !== 1) continue;
      for (const resourceEnd = reader.enter(); reader.at < resourceEnd; ) {
        if (reader.next(resourceEnd, RESOURCE) === 1) this.attribute(resource, reader.enter());
      }
    }
    this.cells[resource + Column.Flags] = Flag.Resource;
    this.closeRow(resource);
    const firstSpan = this.used;
    for (reader.at = start; reader.at < end; ) {
      if (reader.next(end, GROUP) !== scopesField) continue;
      for (const scopeEnd = reader.enter(); reader.at < scopeEnd; ) {
        if (reader.next(scopeEnd, GROUP) === 2) this.span(resource, reader.enter());
      }
    }
    if (this.used === firstSpan) this.used = resource;
  }

  private span(resource: number, end: number): void {
    const { reader } = this;
    const row = this.openRow();
    let firstEvent = 0;
    this.spans++;
    while (reader.at < end) {
      const fieldAt = reader.at;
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
    }
    if (this.cells[row + Column.TraceId] === 0 || this.cells[row + Column.SpanId] === 0) {
      this.unidentified++;
      this.used = row;
      return;
    }
    this.cells[row + Column.Resource] = resource;
    this.closeRow(row);
    if (firstEvent !== 0) this.spanEvents(row, firstEvent, end);
    const isRoot = this.cells[row + Column.ParentId] === 0;
    if (!isRoot && !this.hasFlag(row, Flag.Marked | Flag.Carrier)) this.used = row;
  }

  private spanEvents(owner: number, start: number, spanEnd: number): void {
    const { reader } = this;
    let ordinal = 0;
    for (reader.at = start; reader.at < spanEnd; ) {
      if (reader.next(spanEnd, SPAN) !== 11) continue;
      const row = this.openRow();
      this.cells.copyWithin(row + Column.Resource, owner + Column.Resource, owner + Column.Name);
      this.cells[row + Column.Owner] = owner;
      this.cells[row + Column.Ordinal] = ++ordinal;
      for (const end = reader.enter(); reader.at < end; ) {
        const field = reader.next(end, SPAN_EVENT);
        if (field === 1) this.cells[row + Column.StartTime] = reader.start;
        else if (field === 2) this.range(row + Column.Name);
        else if (field === 3) this.attribute(row, reader.enter());
      }
      this.closeRow(row);
      if (this.hasFlag(row, Flag.Marked)) this.addFlags(owner, Flag.Carrier);
      else this.used = row;
    }
  }

  private status(row: number, end: number): void {
    const { reader } = this;
    while (reader.at < end) {
      const field = reader.next(end, STATUS);
      if (field === 2) this.range(row + Column.StatusMessage);
      if (field !== 3) continue;
      const failed = (reader.view.getUint8(reader.start) & 0x7f) === STATUS_ERROR;
      const others = (this.cells[row + Column.Flags] as number) & ~Flag.Failed;
      this.cells[row + Column.Flags] = failed ? others | Flag.Failed : others;
    }
  }

  /** The layout of nearly every attribute, read straight through: a short key, then a string. */
  private attribute(row: number, end: number): void {
    const { view, at } = this.reader;
    const length = end - at;
    if (length >= 6 && length < 0x80 && view.getUint8(at) === KEY_TAG) {
      const keyEnd = at + 2 + view.getUint8(at + 1);
      const textLength = end - keyEnd - 4;
      const header = VALUE_TAG | ((textLength + 2) << 8) | (STRING_TAG << 16) | (textLength << 24);
      if (textLength >= 0 && view.getInt32(keyEnd, true) === header) {
        this.reader.at = end;
        const key = this.keys.find(view, at + 2, keyEnd);
        if (key === undefined) return;
        this.addFlags(row, key.flags);
        const cell = this.reserve(ATTRIBUTE_CELLS);
        this.cells[cell] = key.id | ValueType.String;
        this.cells[cell + 1] = keyEnd + 4;
        this.cells[cell + 2] = end;
        return;
      }
    }
    this.anyAttribute(row, end);
  }

  private anyAttribute(row: number, end: number): void {
    const { reader } = this;
    let keyStart = 0;
    let keyEnd = 0;
    let valuesStart = end;
    let valuesEnd = end;
    while (reader.at < end) {
      const fieldAt = reader.at;
      const field = reader.next(end, KEY_VALUE);
      if (field === 1) {
        keyStart = reader.start;
        keyEnd = reader.at;
      } else if (field === 2) {
        valuesStart = Math.min(valuesStart, fieldAt);
        valuesEnd = reader.at;
      }
    }
    const key = this.keys.find(reader.view, keyStart, keyEnd);
    if (key === undefined) return;
    this.addFlags(row, key.flags);
    reader.at = valuesStart;
    this.value(key.id, valuesEnd);
    reader.at = end;
  }

  /** A value sent twice is merged, so its last member wins. Nested values are skipped by length. */
  private value(keyId: number, end: number): void {
    const { reader } = this;
    const cell = this.reserve(ATTRIBUTE_CELLS);
    this.cells[cell] = keyId | ValueType.None;
    while (reader.at < end) {
      if (reader.next(end, KEY_VALUE) !== 2) continue;
      for (const valueEnd = reader.enter(); reader.at < valueEnd; ) {
        const type = reader.next(valueEnd, ANY_VALUE);
        if (type > ValueType.Bytes) continue;
        this.cells[cell] = keyId | type;
        this.range(cell + 1);
      }
    }
  }

  /** The position of the id just read, or 0 if it has the wrong length or is all zeros. */
  private id(length: number): number {
    const { view, start, at } = this.reader;
    if (at - start !== length) return 0;
    for (let word = start; word < at; word += 4) if (view.getInt32(word, true) !== 0) return start;
    return 0;
  }

  private range(cell: number): void {
    this.cells[cell] = this.reader.start;
    this.cells[cell + 1] = this.reader.at;
  }

  private hasFlag(row: number, flags: number): boolean {
    return ((this.cells[row + Column.Flags] as number) & flags) !== 0;
  }

  private addFlags(row: number, flags: number): void {
    this.cells[row + Column.Flags] = (this.cells[row + Column.Flags] as number) | flags;
  }

  private openRow(): number {
    const row = this.reserve(HEADER_CELLS);
    // A loop, because fill() is a call into the runtime that costs more than these few stores.
    for (let cell = row; cell < row + HEADER_CELLS; cell++) this.cells[cell] = 0;
    return row;
  }

  private closeRow(row: number): void {
    this.cells[row + Column.Size] = this.used - row;
  }

  private reserve(count: number): number {
    if (this.used + count > this.cells.length) {
      const larger = new Int32Array(this.cells.length * 2);
      larger.set(this.cells);
      this.cells = larger;
    }
    this.used += count;
    return this.used - count;
  }
}
