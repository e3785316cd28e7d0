import { type Context, LARGE_WORKFLOW } from '../context.ts';
import type { Event } from '../event.ts';
import { hasCycle } from '../graph.ts';
import { type Agent, MAX_AGENTS, NEVER, type Roster } from '../roster.ts';
import type { ClientWait } from '../standing.ts';
import { clientWaitsOf, MAX_INQUIRY } from './client-waits.ts';
import { Deadlocks } from './deadlocks.ts';
import { Wait } from './wait.ts';

export const MAX_WAITS = 1 << 18;
/** How many waits the search for each new wait may look at. Longer cycles are left to the scan. */
const SEARCH_BUDGET = 128;
/** A review goes through every wait. Resting in proportion keeps one huge workflow from taking the thread. */
const REST_MS_PER_WAIT = 0.02;

const keyOf = (from: Agent, to: Agent): number => from.index * MAX_AGENTS + to.index;

/** Who waits for whom in one workflow. Looks for cycles as waits open, and again in a periodic scan. */
export class WaitGraph {
  /** About how many events its waits hold. */
  eventCount = 0;
  private readonly waits = new Map<number, Wait>();
  private deadlocks: Deadlocks | undefined;
  private needsReview = false;
  private changedSinceScan = false;
  private brokenAt = NEVER;
  private restsUntil = NEVER;
  private readonly workflowId: string;
  private readonly roster: Roster;
  private readonly context: Context;

  constructor(workflowId: string, roster: Roster, context: Context) {
    this.workflowId = workflowId;
    this.roster = roster;
    this.context = context;
  }

  get size(): number {
    return this.waits.size;
  }

  get all(): Iterable<Wait> {
    return this.waits.values();
  }

  get hasFindings(): boolean {
    return this.deadlocks?.any === true;
  }

  get dueAt(): number {
    const dueAt = this.needsReview ? NEVER : (this.deadlocks?.dueAt ?? Number.POSITIVE_INFINITY);
    return Math.max(dueAt, this.restsUntil);
  }

  /** Takes a `wait_for` or a `release`. */
  mark(from: Agent, to: Agent, event: Event): void {
    const wait = this.waitBetween(from, to);
    if (wait === undefined) return;
    const before = wait.opening;
    this.eventCount -= wait.eventCount;
    wait.mark(event);
    this.eventCount += wait.eventCount;
    wait.refresh(this.roster.endedAt, event.arrivedAt);
    if (wait.opening === before) return;
    if (before !== undefined) this.noteBreak(event);
    if (wait.opening === undefined) return;
    this.changedSinceScan = true;
    this.needsReview ||= leadsTo(to, from);
  }

  /** The `wait_for` that this one repeats, if there was one. */
  originalOf({ agent, target, time }: Event): Event | undefined {
    return this.find(agent, target)?.waitAt(time);
  }

  /** Something ended, which can only break cycles. The waits that it ended are found when next needed. */
  noteBreak(event: Event): void {
    if (!this.hasFindings) return;
    this.needsReview = true;
    this.brokenAt = Math.max(this.brokenAt, event.time);
  }

  /** Asks the clients about its open waits. A release may have been lost, or routed to another replica. */
  inquire(now: number): void {
    const waits = clientWaitsOf(this.open(now)).slice(0, MAX_INQUIRY);
    if (waits.length > 0) this.context.inquire({ workflow: this.workflowId, waits, isWhole: false });
  }

  /** These waits were all open at one moment, as their clients have said. */
  vouch(vouched: readonly ClientWait[]): void {
    for (const { agent, target, time } of vouched) {
      const wait = this.find(agent, target);
      if (wait?.opening?.time === time) wait.hasStood = this.needsReview = true;
    }
  }

