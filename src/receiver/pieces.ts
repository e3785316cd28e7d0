const BUNCH = 16;
/** About what a Buffer costs beyond its bytes. */
const OVERHEAD_BYTES = 256;
const LEAST_JOINED_BYTES = 4096;
/** More than an HTTP/2 frame, whose buffer is its session's. */
const LEAST_FREED_BYTES = 32 * 2 ** 10;

/**
 * The chunks of one body, kept so that they cost about what they hold. As they come, they may be a byte
 * each, or slices that keep a socket's much larger buffers alive. Such ones are copied together.
 */
export class Pieces {
  readonly chunks: Buffer[] = [];
  bytes = 0;
  private settled = 0;

  add(chunk: Buffer): void {
    this.bytes += chunk.length;
    if (this.chunks.push(chunk) - this.settled < BUNCH) return;
    const bunch = this.chunks.slice(this.settled);
    const waste = bunch.reduce(
      (sum, { buffer, length }) => sum + OVERHEAD_BYTES + buffer.byteLength - 2 * length,
      0,
    );
    if (waste > 0) this.chunks.splice(this.settled, BUNCH, Buffer.concat(bunch));
    const isWorthKeeping = waste <= 0 || (this.chunks.at(-1) as Buffer).length >= LEAST_JOINED_BYTES;
    if (isWorthKeeping) this.settled = this.chunks.length;
  }

  /**
   * Frees them now. They have mostly lived too long for a minor collection, and refused bodies would pile up
   * until a major one. Nobody else may have been given them.
   */
  discard(): void {
    for (const { buffer, length } of this.chunks.splice(0)) {
      if (length >= LEAST_FREED_BYTES && length === buffer.byteLength) (buffer as ArrayBuffer).transfer(0);
    }
  }
}
