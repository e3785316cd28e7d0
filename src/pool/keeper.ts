import type { Legacy } from '../detect/finding.ts';
import { Counter } from '../shard/counters.ts';
import { shardOf } from '../shard/placement.ts';
import type { Message, Reply } from '../shard/protocol.ts';
import type { Journal } from '../storage/journal.ts';
import type { DetectorTime } from './detector-time.ts';
import type { Lane } from './lane.ts';

/** So that the next process can tell when we stopped. */
const HEARTBEAT_MS = 1000;

export interface KeeperOptions {
  journal: Journal;
  time: DetectorTime;
  legacies(): Legacy[];
}

/** Keeps the journal and the shards in step: stores what they write, and starts them from it. */
export class Keeper {
  private stampedAt = Number.NEGATIVE_INFINITY;
  private isCarrying = false;
  private readonly lanes: readonly Lane[];
  private readonly options: KeeperOptions;

  constructor(lanes: readonly Lane[], options: KeeperOptions) {
    this.lanes = lanes;
    this.options = options;
  }

  take({ pages = [] }: Reply, { generation }: Message): void {
    for (const page of pages) this.append(page, generation);
  }

  /** Restores the shards that need it. Call only while all that has been written is committed. */
  async restore(): Promise<void> {
    const { lanes } = this;
    const { journal } = this.options;
    if (lanes.every(({ state }) => state !== 'empty')) return;
    const legacies = Map.groupBy(this.options.legacies(), ({ workflowId }) =>
      shardOf(workflowId, lanes.length),
    );
    await Promise.all(
      lanes.map(
        (lane, shard) =>
          lane.state === 'empty' &&
          lane.restore({ legacies: legacies.get(shard) ?? [], pages: journal.read() }),
      ),
    );
  }

  async tend(): Promise<void> {
    const { lanes } = this;
    const { journal, time } = this.options;
    if (lanes.some(({ state }) => state !== 'ready')) return;
    const { now } = time.read();
    const isAnyActive = lanes.some(({ thread }) => thread.counters.get(Counter.activeWorkflows) > 0);
    if (isAnyActive && now - this.stampedAt >= HEARTBEAT_MS) this.append(null, journal.generation);
    journal.tidy(now);
    if (this.isCarrying || !journal.isCarrying) return;
    this.isCarrying = true;
    if (await this.carry(false)) journal.noteCarried();
    this.isCarrying = false;
  }

  /** For a shutdown: saves all that is under way, and not only the waits. */
  async saveAll(): Promise<void> {
    await this.carry(true);
    this.append(null, this.options.journal.generation);
  }

  private async carry(isWhole: boolean): Promise<boolean> {
    const done = await Promise.all(this.lanes.map((lane) => lane.repeat({ kind: 'carry', isWhole })));
    return done.every(Boolean);
  }

  private append(page: Uint8Array | null, generation: number): void {
    const stamp = this.options.time.stamp();
    this.stampedAt = stamp.now;
    this.options.journal.append(page, generation, stamp);
  }
}
