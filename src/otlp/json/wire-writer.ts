import { viewOf } from '../wire-reader.ts';

/** Appends protobuf to a buffer. Callers `ensure` room first, once for a whole field. */
export class WireWriter {
  bytes: Buffer;
  view: DataView;
  capacity: number;
  at = 0;

  constructor(capacity: number) {
    this.bytes = Buffer.allocUnsafe(capacity);
    this.view = viewOf(this.bytes);
    this.capacity = capacity;
  }

  ensure(room: number): void {
    if (this.at + room > this.capacity) this.grow(2 * (this.at + room));
  }

  private grow(capacity: number): void {
    const larger = Buffer.allocUnsafe(capacity);
    this.capacity = capacity;
    this.bytes.copy(larger, 0, 0, this.at);
    this.bytes = larger;
    this.view = viewOf(larger);
  }

  /** A 64-bit integer, given as its two halves. */
  varint(lowHalf: number, highHalf = 0): void {
    let low = lowHalf >>> 0;
    let high = highHalf >>> 0;
    while (high !== 0 || low >= 0x80) {
      this.bytes[this.at++] = (low & 0x7f) | 0x80;
      low = ((low >>> 7) | (high << 25)) >>> 0;
      high >>>= 7;
    }
    this.bytes[this.at++] = low;
  }

  fixed32(value: number): void {
    this.view.setInt32(this.at, value, true);
    this.at += 4;
  }

  double(value: number): void {
    this.view.setFloat64(this.at, value, true);
    this.at += 8;
  }

  /** Begins a length-delimited payload, betting that its length will fit in one byte. */
  open(): number {
    return ++this.at;
  }

  close(start: number): void {
    const length = this.at - start;
    if (length < 0x80) this.bytes[start - 1] = length;
    else this.closeLong(start, length);
  }

  private closeLong(start: number, length: number): void {
    const extra = Math.floor((31 - Math.clz32(length)) / 7);
    this.ensure(extra);
    this.bytes.copyWithin(start + extra, start, this.at);
    this.at = start - 1;
    this.varint(length);
    this.at += length;
  }
}
