import { OVERFLOWS } from '../detect/context.ts';
import { EVENT_TYPES } from '../detect/event.ts';
import { EVICTIONS } from './eviction.ts';

export const FORGETTING_REASONS = ['ended', 'idle', 'memory'] as const;
export const SHARD_OVERFLOWS = [...OVERFLOWS, 'seen_spans', 'ended_workflows'] as const;

let size = 0;
const indexes = <K extends string>(keys: readonly K[]): Record<K, number> =>
  Object.fromEntries(keys.map((key) => [key, size++])) as Record<K, number>;

/** Positions in a shard's counters. They are in shared memory, so that a scrape never waits for a shard. */
export const Counter = {
  ...indexes(['activeWorkflows', 'workflowBytes', 'duplicates']),
  events: indexes(EVENT_TYPES),
  forgotten: indexes(FORGETTING_REASONS),
  evicted: indexes(EVICTIONS),
  overflows: indexes(SHARD_OVERFLOWS),
};

export class Counters {
  readonly memory: SharedArrayBuffer;
  private readonly values: Float64Array;

  constructor(memory = new SharedArrayBuffer(size * Float64Array.BYTES_PER_ELEMENT)) {
    this.memory = memory;
    this.values = new Float64Array(memory);
  }

  add(counter: number, amount = 1): void {
    this.values[counter] = this.get(counter) + amount;
  }

  get(counter: number): number {
    return this.values[counter] as number;
  }
}
