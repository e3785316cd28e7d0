import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { type Clock, within } from '../support/clock.ts';

export const DELIVERY_RESULTS = ['delivered', 'retried', 'failed', 'overflowed'] as const;
export type DeliveryResult = (typeof DELIVERY_RESULTS)[number];

/** A problem is for the log, so it holds no URL and nothing that the other side said. */
export type Attempt =
  | { kind: 'delivered' }
  | { kind: 'failed'; problem: string }
  | { kind: 'retry'; problem: string; afterSeconds?: number | undefined };

export interface OutboxOptions {
  capacity: number;
  firstRetryMs: number;
  giveUpAfterMs: number;
  onResult: (result: DeliveryResult, problem?: string) => void;
}

export type RetryOptions = Pick<OutboxOptions, 'firstRetryMs' | 'onResult'>;

export interface Delivery {
  first: Promise<Attempt>;
  /** Settles when there will be no more attempts. */
  done: Promise<Attempt>;
}

const MAX_RETRY_DELAY_MS = 5 * 60_000;
/** How long a shutdown waits for a destination. */
export const LAST_CALL_MS = 5000;

/** The retries of one destination, and the bound on how many deliveries it may have outstanding. */
export class Outbox {
  private readonly pending = new Map<Promise<Attempt>, AbortController>();
  private isDraining = false;
  private readonly options: OutboxOptions;

  constructor(options: OutboxOptions) {
    this.options = options;
  }

  get size(): number {
    return this.pending.size;
  }

  /** @param after an earlier delivery that this one must not overtake */
  deliver(attempt: () => Promise<Attempt>, after?: Promise<unknown>): Delivery {
    if (this.pending.size >= this.options.capacity) {
      const problem = 'too many deliveries are outstanding';
      this.options.onResult('overflowed', problem);
      const refusal = Promise.resolve({ kind: 'failed', problem } as const);
      return { first: refusal, done: refusal };
    }
    const hurry = new AbortController();
    let done!: Promise<Attempt>;
    const first = new Promise<Attempt>((settle) => {
      done = Promise.resolve(after).then(async () => {
        const result = await attempt();
        settle(result);
        const last = await this.persist(attempt, result, hurry.signal);
        this.options.onResult(
          last.kind === 'delivered' ? 'delivered' : 'failed',
          'problem' in last ? last.problem : undefined,
        );
        this.pending.delete(done);
        return last;
      });
    });
    this.pending.set(done, hurry);
    if (this.isDraining) hurry.abort();
    return { first, done };
  }

  /**
   * Gives whatever is waiting to be retried one last attempt now.
   * @param disconnect fails the attempts that are still under way when their time is up
   */
  async close(clock: Clock, disconnect: () => Promise<void>): Promise<void> {
    await within(clock, LAST_CALL_MS, this.drain());
    await disconnect();
    await this.drain();
  }

  private async drain(): Promise<void> {
    this.isDraining = true;
    for (const hurry of this.pending.values()) hurry.abort();
    while (this.pending.size > 0) await Promise.all(this.pending.keys());
  }

  private async persist(
    attempt: () => Promise<Attempt>,
    first: Attempt,
    signal: AbortSignal,
  ): Promise<Attempt> {
    const { firstRetryMs, giveUpAfterMs, onResult } = this.options;
    let last = first;
    const tryAgain = async (number: number): Promise<void> => {
      if (number > 1) last = await attempt();
      if (last.kind !== 'retry') return;
      onResult('retried', last.problem);
      if (last.afterSeconds)
        await sleep(Math.min(last.afterSeconds * 1000, MAX_RETRY_DELAY_MS), undefined, { signal });
      throw new Error(last.problem);
    };
    return pRetry(tryAgain, {
      retries: Number.POSITIVE_INFINITY,
      minTimeout: firstRetryMs,
      maxTimeout: MAX_RETRY_DELAY_MS,
      maxRetryTime: giveUpAfterMs,
      randomize: true,
      signal,
    }).then(
      () => last,
      () => (signal.aborted && last.kind === 'retry' ? attempt() : last),
    );
  }
}
