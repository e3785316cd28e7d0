import { ANY_VALUE, KEY_VALUE } from './any-value.ts';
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
  VALUE_TYPE_MASK,
  ValueType,
} from './rows.ts';
import { TooLargeError, WireReader } from './wire-reader.ts';

const INITIAL_CELLS = 1 << 15;
/** A larger array is not kept for the next scan. */
const MAX_KEPT_CELLS = 1 << 20;
/** Room for 64 MiB of ordinary events. Spans with next to nothing in them would take several times their size. */
export const MAX_SCAN_BYTES = 48 * 2 ** 20;
const MAX_CELLS = MAX_SCAN_BYTES / Int32Array.BYTES_PER_ELEMENT;
/** A row with more attributes than this most likely repeats some. */
const CROWDED_ROW_CELLS = HEADER_CELLS + 64 * ATTRIBUTE_CELLS;
/** Of an attribute that is read straight through: eight bytes of tags and lengths. */
const SHORTEST_BYTES = 8;
const NO_REQUEST = new WireReader(new Uint8Array());

/** The position of an id, or 0 if it is all zeros. */
export function unlessZeros(view: DataView, start: number, length: number): number {
  for (let word = start; word < start + length; word += 4) if (view.getInt32(word, true) !== 0) return start;
  return 0;
}

/** The part of a scanner that writes rows, and picks out the attributes that go in them. */
export class RowBuilder {
  protected reader = NO_REQUEST;
  /** Rows fill it from the start up to `used`, and notes from the end down to `notes`, so one limit holds for both. */
  protected cells = new Int32Array(INITIAL_CELLS);
  protected used = 0;
  protected notes = INITIAL_CELLS;
  private readonly keys = new NameTable<{ id: number; flags: number }>();

  constructor({ markers, frameworkMarkers = [], ignored = [], keys, aliases = {} }: Selection) {
    const names = new Map<number, string>();
    const entries = new Map<string, { id: number; flags: number }>();
    const groups = [
      [keys, 0],
      [frameworkMarkers, Flag.Framework],
      [markers, Flag.Marked],
      [ignored, Flag.Ignored],
    ] as const;
    for (const [group, flags] of groups) {
      for (const { id, name } of group) {
        const known = names.get(id) ?? name;
        if (known !== name) throw new Error(`attribute keys ${known} and ${name} share an id`);
        names.set(id, name);
        entries.set(name, { id, flags });
      }
    }
    for (const [name, entry] of entries) this.keys.add(name, entry);
    for (const [alias, name] of Object.entries(aliases)) {
      const entry = entries.get(name);
      if (entry) this.keys.add(alias, entry);
    }
  }

  /**
   * Takes attributes for as long as they follow one another under this tag. Nearly all are short, and a key and then
   * one value, which is read straight through. That saves the reader's checks, and its stores for each field.
   */
  protected shortAttributes(row: number, tag: number, messageEnd: number): void {
    const { reader } = this;
    const { view } = reader;
    let { at } = reader;
    let flags = 0;
    while (messageEnd - at >= SHORTEST_BYTES) {
      // The tag, the length, and the key's tag and length.
      const head = view.getInt32(at, true);
      if ((head & 0x80ff80ff) !== (tag | (KEY_TAG << 16))) break;
      const end = at + 2 + ((head >> 8) & 0x7f);
      const keyEnd = at + 4 + (head >>> 24);
      const textLength = end - keyEnd - 4;
      if (end > messageEnd || textLength < 0) break;
      const valueHead = view.getInt32(keyEnd, true);
      if ((valueHead & 0xffff) !== (VALUE_TAG | ((textLength + 2) << 8))) break;
      const key = this.keys.find(view, at + 4, keyEnd);
      if (key !== undefined) {
        if (valueHead >>> 16 !== (STRING_TAG | (textLength << 8))) break;
        flags |= key.flags;
        const cell = this.reserve(ATTRIBUTE_CELLS);
        const { cells } = this;
        cells[cell] = key.id | ValueType.String;
        cells[cell + 1] = keyEnd + 4;
        cells[cell + 2] = end;
      }
      at = end;
    }
    reader.at = at;
    if (flags !== 0) this.addFlags(row, flags);
  }

