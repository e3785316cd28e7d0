import { Column } from '../otlp/rows.ts';
import type { SpanCursor } from '../otlp/span-cursor.ts';
import type { SpanBatch } from '../shard/protocol.ts';
import type { Routes } from './router.ts';

/** A shard evicts, reports and answers others only between messages, so none holds more spans than this. */
export const SLICE = 4096;

export interface Slice extends Pick<SpanBatch, 'first' | 'end' | 'workflows'> {
  shards: Iterable<number>;
}

/** Cuts a routed request up, and points each row into its own slice's workflows. */
export function slicesOf(span: SpanCursor, rowsAtMost: number, { workflows, shards }: Routes): Slice[] {
  if (rowsAtMost <= SLICE) return [{ first: 0, end: SLICE, workflows, shards: new Set(shards) }];
  const slices: (Slice & { shards: Set<number> })[] = [];
  const indexes = new Map<number, number>();
  for (let at = 0; span.next(); at++) {
    if (at % SLICE === 0) {
      slices.push({ first: at, end: at + SLICE, workflows: [], shards: new Set() });
      indexes.clear();
    }
    if (span.get(Column.Shard) <= 0) continue;
    const slice = slices.at(-1) as (typeof slices)[number];
    const index = span.get(Column.Workflow);
    if (!indexes.has(index)) indexes.set(index, slice.workflows.push(workflows[index] as string) - 1);
    span.set(Column.Workflow, indexes.get(index) as number);
    slice.shards.add(shards[index] as number);
  }
  return slices;
}