  /**
   * Call once its events have been applied again after a restart.
   * @param deadlocks the members of each that had been confirmed, whose waits need not stand anew
   */
  resume(deadlocks: readonly string[][], now: number): void {
    for (const members of deadlocks.map((names) => new Set(names))) {
      for (const name of members) {
        for (const wait of this.roster.agents.get(name)?.waits ?? [])
          wait.hasStood ||= members.has(wait.to.name);
      }
    }
    if (this.needsReview || deadlocks.length > 0) this.review(now);
    else this.scan(now);
  }

  settle(now: number): void {
    if (this.needsReview && this.waits.size <= LARGE_WORKFLOW) this.review(now);
  }

  scan(now: number): void {
    if (!this.changedSinceScan) return;
    this.changedSinceScan = false;
    if (this.roster.isOver) return;
    const targets = (agent: Agent): Agent[] =>
      agent.waits?.filter(({ opening }) => opening !== undefined).map(({ to }) => to) ?? [];
    if (hasCycle([...this.roster.agents.values()], targets)) this.review(now);
  }

  review(now: number): void {
    for (const wait of this.open(now)) wait.hasStood ||= this.context.standsAt(wait.standingSince) <= now;
    this.deadlocks ??= new Deadlocks(this.workflowId, this.roster, this.context);
    this.deadlocks.review(now, this.brokenAt);
    this.needsReview = false;
    this.brokenAt = NEVER;
    if (this.waits.size > LARGE_WORKFLOW) this.restsUntil = now + this.waits.size * REST_MS_PER_WAIT;
  }

  open(now: number): Wait[] {
    const open: Wait[] = [];
    for (const wait of this.waits.values()) {
      wait.refresh(this.roster.endedAt, now);
      if (wait.opening !== undefined) open.push(wait);
    }
    return open;
  }

  /**
   * The openings of the waits that are holding agents up. A cancel takes the waits on its agent out of
   * every cycle, but if a client has not released one, its waiter has been left hanging.
   */
  pending(now: number, cancelled: ReadonlySet<string> | undefined): Event[] {
    return [...this.waits.values()].flatMap((wait) => {
      wait.refresh(this.roster.endedAt, now);
      if (wait.opening || !cancelled?.has(wait.to.name)) return wait.opening ?? [];
      const opening = wait.openingAfter(Math.max(this.roster.endedAt, wait.from.doneAt));
      return opening?.source.client ? opening : [];
    });
  }

  /** Spans were lost, and a release may have been among them. */
  distrust(): void {
    const stuck = this.deadlocks?.confirmedMembers;
    for (const wait of this.waits.values()) {
      if (wait.hasStood && stuck?.has(wait.from) && stuck.has(wait.to)) continue;
      this.eventCount -= wait.eventCount;
      wait.void();
    }
    this.needsReview ||= this.hasFindings;
  }

  abandon(): void {
    this.deadlocks?.abandon();
  }

  private find(agent: string, target: string): Wait | undefined {
    const [from, to] = [this.roster.agents.get(agent), this.roster.agents.get(target)];
    return from && to && this.waits.get(keyOf(from, to));
  }

  private waitBetween(from: Agent, to: Agent): Wait | undefined {
    const key = keyOf(from, to);
    let wait = this.waits.get(key);
    if (wait !== undefined) return wait;
    if (this.waits.size === MAX_WAITS) {
      this.context.overflow('waits');
      return undefined;
    }
    wait = new Wait(from, to);
    this.waits.set(key, wait);
    if (from.waits === undefined) from.waits = [wait];
    else from.waits.push(wait);
    return wait;
  }
}

/** A breadth-first search along open waits that gives up when its budget is spent. */
function leadsTo(start: Agent, goal: Agent): boolean {
  if (start.waits === undefined) return false;
  const reached = [start];
  let budget = SEARCH_BUDGET;
  for (const agent of reached) {
    for (const { opening, to } of agent.waits ?? []) {
      if (budget-- === 0) return false;
      if (opening === undefined) continue;
      if (to === goal) return true;
      if (!reached.includes(to)) reached.push(to);
    }
  }
  return false;
}
