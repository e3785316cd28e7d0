import type { Allowance } from '../support/allowance.ts';
import type { Clock } from '../support/clock.ts';
import type { MemoryPlan } from './plan.ts';

/** Parts of the ceiling. Above `squeeze` the shards give memory back, and below it they slowly get it again. */
const MARKS = { squeeze: 0.82, refuse: 0.92, last: 0.98 };
const SQUEEZE_FACTOR = 0.85;
/** The allocator keeps much of what is freed, and reuses it. So short of refusing, more would cost waits for nothing. */
const LEAST_ROOM = { squeezing: 0.8, refusing: 0.25 };
const EASE_PER_REVIEW = 0.002;
/** Asking the kernel costs as much as a small request. */
const READING_MS = 20;
/** A collection takes time, and so does the kernel's seeing it. */
const RELIEF_INTERVAL_MS = { usual: 250, withNothingToGive: 2000 };
/** If memory will not come down, requests are still let through this often, so that refusing cannot last for ever. */
const TRICKLE_MS = 1000;

export interface GovernorParts {
  clock: Clock;
  residentBytes(): number;
  /** Makes the shards keep to `room`, and collects every thread's garbage. */
  relieve(): Promise<void>;
}

/**
 * Holds the process under its ceiling. Every table has a share, but those go by estimates, so this goes
 * by what the kernel says: it collects garbage, then has workflows forgotten, and only then refuses.
 */
export class Governor implements Allowance {
  /** The part of their share that the shards may use. */
  room = 1;
  readonly maxRequestBytes: number;
  readonly sharedBytes: number;
  private reading = { at: Number.NEGATIVE_INFINITY, bytes: 0 };
  private isRelieving = false;
  private relievedAt = Number.NEGATIVE_INFINITY;
  private admittedAt = 0;
  private readonly ceiling: number;
  private readonly parts: GovernorParts;

  constructor({ ceiling, maxRequestBytes, shares }: MemoryPlan, parts: GovernorParts) {
    this.ceiling = ceiling;
    this.maxRequestBytes = maxRequestBytes;
    this.sharedBytes = shares.bodies;
    this.parts = parts;
  }

  /** Whether the detectors may be given a request. */
  admits(): boolean {
    const now = this.parts.clock.now();
    // What is still resident once the shards have given all is the allocator's, and new work will reuse it.
    const hasGivenAll = this.room <= LEAST_ROOM.refusing;
    const isAdmitted = hasGivenAll
      ? this.fits(0, MARKS.last) || now - this.admittedAt >= TRICKLE_MS
      : this.fits(0, MARKS.refuse);
    if (!isAdmitted) return false;
    this.admittedAt = now;
    return true;
  }

  makeRoom(bytes: number): boolean {
    return this.fits(bytes, MARKS.refuse);
  }

  /** Call at intervals. */
  review(): void {
    const most = this.fits(0, MARKS.squeeze) ? 1 : this.fits(0, MARKS.refuse) ? LEAST_ROOM.squeezing : 0;
    if (this.room < most) this.room = Math.min(most, this.room + EASE_PER_REVIEW);
  }

  private fits(bytes: number, mark: number): boolean {
    const { clock, residentBytes } = this.parts;
    if (bytes > 0 || clock.now() - this.reading.at >= READING_MS)
      this.reading = { at: clock.now(), bytes: residentBytes() };
    const needed = this.reading.bytes + bytes;
    if (needed > this.ceiling * MARKS.squeeze) void this.relieve(bytes);
    return needed <= this.ceiling * mark;
  }

  private async relieve(bytes: number): Promise<void> {
    const { clock, residentBytes, relieve } = this.parts;
    const hasNothingToGive =
      this.reading.bytes + bytes <= this.ceiling * MARKS.refuse && this.room <= LEAST_ROOM.squeezing;
    const interval = RELIEF_INTERVAL_MS[hasNothingToGive ? 'withNothingToGive' : 'usual'];
    if (this.isRelieving || clock.now() - this.relievedAt < interval) return;
    this.isRelieving = true;
    await relieve();
    const needed = (residentBytes() + bytes) / this.ceiling;
    const least =
      needed > MARKS.refuse ? LEAST_ROOM.refusing : needed > MARKS.squeeze ? LEAST_ROOM.squeezing : 1;
    if (this.room > least) this.room = Math.max(least, this.room * SQUEEZE_FACTOR);
    this.relievedAt = clock.now();
    this.isRelieving = false;
  }
}
