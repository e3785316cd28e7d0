import { OVERFLOWS } from '../detect/context.ts';
import { EVENT_TYPES } from '../detect/event.ts';

export const FORGETTING_REASONS = ['ended', 'idle', 'memory'] as const;
export const SHARD_OVERFLOWS = [...OVERFLOWS, 'seen_spans', 'ended_workflows'] as const;

const indexes = <K extends string>(keys: readonly K[], first: number): Record<K, number> =>
  Object.fromEntries(keys.map((key, at) => [key, first + at])) as Record<K, number>;

/** Positions in a shard's counters. They are in shared memory, so that a scrape never waits for a shard. */
export const Counter = {
  activeWorkflows: 0,
  duplicates: 1,
  events: indexes(EVENT_TYPES, 2),
  forgotten: indexes(FORGETTING_REASONS, 2 + EVENT_TYPES.length),
  overflows: indexes(SHARD_OVERFLOWS, 2 + EVENT_TYPES.length + FORGETTING_REASONS.length),
};

const SIZE = 2 + EVENT_TYPES.length + FORGETTING_REASONS.length + SHARD_OVERFLOWS.length;

export class Counters {
  readonly memory: SharedArrayBuffer;
  private readonly values: Float64Array;

  constructor(memory = new SharedArrayBuffer(SIZE * Float64Array.BYTES_PER_ELEMENT)) {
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
