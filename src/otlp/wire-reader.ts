// https://protobuf.dev/programming-guides/encoding/
export const VARINT = 0;
export const FIXED64 = 1;
export const DELIMITED = 2;
const GROUP_START = 3;
const GROUP_END = 4;
export const FIXED32 = 5;

const LAYOUT_FIELDS = 32;
const UNKNOWN = -1;

/** The request is not OTLP. The message is for the sender and quotes none of its bytes. */
export class DecodeError extends Error {}

/** The request may well be OTLP, but reading it would take more memory than one request is allowed. */
export class TooLargeError extends DecodeError {
  constructor(problem: string) {
    super(`${problem}; split the batch into smaller requests`);
  }
}

/** The wire type of each field of a message, by field number. */
export type Layout = Int8Array;

export function layoutOf(wireTypes: Record<number, number>): Layout {
  return Int8Array.from({ length: LAYOUT_FIELDS }, (_, field) => wireTypes[field] ?? UNKNOWN);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Steps from field to field of a protobuf message, yielding positions in place of values. */
export class WireReader {
  readonly view: DataView;
  /** Where the payload of the last field begins. */
  start = 0;
  /** Where that payload ends and the next field begins. */
  at = 0;

  constructor(bytes: Uint8Array) {
    this.view = viewOf(bytes);
  }

  /** Moves over one field of the message that ends at `end`, and returns its number. */
  next(end: number, layout: Layout): number {
    const tag = this.size(end);
    const field = tag >>> 3;
    const wireType = tag & 7;
    const expected = field < LAYOUT_FIELDS ? layout[field] : UNKNOWN;
    if (expected !== wireType && (expected !== UNKNOWN || field === 0)) {
      throw this.error(`field ${field} cannot have wire type ${wireType}`);
    }
    if (wireType === DELIMITED) this.take(this.size(end), end);
    else this.skip(wireType, end);
    return field;
  }

  /** Goes inside the last field, an embedded message, and returns where it ends. */
  enter(): number {
    const end = this.at;
    this.at = this.start;
    return end;
  }

  private skip(wireType: number, end: number): void {
    if (wireType === FIXED64) this.take(8, end);
    else if (wireType === FIXED32) this.take(4, end);
    else if (wireType === VARINT) this.skipVarint(end);
    else if (wireType === GROUP_START) this.skipGroup(end);
    else throw this.error(`wire type ${wireType} is not valid here`);
  }

  private take(length: number, end: number): void {
    if (length > end - this.at) throw this.error('a field runs past the end of its message');
    this.start = this.at;
    this.at += length;
  }

  /** A tag or a length. Nearly all are one byte, which this keeps short enough to be inlined. */
  private size(end: number): number {
    const first = this.at < end ? this.view.getUint8(this.at) : 0x80;
    if (first >= 0x80) return this.longSize(end);
    this.at++;
    return first;
  }

  private longSize(end: number): number {
    this.skipVarint(end);
    let value = 0;
    for (let at = this.at - 1; at >= this.start; at--) value = value * 0x80 + (this.view.getUint8(at) & 0x7f);
    if (value > 0xffffffff) throw this.error('a tag or length is too large');
    return value;
  }

  private skipVarint(end: number): void {
    this.start = this.at;
    do {
      if (this.at >= end || this.at - this.start === 10) throw this.error('a number does not end');
    } while (this.view.getUint8(this.at++) >= 0x80);
  }

  private skipGroup(end: number): void {
    const start = this.at;
    for (let depth = 1; depth > 0;) {
      const wireType = this.size(end) & 7;
      if (wireType === GROUP_START) depth++;
      else if (wireType === GROUP_END) depth--;
      else if (wireType === DELIMITED) this.take(this.size(end), end);
      else this.skip(wireType, end);
    }
    this.start = start;
  }

  private error(problem: string): DecodeError {
    return new DecodeError(`invalid protobuf near byte ${this.at}: ${problem}`);
  }
}
