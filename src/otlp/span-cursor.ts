import { hashBytes, joinHashes, mix, SECOND_SEED } from '../support/hash.ts';
import { jsonOf } from './any-value.ts';
import {
  ATTRIBUTE_CELLS,
  type AttributeKey,
  Column,
  Flag,
  HEADER_CELLS,
  VALUE_TYPE_MASK,
  ValueType,
} from './rows.ts';
import { decodeText } from './short-text.ts';
import { MAX_CONTENT_BYTES, standInFor } from './stand-in.ts';
import { viewOf } from './wire-reader.ts';

const ABSENT = -1;
const MAX_LABEL_BYTES = 256;
/** What is cut to this still has over 256 characters, so a name that is too long can be told from one that is not. */
const MAX_TEXT_BYTES = 1024;
const MAX_STATUS_BYTES = 2 ** 16;
const MAX_CONTINUATION_BYTES = 3;

/**
 * Reads the spans and span events of a scan, one at a time, decoding only what is asked for.
 * Of two attributes with one key, the later counts. An empty value counts as absent.
 */
export class SpanCursor {
  private readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly cells: Int32Array;
  private row = 0;
  private nextRow = 0;

  /** @param first the `offset` to begin at */
  constructor(bytes: Buffer, rows: Int32Array, first = 0) {
    this.nextRow = first;
    this.bytes = bytes;
    this.view = viewOf(bytes);
    this.cells = rows;
  }

  /** Moves to the next span or span event. After the last it returns false and starts over. */
  next(): boolean {
    while (this.nextRow < this.cells.length) {
      this.row = this.nextRow;
      this.nextRow += this.get(Column.Size);
      if (!this.is(Flag.Resource)) return true;
    }
    this.nextRow = 0;
    return false;
  }

  /** As `next`, but it visits the resources. */
  nextResource(): boolean {
    while (this.nextRow < this.cells.length) {
      this.row = this.nextRow;
      this.nextRow += this.get(Column.Size);
      if (this.is(Flag.Resource)) return true;
    }
    this.nextRow = 0;
    return false;
  }

  /** Moves to the row with this `offset`. */
  moveTo(offset: number): void {
    this.row = offset;
    this.nextRow = offset + this.get(Column.Size);
  }

  /** Where its row is. */
  get offset(): number {
    return this.row;
  }

  get(column: number): number {
    return this.cell(this.row + column);
  }

  set(column: number, value: number): void {
    this.cells[this.row + column] = value;
  }

  ofRow(offset: number, column: number): number {
    return this.cell(offset + column);
  }

  ofResource(column: number): number {
    return this.ofRow(this.get(Column.Resource), column);
  }

  is(flag: number): boolean {
    return (this.get(Column.Flags) & flag) !== 0;
  }

  get isRoot(): boolean {
    return this.get(Column.ParentId) === 0 && this.get(Column.Ordinal) === 0;
  }

  get name(): string {
    return this.textAt(this.row + Column.Name, MAX_LABEL_BYTES);
  }

  get statusMessage(): string {
    return this.textAt(this.row + Column.StatusMessage, MAX_STATUS_BYTES);
  }

  /** Milliseconds since the epoch. A span event starts at its own time. */
  get startTime(): number {
    return this.timeAt(this.get(Column.StartTime));
  }

  get endTime(): number {
    return this.timeAt(this.get(Column.EndTime));
  }

  get traceId(): string {
    return this.hexAt(this.get(Column.TraceId), 16);
  }

  get parentId(): string {
    return this.hexAt(this.get(Column.ParentId), 8);
  }

  /** The span id, hashed into a number. */
  get key(): number {
    return this.keyAt(this.get(Column.SpanId));
  }

  /** 0 for a root. */
  get parentKey(): number {
    return this.keyAt(this.get(Column.ParentId));
  }

  /** One of the four 32-bit words of the trace id. Ids are compared as words, to save making strings. */
  traceWord(index: number): number {
    return this.view.getInt32(this.get(Column.TraceId) + 4 * index);
  }

  spanWord(index: number): number {
    return this.view.getInt32(this.get(Column.SpanId) + 4 * index);
  }

  /** @param other the `offset` of another row */
  sharesTraceWith(other: number): boolean {
    const { view } = this;
    const ours = this.get(Column.TraceId);
    const theirs = this.cell(other + Column.TraceId);
    for (let at = 0; at < 16; at += 4)
      if (view.getInt32(ours + at, true) !== view.getInt32(theirs + at, true)) return false;
    return true;
  }

  traceHash(seed: number): number {
    return mix(
      mix(mix(mix(seed, this.traceWord(0)), this.traceWord(1)), this.traceWord(2)),
      this.traceWord(3),
    );
  }

  /** Whether the attribute was sent at all, even with no value. */
  has(key: AttributeKey): boolean {
    return this.find(this.row, key) !== ABSENT;
  }

  /** The beginning of a string, or an integer in decimal. */
  text(key: AttributeKey, maxBytes = MAX_TEXT_BYTES): string | undefined {
    return this.textOf(this.row, key, maxBytes);
  }

