import { Column, HEADER_CELLS } from '../otlp/rows.ts';
import { SpanCursor } from '../otlp/span-cursor.ts';
import type { SpanBatch } from '../shard/protocol.ts';
import type { Routes } from './router.ts';

/** A shard evicts, reports and answers others only between messages, so none holds more spans than this. */
export const SLICE = 4096;

export interface Slice extends Pick<SpanBatch, 'first' | 'end' | 'workflows'> {
  shards: Set<number>;
}

/** Cuts a routed request up, and points each row into its own slice's workflows. */
export function slicesOf(bytes: Buffer, rows: Int32Array, { workflows, shards }: Routes): Slice[] {
  const end = rows.length;
  if (end <= SLICE * HEADER_CELLS) return [{ first: 0, end, workflows, shards: new Set(shards) }];
  const slices: Slice[] = [];
  const indexes = new Map<number, number>();
  let count = 0;
  for (const span = new SpanCursor(bytes, rows); span.next();) {
    if (span.get(Column.Shard) <= 0) continue;
    if (count++ % SLICE === 0) {
      const last = slices.at(-1);
      if (last) last.end = span.offset;
      slices.push({ first: span.offset, end, workflows: [], shards: new Set() });
      indexes.clear();
    }
    const slice = slices.at(-1) as Slice;
    const index = span.get(Column.Workflow);
    span.set(
      Column.Workflow,
      indexes.getOrInsertComputed(index, () => slice.workflows.push(workflows[index] as string) - 1),
    );
    slice.shards.add(shards[index] as number);
  }
  return slices;
}
