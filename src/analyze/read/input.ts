import { joined } from '../../support/chunks.ts';

/** What lies between two cuts is handed on in one request. */
export const RUN_BYTES = 2 ** 20;
/** One span is never cut, so this is what bounds memory. */
export const MAX_ITEM_BYTES = 64 * 2 ** 20;
export const ITEM_TOO_LARGE = `a single span or value is over ${MAX_ITEM_BYTES / 2 ** 20} MiB`;

/** A window that slides over a stream. It never writes to its bytes, so slices of them stay valid. */
export class Input {
  bytes: Buffer = Buffer.alloc(0);
  at = 0;
  private dropped = 0;
  private readonly chunks: AsyncIterator<Buffer>;

  constructor(chunks: AsyncIterable<Buffer>) {
    this.chunks = chunks[Symbol.asyncIterator]();
  }

  /** Where `at` is in the whole stream. */
  get offset(): number {
    return this.dropped + this.at;
  }

  get left(): number {
    return this.bytes.length - this.at;
  }

  /** Reads until `count` bytes lie ahead. False if the stream ends first. */
  async has(count: number): Promise<boolean> {
    if (this.left >= count) return true;
    const parts = this.left > 0 ? [this.bytes.subarray(this.at)] : [];
    let length = this.left;
    while (length < count) {
      const { done, value } = await this.chunks.next();
      if (done) break;
      parts.push(value);
      length += value.length;
    }
    this.dropped += this.at;
    this.bytes = joined(parts);
    this.at = 0;
    return length >= count;
  }

  /** Up to `count` of the bytes ahead, left unread. */
  async head(count: number): Promise<Buffer> {
    await this.has(count);
    return this.bytes.subarray(this.at, this.at + count);
  }

  /** The bytes must be in the window. */
  take(count: number): Buffer {
    this.at += count;
    return this.bytes.subarray(this.at - count, this.at);
  }

  /** False if the stream ends first. */
  async skipTo(offset: number): Promise<boolean> {
    while (this.offset < offset && (await this.has(1))) this.at += Math.min(this.left, offset - this.offset);
    return this.offset >= offset;
  }

  async *rest(): AsyncGenerator<Buffer> {
    while (await this.has(1)) yield this.take(this.left);
  }
}
