import { hashBytes, SECOND_SEED } from '../support/hash.ts';
import { Recent, type RecentOptions } from '../support/recent.ts';

const hashAt = (view: DataView, at: number, seed: number): number => hashBytes(view, at, at + 16, seed);

/**
 * The traces in which a framework's spans have been seen. Their ordinary spans matter too: they join
 * steps to their agents, and show that a long tool call is still at work.
 */
export class FollowedTraces {
  any = false;
  private readonly traces: Recent;

  constructor(options: RecentOptions) {
    this.traces = new Recent(options);
  }

  /** @param at where the trace id begins */
  add(view: DataView, at: number): void {
    this.any = true;
    this.traces.set(hashAt(view, at, 0), hashAt(view, at, SECOND_SEED));
  }

  has(view: DataView, at: number): boolean {
    return this.traces.has(hashAt(view, at, 0), hashAt(view, at, SECOND_SEED));
  }

  age(now: number): void {
    this.traces.age(now);
  }
}
