import type { Context } from '../detect/context.ts';
import type { Event } from '../detect/event.ts';
import { NEVER } from '../detect/roster.ts';
import type { Workflow } from '../detect/workflow.ts';
import { hashText, SECOND_SEED } from '../support/hash.ts';
import { Recent } from '../support/recent.ts';
import { Counter, type Counters, type FORGETTING_REASONS } from './counters.ts';
import { type Circumstances, victimsAmong } from './eviction.ts';
import { Extent, type Particulars } from './journal/page.ts';
import type { Scribe } from './journal/scribe.ts';
import type { Legacies } from './legacies.ts';
import type { ShardSettings } from './protocol.ts';
import { WorkflowRecord } from './record.ts';

/** For how long a Collector retries, and so for how long a span may come again. */
export const RETRY_HORIZON_MS = 5 * 60_000;
/** An ended workflow is kept for as long as a backlog can delay its spans, in multiples of `grace`. */
const LINGER_GRACES = 3;
const SHARES = { workflows: 0.8, seen_spans: 0.07, ended_workflows: 0.13 };
const LINGERING_SHARE = 0.1;
/** Evicting down to this part of the budget spreads the cost of looking for victims. */
const LOW_WATER = { ended: 0.7, others: 0.9 };
/** If all that is left must stay, a new search for victims waits this long. */
const FUTILE_EVICTION_MS = 100;
/** The part of the budget to which one workflow has a right. */
const FAIR_SHARE = 0.25;
/** A workflow sleeps as it ends, or once about this many of others' events have gone by, before its objects grow old. */
const EVENTS_BEFORE_SLEEP = 2048;

/** Allows for the time between pings, and for a client's clock. */
const LIVENESS_SLACK_MS = 2 * 60_000;

/** An operator may come to a stuck workflow hours later, and must still be able to act on it. */
const isAttended = ({ awake, lastEventTime }: WorkflowRecord, quiet: number): boolean =>
  awake?.isWithinReach(lastEventTime + quiet - LIVENESS_SLACK_MS) === true;

export interface TableParts {
  context: Context;
  counters: Counters;
  /** Undefined if nothing is stored. */
  scribe: Scribe | undefined;
  legacies: Legacies;
  /** Enough has been reported for one reply, and the rest must wait for the next. */
  isReplyFull(): boolean;
}

/** A shard's workflows: creates them, gives each its reviews, and forgets them. */
export class WorkflowTable {
  readonly records = new Map<string, WorkflowRecord>();
  /** Those with something due, and when. A tick reads the time here, without a visit to each workflow. */
  private readonly watched = new Map<WorkflowRecord, number>();
  private readonly tombstones: Recent<number>;
  private readonly seen: Recent;
  private evictFrom = 0;
  private batch = 0;
  private touched: WorkflowRecord[] = [];
  /** Those touched in the stretch of events before this one, and in this one. */
  private drowsy: WorkflowRecord[] = [];
  private stretch = { records: [] as WorkflowRecord[], firstBatch: 0, events: 0 };
  private readonly settings: ShardSettings;
  private readonly context: Context;
  private readonly counters: Counters;
  private readonly parts: TableParts;

  constructor(settings: ShardSettings, parts: TableParts) {
    const { context, counters } = parts;
    this.parts = parts;
    this.settings = settings;
    this.context = context;
    this.counters = counters;
    const recent = <V>(name: 'seen_spans' | 'ended_workflows'): Recent<V> =>
      new Recent({
        lifetimeMs: RETRY_HORIZON_MS,
        bytes: settings.memory * SHARES[name],
        onOverflow: () => counters.add(Counter.overflows[name]),
      });
    this.tombstones = recent('ended_workflows');
    this.seen = recent('seen_spans');
  }

  /** Nothing is due, and nothing is to be evicted. */
  get isAtRest(): boolean {
    return this.watched.size === 0 && this.counters.get(Counter.isFull) === 0;
  }

