import { lengthOf } from '../support/chunks.ts';

const SMALLEST_POWER = 14;

/** Lends out shared buffers. Reuse spares the kernel from zeroing fresh pages for every request. */
export class SharedMemory {
  /** By the power of two that is their size. */
  private readonly spare: SharedArrayBuffer[][] = Array.from({ length: 33 }, () => []);
  private spareBytes = 0;
  private readonly maxSpareBytes: number;

  /** @param maxLentBytes how much is usually asked for at one time, at most */
  constructor(maxLentBytes: number) {
    // A buffer is up to twice its contents. One that is not kept stays until both threads have had a major collection.
    this.maxSpareBytes = 2 * maxLentBytes;
  }

  copyOf(chunks: readonly Uint8Array[]): Buffer {
    const length = lengthOf(chunks);
    const power = Math.max(SMALLEST_POWER, Math.ceil(Math.log2(length)));
    const reused = this.spare[power]?.pop();
    this.spareBytes -= reused?.byteLength ?? 0;
    const copy = Buffer.from(reused ?? new SharedArrayBuffer(2 ** power), 0, length);
    let at = 0;
    for (const chunk of chunks) {
      // fill() is a plain memcpy, where set() and copy() write to shared memory a byte at a time.
      if (chunk.length > 0) copy.fill(chunk, at, at + chunk.length);
      at += chunk.length;
    }
    return copy;
  }

  release({ buffer }: ArrayBufferView): void {
    if (this.spareBytes + buffer.byteLength > this.maxSpareBytes) return;
    this.spareBytes += buffer.byteLength;
    this.spare[Math.log2(buffer.byteLength)]?.push(buffer as SharedArrayBuffer);
  }
}
