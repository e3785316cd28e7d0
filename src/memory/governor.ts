import type { Allowance } from '../support/allowance.ts';
import type { Clock } from '../support/clock.ts';
import type { MemoryPlan } from './plan.ts';

/** Parts of the ceiling. */
const MARKS = { calm: 0.4, squeeze: 0.8, refuse: 0.92, leastRoom: 0.96, last: 0.98 };
const LEAST_ROOM = 0.25;
const SQUEEZE_FACTOR = 0.85;
const EASE_PER_REVIEW = 0.002;
/** Asking the kernel costs as much as a small request. */
const READING_MS = 20;
/** With no requests and little in use, it is asked only this often, or asking would be much of an idle sidecar's work. */
const CALM_READING_MS = 1000;
/** A collection stops every thread, so they come close together only as the load nears the mark for refusing. */
const RELIEF_INTERVAL_MS = { least: 250, most: 5000 };
/** Growth by less than this part of the ceiling leaves too little garbage to be worth a collection. */
const STEADY_GROWTH = 0.02;
/** If memory will not come down, requests are still let through this often, so that refusing cannot last for ever. */
const TRICKLE_MS = 1000;

export interface GovernorParts {
  clock: Clock;
  residentBytes(): number;
  /** Makes the shards keep to `room`, collects every thread's garbage, and gives it back to the kernel. */
  relieve(): Promise<void>;
}

/** How far a load is on its way from the first mark to another, from 0 to 1. */
const partOfWay = (load: number, mark: number): number =>
  Math.min(Math.max((load - MARKS.squeeze) / (mark - MARKS.squeeze), 0), 1);

/** The part of their share that the shards may use. It falls gently at first, since forgetting can cost waits. */
const roomAt = (load: number): number => 1 - (1 - LEAST_ROOM) * partOfWay(load, MARKS.leastRoom) ** 2;

/**
 * Holds the process under its ceiling. Every table has a share, but those go by estimates, so this goes
 * by what the kernel says: it collects garbage, then has workflows forgotten, and only then refuses.
 * A load is resident memory as a part of the ceiling.
 */
export class Governor implements Allowance {
  room = 1;
  readonly maxRequestBytes: number;
  readonly sharedBytes: number;
  private reading = { at: Number.NEGATIVE_INFINITY, load: 0 };
  /** How things stood after the last relief. */
  private relieved = { at: Number.NEGATIVE_INFINITY, load: 0, hasGivenEnough: false };
  private isRelieving = false;
  private admittedAt = 0;
  private readonly ceiling: number;
  private readonly parts: GovernorParts;

  constructor({ ceiling, maxRequestBytes, shares }: MemoryPlan, parts: GovernorParts) {
    this.ceiling = ceiling;
    this.maxRequestBytes = maxRequestBytes;
    this.sharedBytes = shares.bodies;
    this.parts = parts;
  }

  /** Whether a request may start new workflows. Ask once for each. */
  admit(): boolean {
    const now = this.parts.clock.now();
    const load = this.loadWith(0);
    // What is still resident once the shards have given their part is not theirs, and refusing would not free it.
    const isAdmitted = this.isSteadyAt(load)
      ? load <= MARKS.last || now - this.admittedAt >= TRICKLE_MS
      : load <= MARKS.refuse;
    if (isAdmitted) this.admittedAt = now;
    return isAdmitted;
  }

  makeRoom(bytes: number): boolean {
    return this.loadWith(bytes) <= MARKS.refuse;
  }

  /** Call at intervals. */
  review(): void {
    const { at, load } = this.reading;
    if (this.room === 1 && load < MARKS.calm && this.parts.clock.now() - at < CALM_READING_MS) return;
    const most = roomAt(this.loadWith(0));
    if (this.room < most) this.room = Math.min(most, this.room + EASE_PER_REVIEW);
  }

  private read(): Governor['reading'] {
    return { at: this.parts.clock.now(), load: this.parts.residentBytes() / this.ceiling };
  }

  /** Also begins a relief, if one is due. */
  private loadWith(bytes: number): number {
    const now = this.parts.clock.now();
    if (bytes > 0 || now - this.reading.at >= READING_MS) this.reading = this.read();
    const wanted = bytes / this.ceiling;
    const load = this.reading.load + wanted;
    const { least, most } = RELIEF_INTERVAL_MS;
    const interval = this.isSteadyAt(load) ? most : most - (most - least) * partOfWay(load, MARKS.refuse);
    if (load > MARKS.squeeze && !this.isRelieving && now - this.relieved.at >= interval)
      void this.relieve(wanted);
    return load;
  }

  private isSteadyAt(load: number): boolean {
    return this.relieved.hasGivenEnough && load <= this.relieved.load + STEADY_GROWTH;
  }

  private async relieve(wanted: number): Promise<void> {
    this.isRelieving = true;
    await this.parts.relieve();
    this.reading = this.read();
    const least = roomAt(this.reading.load + wanted);
    if (this.room > least) this.room = Math.max(least, this.room * SQUEEZE_FACTOR);
    this.relieved = { ...this.reading, hasGivenEnough: this.room <= least };
    this.isRelieving = false;
  }
}
