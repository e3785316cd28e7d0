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

  utf8(codePoint: number): void {
    let following = codePoint < 0x80 ? 0 : codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
    // The first of several bytes begins with a one for each of them.
    this.bytes[this.at++] =
      following === 0 ? codePoint : (0xff80 >> following) | (codePoint >> (6 * following));
    while (following-- > 0) this.bytes[this.at++] = 0x80 | ((codePoint >> (6 * following)) & 0x3f);
  }

  fixed32(value: number): void {
    this.view.setInt32(this.at, value, true);
    this.at += 4;
  }

  double(value: number): void {
    this.view.setFloat64(this.at, value, true);
    this.at += 8;
  }

  /** Begins a length-delimited payload, betting that its length will take `width` bytes. */
  open(width: number): number {
    this.at += width;
    return this.at;
  }

  /** Begins a field whose tag takes one byte, betting that its length will too. */
  openShort(tag: number): number {
    const { at } = this;
    this.view.setUint8(at, tag);
    this.at = at + 2;
    return at + 2;
  }

  /** Returns how many bytes the length took. A lost bet costs a move of the payload. */
  close(start: number, width: number): number {
    const length = this.at - start;
    if (width !== 1 || length >= 0x80) return this.closeLong(start, width, length);
    this.view.setUint8(start - 1, length);
    return 1;
  }

  private closeLong(start: number, bet: number, length: number): number {
    const width = 1 + Math.floor((31 - Math.clz32(length | 1)) / 7);
    if (width !== bet) {
      this.ensure(width);
      this.bytes.copyWithin(start + width - bet, start, this.at);
    }
    this.at = start - bet;
    this.varint(length);
    this.at += length;
    return width;
  }
}