  /** Takes one in any layout. */
  protected attribute(row: number, end: number): void {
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
    const cell = this.emptyValue(keyId);
    while (reader.at < end) {
      if (reader.next(end, KEY_VALUE) === 2) this.anyValue(cell, keyId, reader.enter());
    }
  }

  protected anyValue(cell: number, keyId: number, end: number): void {
    const { reader } = this;
    while (reader.at < end) {
      const type = reader.next(end, ANY_VALUE);
      if (type > ValueType.Bytes) continue;
      this.cells[cell] = keyId | type;
      this.range(cell + 1);
    }
  }

  protected emptyValue(keyId: number): number {
    const cell = this.reserve(ATTRIBUTE_CELLS);
    this.cells[cell] = keyId | ValueType.None;
    this.cells[cell + 1] = this.cells[cell + 2] = 0;
    return cell;
  }

  /** The position of the id just read, or 0 if it has the wrong length or is all zeros. */
  protected id(length: number): number {
    const { view, start, at } = this.reader;
    return at - start === length ? unlessZeros(view, start, length) : 0;
  }

  protected range(cell: number): void {
    this.cells[cell] = this.reader.start;
    this.cells[cell + 1] = this.reader.at;
  }

  protected hasFlag(row: number, flags: number): boolean {
    return ((this.cells[row + Column.Flags] as number) & flags) !== 0;
  }

  protected addFlags(row: number, flags: number): void {
    this.cells[row + Column.Flags] = (this.cells[row + Column.Flags] as number) | flags;
  }

  protected openRow(): number {
    const row = this.reserve(HEADER_CELLS);
    const { cells } = this;
    // A loop, because fill() is a call into the runtime that costs more than these few stores.
    for (let cell = row; cell < row + HEADER_CELLS; cell++) cells[cell] = 0;
    return row;
  }

  protected closeRow(row: number): void {
    if (this.used - row > CROWDED_ROW_CELLS) this.dropRepeats(row);
    this.cells[row + Column.Size] = this.used - row;
  }

  /** Makes room for a note below the others, and returns its first cell. */
  protected openNote(count: number): number {
    if (this.used + count > this.notes) this.grow();
    this.notes -= count;
    return this.notes;
  }

  /** Empties the array, and lets go of the request and of what only a large one needs. */
  protected reset(): void {
    if (this.cells.length > MAX_KEPT_CELLS) this.cells = new Int32Array(INITIAL_CELLS);
    this.reader = NO_REQUEST;
    this.used = 0;
    this.notes = this.cells.length;
  }

  /** Keeps the last value of each key, since a row is searched anew for each span or event under it. */
  private dropRepeats(row: number): void {
    const { cells, used } = this;
    const places = new Map<number, number>();
    for (let cell = row + HEADER_CELLS; cell < used; cell += ATTRIBUTE_CELLS) {
      const key = (cells[cell] as number) & ~VALUE_TYPE_MASK;
      const place = places.get(key) ?? row + HEADER_CELLS + places.size * ATTRIBUTE_CELLS;
      places.set(key, place);
      cells.copyWithin(place, cell, cell + ATTRIBUTE_CELLS);
    }
    this.used = row + HEADER_CELLS + places.size * ATTRIBUTE_CELLS;
  }

  private reserve(count: number): number {
    if (this.used + count > this.notes) this.grow();
    this.used += count;
    return this.used - count;
  }

  private grow(): void {
    const { cells, used, notes } = this;
    if (cells.length === MAX_CELLS)
      throw new TooLargeError('the request has too many spans, events or attributes');
    // Pages take no memory until they are written, so one leap to the limit costs less than doubling up to it.
    this.cells = new Int32Array(cells.length < MAX_KEPT_CELLS ? 2 * cells.length : MAX_CELLS);
    this.notes += this.cells.length - cells.length;
    this.cells.set(cells.subarray(0, used));
    this.cells.set(cells.subarray(notes), this.notes);
  }
}
