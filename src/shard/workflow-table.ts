import type { Context } from '../detect/context.ts';
import type { Event } from '../detect/event.ts';
import { NEVER } from '../detect/roster.ts';
import { Workflow } from '../detect/workflow.ts';
import { hashText, SECOND_SEED } from '../support/hash.ts';
import { Recent } from '../support/recent.ts';
import { Counter, type Counters, type FORGETTING_REASONS } from './counters.ts';
import type { ShardSettings } from './protocol.ts';

/** For how long a Collector retries, and so for how long a span may come again. */
export const RETRY_HORIZON_MS = 5 * 60_000;
/** An ended workflow is kept for as long as a backlog can delay its spans, in multiples of `grace`. */
const LINGER_GRACES = 3;
const WORKFLOWS_SHARE = 0.8;
const TOMBSTONES_SHARE = 0.05;
/** Evicting down to this part of the budget spreads the cost of looking for victims. */
const LOW_WATER = 0.8;

interface Entry {
  workflow: Workflow;
  /** Events up to this time belong to an earlier run under the same id. */
  floor: number;
  bytes: number;
  isActive: boolean;
  isTouched: boolean;
}

/** A shard's workflows: creates them, gives each its reviews, and forgets them. */
export class WorkflowTable {
  private readonly entries = new Map<string, Entry>();
  private touched: Entry[] = [];
  private last: Entry | undefined;
  /** Those with something due at some time. */
  private readonly watched = new Set<Workflow>();
  private readonly tombstones: Recent<number>;
  private bytes = 0;
  private readonly settings: ShardSettings;
  private readonly context: Context;
  private readonly counters: Counters;

  constructor(settings: ShardSettings, context: Context, counters: Counters) {
    this.settings = settings;
    this.context = context;
    this.counters = counters;
    this.tombstones = new Recent({
      lifetimeMs: RETRY_HORIZON_MS,
      bytes: settings.memory * TOMBSTONES_SHARE,
      onOverflow: () => counters.add(Counter.overflows.ended_workflows),
    });
  }

  get(id: string): Workflow | undefined {
    return this.entries.get(id)?.workflow;
  }

  *all(): Iterable<Workflow> {
    for (const { workflow } of this.entries.values()) yield workflow;
  }

  apply(id: string, event: Event): void {
    const entry = this.last?.workflow.id === id ? this.last : (this.entries.get(id) ?? this.open(id, event));
    if (entry === undefined || event.time <= entry.floor) return;
    this.last = entry;
    entry.workflow.apply(event);
    this.touch(entry);
  }

  distrust(ids: Iterable<string> | undefined, now: number): void {
    for (const id of ids ?? this.entries.keys()) {
      const entry = this.entries.get(id);
      entry?.workflow.distrust(now);
      if (entry) this.touch(entry);
    }
  }

  /** Call after each batch. */
  settle(now: number): void {
    for (const entry of this.touched) {
      entry.isTouched = false;
      entry.workflow.settle(now);
      this.account(entry);
    }
    this.touched = [];
    this.last = undefined;
    if (this.bytes > this.settings.memory * WORKFLOWS_SHARE) this.evict(now);
  }

  reviewDue(now: number): void {
    for (const workflow of this.watched) {
      if (workflow.dueAt <= now) workflow.review(now);
      if (workflow.dueAt === Number.POSITIVE_INFINITY) this.watched.delete(workflow);
    }
  }

  /** Scans the workflows that have changed for deadlocks, and forgets those that are over or idle. */
  sweep(now: number): void {
    const { grace, idle } = this.settings;
    this.tombstones.age(now);
    for (const entry of this.entries.values()) {
      const { workflow } = entry;
      workflow.scan(now);
      this.account(entry);
      const quiet = now - workflow.lastArrival;
      if (quiet < LINGER_GRACES * grace) continue;
      if (workflow.isOver && !this.watched.has(workflow)) this.forget(entry, 'ended');
      else if (quiet >= idle) this.forget(entry, 'idle');
    }
  }

  private open(id: string, event: Event): Entry | undefined {
    const floor = this.tombstones.get(hashText(id), hashText(id, SECOND_SEED)) ?? NEVER;
    if (event.time <= floor || (event.type === 'end' && floor !== NEVER)) return undefined;
    const entry = {
      workflow: new Workflow(id, this.context),
      floor,
      bytes: 0,
      isActive: false,
      isTouched: false,
    };
    this.entries.set(id, entry);
    return entry;
  }

  private touch(entry: Entry): void {
    if (!entry.isTouched) this.touched.push(entry);
    entry.isTouched = true;
  }

  private account(entry: Entry): void {
    const { workflow } = entry;
    const { bytes, isOver } = workflow;
    this.bytes += bytes - entry.bytes;
    entry.bytes = bytes;
    this.counters.add(Counter.activeWorkflows, +!isOver - +entry.isActive);
    entry.isActive = !isOver;
    if (workflow.dueAt !== Number.POSITIVE_INFINITY) this.watched.add(workflow);
  }

  /** Oldest first: ended workflows, then those with nothing at stake, and only then the rest. */
  private evict(now: number): void {
    const target = this.settings.memory * WORKFLOWS_SHARE * LOW_WATER;
    const tiers: ((workflow: Workflow) => boolean)[] = [
      (workflow) => workflow.isOver && !this.watched.has(workflow),
      (workflow) => !this.watched.has(workflow) && workflow.openWaitCount(now) === 0,
      (workflow) => !this.watched.has(workflow),
      () => true,
    ];
    for (const isExpendable of tiers) {
      for (const entry of this.entries.values()) {
        if (this.bytes <= target) return;
        if (isExpendable(entry.workflow)) this.forget(entry, 'memory');
      }
    }
  }

  private forget({ workflow, bytes, isActive }: Entry, reason: (typeof FORGETTING_REASONS)[number]): void {
    const { id } = workflow;
    workflow.abandon();
    if (!isActive) this.tombstones.set(hashText(id), hashText(id, SECOND_SEED), workflow.lastEventTime);
    this.entries.delete(id);
    this.watched.delete(workflow);
    this.bytes -= bytes;
    this.counters.add(Counter.activeWorkflows, -isActive);
    this.counters.add(Counter.forgotten[reason]);
  }
}