  /** Undefined if the event belongs to a run that has ended and been forgotten. */
  recordFor(id: string, event: Event): WorkflowRecord | undefined {
    return this.records.get(id) ?? this.open(id, event);
  }

  /** False if the event is a repeat, or is from an earlier run. */
  apply(record: WorkflowRecord, event: Event): boolean {
    if (event.time <= record.floor) return false;
    this.stretch.events++;
    this.touch(record);
    return record.apply(event, this.seen);
  }

  distrust(ids: Iterable<string> | undefined, now: number): void {
    for (const id of ids ?? this.records.keys()) {
      const record = this.records.get(id);
      record?.distrust(now);
      if (record?.awake) this.touch(record);
      else if (record?.isActive) this.parts.scribe?.erase(record);
    }
  }

  restore(
    stored: Particulars & Pick<WorkflowRecord, 'saved' | 'savedIn'>,
    events: readonly Event[],
    now: number,
  ): void {
    const { id, floor, settledUpTo, lastArrival, lastEventTime, cutAt, saved, savedIn } = stored;
    const record = new WorkflowRecord(id, floor, settledUpTo, this.context);
    this.records.set(id, record);
    for (const event of events) record.apply(event, this.seen);
    Object.assign(record, { lastArrival, lastEventTime, cutAt, saved, savedIn, unsaved: undefined });
    const legacies = this.parts.legacies.of(id);
    record.awake?.resume(legacies, now);
    record.awake?.settle(now);
    if (legacies.some(({ type }) => type === 'stall')) record.noteSilence(now);
    this.account(record);
    this.putToSleep(record, now);
  }

  /** Whether one that has ended is worth restoring. Room must be left for the older ones that have not. */
  mayLinger({ lastArrival }: Particulars, now: number): boolean {
    const hasRoom = this.counters.get(Counter.workflowBytes) < this.settings.memory * LINGERING_SHARE;
    return hasRoom && now - lastArrival < LINGER_GRACES * this.settings.grace;
  }

  /** They are restored from the newest to the oldest, and must be kept the other way round. */
  turnOver(): void {
    const records = [...this.records.values()].reverse();
    this.records.clear();
    for (const record of records) this.records.set(record.id, record);
  }

  /** Remembers only that it has ended, so that its spans do not start it again. */
  bury({ id, lastEventTime }: Particulars): void {
    this.tombstones.set(hashText(id), hashText(id, SECOND_SEED), lastEventTime);
  }

  visit(id: string): Workflow | undefined {
    const record = this.records.get(id);
    if (record) this.touch(record);
    return record?.wake();
  }

  census(now: number): { agents: number; waits: number } {
    const census = { agents: 0, waits: 0 };
    for (const record of this.records.values()) {
      if (!record.isActive) continue;
      census.agents += record.agentCount;
      census.waits += record.openWaitCount(now);
    }
    return census;
  }

  /**
   * Call after each batch.
   * @param room the part of its share of memory that it may use just now
   */
  settle(now: number, room: number): void {
    for (const record of this.touched) {
      record.awake?.settle(now);
      this.account(record);
      if (!record.isActive) this.putToSleep(record, now);
    }
    this.touched = [];
    this.batch++;
    if (this.stretch.events >= EVENTS_BEFORE_SLEEP) this.putQuietToSleep(now);
    const budget = this.settings.memory * SHARES.workflows * room;
    const isOver = (): boolean => this.counters.get(Counter.workflowBytes) > budget;
    if (isOver() && now >= this.evictFrom) {
      this.evict(budget, now);
      if (isOver()) this.evictFrom = now + FUTILE_EVICTION_MS;
    }
    this.counters.set(Counter.isFull, +isOver());
  }

  reviewDue(now: number): void {
    for (const [record, dueAt] of this.watched) {
      if (dueAt > now) continue;
      if (this.parts.isReplyFull()) return;
      record.awake?.review(now);
      this.account(record);
    }
  }

