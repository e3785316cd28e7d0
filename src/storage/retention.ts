import { statfsSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Config } from '../config/schema.ts';
import type { Clock } from '../support/clock.ts';
import { LOG_BYTES } from './database.ts';
import { type History, Worth } from './history.ts';
import type { Storage } from './storage.ts';

const BATCH = 500;
/** While nothing is written, only age can change. Looking each time would be most of an idle sidecar's work. */
const IDLE_MS = 10_000;
/** What is written between two rounds must fit in the rest. */
const HIGH_WATER = 0.85;
/** Left free on the disk. With no room for a checkpoint, not even a deletion could be written. */
const RESERVE_BYTES = 3 * LOG_BYTES;

/** Emptying a store this small would help nobody. */
const LEAST_BUDGET_BYTES = 8 * 2 ** 20;

/** Keeps the store within its age and size, and within its disk. */
export class Retention {
  readonly deleted = { age: 0, size: 0 };
  /** How large the file may be, as of the last run. */
  budget: number;
  private isRunning = false;
  private last = { commits: -1, at: 0 };
  private readonly limits: Config['storage'];
  private readonly storage: Storage;
  private readonly history: History;
  private readonly clock: Clock;

  constructor(limits: Config['storage'], storage: Storage, history: History, clock: Clock) {
    this.limits = limits;
    this.storage = storage;
    this.history = history;
    this.clock = clock;
    this.budget = limits.max_size - LOG_BYTES;
  }

  get sizes(): { file: number; used: number } {
    return this.storage.one(`SELECT page_count * page_size AS file, (page_count - freelist_count) * page_size AS used
      FROM pragma_page_count, pragma_page_size, pragma_freelist_count`) as Retention['sizes'];
  }

  /** Deletes in batches, with a turn for other work between them. */
  async run(): Promise<void> {
    const isIdle = this.storage.commits === this.last.commits && this.clock.now() - this.last.at < IDLE_MS;
    if (this.isRunning || isIdle) return;
    this.isRunning = true;
    if (this.storage.isWritable) this.budget = this.affordableBytes();
    const oldest = this.clock.wall() - this.limits.max_age;
    for (const worth of [Worth.Info, Worth.Alarm]) {
      while (this.deleteBatch('age', worth, oldest)) await nextTurn();
      while (this.isTooLarge() && this.deleteBatch('size', worth, Number.MAX_SAFE_INTEGER)) await nextTurn();
    }
    this.last = { commits: this.storage.commits, at: this.clock.now() };
    this.shrink();
    this.isRunning = false;
  }

  /** On a disk that others have filled, we stop growing and reuse our own pages. */
  private affordableBytes(): number {
    const room = this.sizes.file + Math.max(0, freeBytesIn(this.limits.directory) - RESERVE_BYTES);
    return Math.min(this.limits.max_size - LOG_BYTES, Math.max(room, LEAST_BUDGET_BYTES));
  }

  private isTooLarge(): boolean {
    return this.storage.isWritable && this.sizes.used > HIGH_WATER * this.budget;
  }

  /** Says whether there may be more. */
  private deleteBatch(reason: keyof Retention['deleted'], worth: number, before: number): boolean {
    if (!this.storage.isWritable) return false;
    const deletedBefore = this.deleted[reason];
    this.storage.write(
      () => this.history.deleteOldest(worth, before, BATCH),
      (count) => {
        this.deleted[reason] += count;
      },
    );
    this.storage.commit();
    return this.deleted[reason] - deletedBefore === BATCH;
  }

  private shrink(): void {
    if (!this.storage.isWritable) return;
    const { file, used } = this.sizes;
    if (file > used && file > this.limits.max_size - LOG_BYTES)
      this.storage.write(() => this.storage.all('PRAGMA incremental_vacuum(500)'));
  }
}

function freeBytesIn(directory: string): number {
  try {
    const { bavail, bsize } = statfsSync(directory);
    return bavail * bsize;
  } catch {
    // The database stays open even if its directory has been moved.
    return Number.POSITIVE_INFINITY;
  }
}
