import type { Context } from '../../detect/context.ts';
import { areInOneTrace, type Event } from '../../detect/event.ts';
import { hashText, SECOND_SEED } from '../../support/hash.ts';
import { Recent } from '../../support/recent.ts';
import { shardOf } from '../placement.ts';
import type { RestoredTrace, StoredPage } from '../protocol.ts';
import type { WorkflowTable } from '../workflow-table.ts';
import { type Entry, Extent, entriesOf } from './page.ts';

/** Makes a step equal to no other, since the news that would have ended its loop may have been lost. */
function estrange(event: Event): void {
  if (Number.isNaN(event.digest) || event.type === 'scope') return;
  event.digest = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
  if (event.step) event.step.ownDigest = event.digest;
}

/** One may be listed twice, if another's events lie between its own. */
function tracesOf(workflow: string, events: readonly Event[]): RestoredTrace[] {
  const traced = events.filter(({ span0, span1 }) => (span0 | span1) !== 0);
  const isFollowed = traced.some(({ link }) => link !== undefined);
  return traced
    .filter((event, at) => at === 0 || !areInOneTrace(event, traced[at - 1] as Event))
    .map(({ trace0, trace1, trace2, trace3 }) => ({
      words: [trace0, trace1, trace2, trace3],
      workflow,
      isFollowed,
    }));
}

/** Brings one shard's workflows back from the journal, which it reads from the newest entry to the oldest. */
export class Restoration {
  /** A workflow's older entries have been replaced by the one that it was restored from. */
  private readonly finished = new Recent({ lifetimeMs: 0, bytes: Number.POSITIVE_INFINITY, onOverflow() {} });
  private readonly additions = new Map<string, Entry[]>();
  private readonly place: { index: number; shards: number };
  private readonly table: WorkflowTable;
  private readonly context: Context;

  constructor(place: Restoration['place'], table: WorkflowTable, context: Context) {
    this.place = place;
    this.table = table;
    this.context = context;
  }

  /** Returns the traces of the workflows that the page completes. */
  read({ generation, entries }: StoredPage, now: number): RestoredTrace[] {
    return entriesOf(entries)
      .reverse()
      .filter(({ id }) => shardOf(id, this.place.shards) === this.place.index)
      .flatMap((entry) => this.take(entry, generation, now));
  }

  /** Additions to an entry that has been deleted are those of a workflow that had ended. */
  finish(): void {
    for (const [latest] of this.additions.values()) if (latest && !latest.isActive) this.table.bury(latest);
    this.table.turnOver();
  }

  private take(entry: Entry, generation: number, now: number): RestoredTrace[] {
    const { id, extent } = entry;
    const key = [hashText(id), hashText(id, SECOND_SEED)] as const;
    if (this.finished.has(...key)) return [];
    const entries = this.additions.get(id) ?? [];
    const latest = entries[0] ?? entry;
    entries.push(entry);
    if (extent === Extent.Addition) {
      this.additions.set(id, entries);
      return [];
    }
    this.additions.delete(id);
    this.finished.add(...key);
    if (entry.isEmpty) return [];
    if (!latest.isActive && extent === Extent.Waits && !this.table.mayLinger(latest, now)) {
      this.table.bury(latest);
      return [];
    }
    const events = entries.reverse().flatMap((each) => each.events());
    for (const event of events) if (event.arrivedAt <= this.context.outageAt) estrange(event);
    // Of a workflow that was not saved whole, the latest events may be missing.
    const lastArrival = extent === Extent.Whole || !latest.isActive ? latest.lastArrival : now;
    this.table.restore({ ...latest, lastArrival, saved: extent, savedIn: generation }, events, now);
    return tracesOf(id, events);
  }
}