  /** Scans the workflows that have changed for deadlocks and the silent ones for stalls, and forgets those that are over or idle. */
  sweep(now: number): void {
    const { grace, idle, silence } = this.settings;
    this.tombstones.age(now);
    this.seen.age(now);
    for (const record of this.records.values()) {
      if (this.parts.isReplyFull()) return;
      record.compact();
      const quiet = now - record.lastArrival;
      // What would have broken the silence may be on its way for as long as any other span.
      const isSilent = record.isActive && now >= this.context.dueAt(record.lastArrival + silence);
      if (isSilent) record.noteSilence(now);
      // One that sleeps is small enough for the search of each of its waits to have been complete.
      if (record.awake) {
        record.awake.scan(now);
        this.account(record);
        if (isSilent) this.putToSleep(record, now);
      }
      if (quiet < LINGER_GRACES * grace) continue;
      if (!record.isActive && !this.watched.has(record)) this.forget(record, 'ended');
      else if (quiet >= idle && !record.mayStall && !isAttended(record, quiet)) this.forget(record, 'idle');
    }
  }

  private open(id: string, event: Event): WorkflowRecord | undefined {
    const floor = this.tombstones.get(hashText(id), hashText(id, SECOND_SEED)) ?? NEVER;
    // The application's own spans may close long after the run inside them.
    const isLeftOver = floor !== NEVER && (event.type === 'scope' || event.type === 'trace_end');
    if (event.time <= floor || isLeftOver) return undefined;
    const record = new WorkflowRecord(id, floor, NEVER, this.context);
    this.records.set(id, record);
    return record;
  }

  private touch(record: WorkflowRecord): void {
    if (record.batch === this.batch) return;
    if (record.batch < this.stretch.firstBatch) this.stretch.records.push(record);
    record.batch = this.batch;
    this.touched.push(record);
  }

  private putQuietToSleep(now: number): void {
    const { records, firstBatch } = this.stretch;
    for (const record of this.drowsy) if (record.batch < firstBatch) this.putToSleep(record, now);
    this.drowsy = records;
    this.stretch = { records: [], firstBatch: this.batch, events: 0 };
  }

  private putToSleep(record: WorkflowRecord, now: number): void {
    if (!record.maySleep || this.watched.has(record)) return;
    record.sleep(now);
    this.account(record);
  }

  private account(record: WorkflowRecord): void {
    const { bytes, isActive } = record;
    record.takeStock();
    this.parts.scribe?.note(record);
    this.counters.add(Counter.workflowBytes, record.bytes - bytes);
    this.counters.add(Counter.activeWorkflows, +record.isActive - +isActive);
    const dueAt = record.awake?.dueAt ?? Number.POSITIVE_INFINITY;
    if (dueAt === Number.POSITIVE_INFINITY) this.watched.delete(record);
    else this.watched.set(record, dueAt);
  }

  private evict(budget: number, now: number): void {
    const circumstances: Circumstances = {
      now,
      grace: this.settings.grace,
      fairBytes: budget * FAIR_SHARE,
      dueAt: (record) => this.watched.get(record),
    };
    for (const [kind, records] of victimsAmong(this.records.values(), circumstances)) {
      for (const record of records) {
        // Only for the ended ones is it worth going further than we must.
        const target = budget * (kind === 'ended' ? LOW_WATER.ended : LOW_WATER.others);
        if (this.counters.get(Counter.workflowBytes) <= target) break;
        this.forget(record, 'memory');
        this.counters.add(Counter.evicted[kind]);
      }
    }
  }

  private forget(record: WorkflowRecord, reason: (typeof FORGETTING_REASONS)[number]): void {
    const { id, bytes, isActive } = record;
    record.awake?.abandon();
    record.release();
    if (isActive || record.saved === Extent.Whole) this.parts.scribe?.erase(record);
    if (!isActive) this.bury(record);
    this.records.delete(id);
    this.watched.delete(record);
    this.counters.add(Counter.workflowBytes, -bytes);
    this.counters.add(Counter.activeWorkflows, -isActive);
    this.counters.add(Counter.forgotten[reason]);
  }
}
