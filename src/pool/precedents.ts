import type { SpanCursor } from '../otlp/span-cursor.ts';

const SLOT_BITS = 10;
export const NO_PRECEDENT = 0;

const slotOf = (span: SpanCursor): number =>
  Math.imul(span.traceWord(1) ^ span.traceWord(3), 0x9e3779b1) >>> (32 - SLOT_BITS);

/**
 * For some of a request's traces, a span that has been routed. The next one of that trace can follow it, which
 * saves two hashes and a visit to a table that is too large for any cache.
 */
export class Precedents {
  /** Offsets of rows. The first row is always a resource's. */
  private readonly rows = new Int32Array(1 << SLOT_BITS);

  clear(): void {
    this.rows.fill(NO_PRECEDENT);
  }

  add(span: SpanCursor): void {
    this.rows[slotOf(span)] = span.offset;
  }

  of(span: SpanCursor): number {
    const row = this.rows[slotOf(span)] as number;
    return row !== NO_PRECEDENT && span.sharesTraceWith(row) ? row : NO_PRECEDENT;
  }
}