  /** As `text`, for content: it is never cut, and has a stand-in if it is too large. */
  wholeText(key: AttributeKey): string | undefined {
    const cell = this.find(this.row, key);
    const type = cell === ABSENT ? ValueType.None : this.typeAt(cell);
    return type === ValueType.String || type === ValueType.Int
      ? this.contentAt(cell) || undefined
      : undefined;
  }

  /** A count, or 0. */
  number(key: AttributeKey): number {
    const count = Number(this.content(key));
    return Number.isSafeInteger(count) && count > 0 ? count : 0;
  }

  /** As `text`, but a span event that lacks the attribute takes it from its span. */
  inheritedText(key: AttributeKey): string | undefined {
    const own = this.textOf(this.row, key);
    return own !== undefined || this.get(Column.Ordinal) === 0
      ? own
      : this.textOf(this.get(Column.Owner), key);
  }

  resourceText(key: AttributeKey): string | undefined {
    return this.textOf(this.get(Column.Resource), key, MAX_LABEL_BYTES);
  }

  /** A value of any type as text: a structure is given in JSON, and one that is too large by a stand-in. */
  content(key: AttributeKey): string | undefined {
    return this.contentAt(this.find(this.row, key));
  }

  /** As `content`, from the last of the span's events that has the attribute, and the name if one is given. */
  eventContent(key: AttributeKey, name?: string): string | undefined {
    return this.contentAt(this.findInEvents(key, name));
  }

  /** As `content` or else `eventContent`, but not decoded: for a value of which little will be read. */
  contentBytes(key: AttributeKey): Buffer | undefined {
    const own = this.find(this.row, key);
    const cell = own === ABSENT ? this.findInEvents(key) : own;
    if (cell === ABSENT) return undefined;
    if (this.typeAt(cell) === ValueType.String)
      return this.bytes.subarray(this.cell(cell + 1), this.cell(cell + 2));
    return Buffer.from(this.contentAt(cell) ?? '');
  }

  /** A 53-bit hash of a value of any type, or NaN if there is none. */
  fingerprint(key: AttributeKey): number {
    const cell = this.find(this.row, key);
    if (cell === ABSENT || this.typeAt(cell) === ValueType.None) return Number.NaN;
    const start = this.cell(cell + 1);
    const end = this.cell(cell + 2);
    if (start === end) return Number.NaN;
    return joinHashes(hashBytes(this.view, start, end), hashBytes(this.view, start, end, SECOND_SEED));
  }

  private find(row: number, key: AttributeKey): number {
    const first = row + HEADER_CELLS;
    for (let cell = row + this.cell(row) - ATTRIBUTE_CELLS; cell >= first; cell -= ATTRIBUTE_CELLS) {
      if ((this.cell(cell) & ~VALUE_TYPE_MASK) === key.id) return cell;
    }
    return ABSENT;
  }

  private findInEvents(key: AttributeKey, name?: string): number {
    let found = ABSENT;
    for (let row = this.nextRow; row < this.cells.length; row += this.cell(row)) {
      if (this.cell(row + Column.Owner) !== this.row) break;
      if (name !== undefined && this.textAt(row + Column.Name, MAX_LABEL_BYTES) !== name) continue;
      found = Math.max(found, this.find(row, key));
    }
    return found;
  }

  private contentAt(cell: number): string | undefined {
    if (cell === ABSENT) return undefined;
    const type = this.typeAt(cell);
    if (type === ValueType.None) return undefined;
    const start = this.cell(cell + 1);
    const end = this.cell(cell + 2);
    if (end - start > MAX_CONTENT_BYTES) return standInFor(this.view, start, end);
    return type === ValueType.String || type === ValueType.Bytes
      ? decodeText(this.bytes, this.view, start, end)
      : jsonOf(this.bytes, type, start, end);
  }

  private keyAt(position: number): number {
    return position === 0
      ? 0
      : joinHashes(mix(0, this.view.getInt32(position)), this.view.getInt32(position + 4));
  }

  private textOf(row: number, key: AttributeKey, maxBytes = MAX_TEXT_BYTES): string | undefined {
    const cell = this.find(row, key);
    if (cell === ABSENT) return undefined;
    const type = this.typeAt(cell);
    if (type === ValueType.String) return this.textAt(cell + 1, maxBytes) || undefined;
    return type === ValueType.Int ? this.contentAt(cell) : undefined;
  }

  /** Cut before decoding, since a slice of a string would keep the whole of it alive. */
  private textAt(cell: number, maxBytes: number): string {
    const start = this.cell(cell);
    let end = this.cell(cell + 1);
    if (end - start > maxBytes) {
      end = start + maxBytes;
      const least = Math.max(start, end - MAX_CONTINUATION_BYTES);
      while (end > least && (this.view.getUint8(end) & 0xc0) === 0x80) end--;
    }
    return decodeText(this.bytes, this.view, start, end);
  }

  private hexAt(position: number, length: number): string {
    return position === 0 ? '' : this.bytes.toString('hex', position, position + length);
  }

  private timeAt(position: number): number {
    if (position === 0) return 0;
    return (this.view.getUint32(position + 4, true) * 2 ** 32 + this.view.getUint32(position, true)) / 1e6;
  }

  private typeAt(cell: number): number {
    return this.cell(cell) & VALUE_TYPE_MASK;
  }

  private cell(index: number): number {
    return this.cells[index] as number;
  }
}
