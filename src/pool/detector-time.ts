import { NEVER } from '../detect/roster.ts';
import type { Timing } from '../shard/protocol.ts';
import { BACKLOG_GRACES } from '../shard/shard.ts';
import type { Stamp } from '../storage/journal.ts';
import type { Clock } from '../support/clock.ts';

/** An SDK's exporter gives a batch up after this long. */
const SENDER_PATIENCE_MS = 10_000;

/** The time that detectors go by. It leaves out all the time for which we could take no spans. */
export class DetectorTime {
  private readonly timing: Timing = { now: 0, backlogUntil: 0, resumedAt: NEVER, outageAt: NEVER };
  /** From the clock's time to ours. */
  private offset: number;
  private stoppedAt: number | undefined;
  private readonly clock: Clock;
  private readonly grace: number;

  /** @param last where an earlier process left off */
  constructor(clock: Clock, grace: number, last: Stamp | undefined) {
    this.clock = clock;
    this.grace = grace;
    this.offset = -clock.now();
    if (last === undefined) return;
    this.timing.now = last.now;
    this.timing.outageAt = last.outageAt;
    this.resume(clock.wall() - last.wall);
  }

  get isStopped(): boolean {
    return this.stoppedAt !== undefined;
  }

  read(): Readonly<Timing> {
    if (!this.isStopped) this.timing.now = this.clock.now() + this.offset;
    return this.timing;
  }

  stamp(): Stamp {
    const { now, outageAt } = this.read();
    return { now, outageAt, wall: this.clock.wall() };
  }

  /** Senders have been held up, so what they send next may be later than `grace` allows for. */
  noteBacklog(): void {
    this.timing.backlogUntil = this.read().now + BACKLOG_GRACES * this.grace;
  }

  stop(): void {
    this.read();
    this.stoppedAt ??= this.clock.now();
  }

  start(): void {
    if (this.stoppedAt !== undefined) this.resume(this.clock.now() - this.stoppedAt);
  }

  /** Goes on from the last time that was read. */
  resume(downtimeMs: number): void {
    const { timing } = this;
    timing.resumedAt = timing.now;
    if (downtimeMs > SENDER_PATIENCE_MS) timing.outageAt = timing.now;
    this.offset = timing.now + 1 - this.clock.now();
    this.stoppedAt = undefined;
    this.noteBacklog();
  }
}
