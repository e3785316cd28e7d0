import { Case } from '../case.ts';
import type { Context } from '../context.ts';
import type { Event } from '../event.ts';
import { cyclicComponents } from '../graph.ts';
import type { Agent, Roster } from '../roster.ts';
import { clientWaitsOf, MAX_INQUIRY } from './client-waits.ts';
import { describeDeadlock } from './describe.ts';
import type { Wait } from './wait.ts';

/** A strongly connected component, and the waits that make it one. */
interface Knot {
  members: Set<Agent>;
  waits: Wait[];
}

interface Deadlock {
  case: Case;
  members: Set<Agent>;
  /** The time of its latest wait. */
  closedAt: number;
}

const isOpen = (wait: Wait): boolean => wait.opening !== undefined;
const hasStood = (wait: Wait): boolean => isOpen(wait) && wait.hasStood;
const firstOf = (members: Set<Agent>): Agent => members.values().next().value as Agent;
const isWithin = (part: Set<Agent>, whole: Set<Agent> | undefined): boolean =>
  [...part].every((agent) => whole?.has(agent));

/** Follows the knots in a workflow's waits through their life cycle, so that each is one detection. */
export class Deadlocks {
  /** When a wait in a knot will next have stood for long enough. */
  dueAt = Number.POSITIVE_INFINITY;
  private confirmed: Deadlock[] = [];
  private suspected: Deadlock[] = [];
  /** For each agent lately in a deadlock that broke, its members and when. */
  private readonly breakups = new Map<Agent, { members: Set<Agent>; at: number }>();
  private readonly workflowId: string;
  private readonly roster: Roster;
  private readonly context: Context;

  constructor(workflowId: string, roster: Roster, context: Context) {
    this.workflowId = workflowId;
    this.roster = roster;
    this.context = context;
  }

  get any(): boolean {
    return this.confirmed.length + this.suspected.length > 0;
  }

  get confirmedMembers(): Set<Agent> {
    return new Set(this.confirmed.flatMap(({ members }) => [...members]));
  }

  /** @param brokenAt the latest event time at which anything was released or finished since the last review */
  review(now: number, brokenAt: number): void {
    const proven = this.knots(hasStood);
    this.resolveBroken(proven, now, brokenAt);
    this.dueAt = this.holdRemnants(proven, now);
    const open = this.knots(isOpen);
    const earlier = this.suspectsByKnot(open);
    this.confirm(proven, (knot) => take(earlier, open.get(firstOf(knot.members))));

    const settled = new Set(this.confirmed.map(({ members }) => open.get(firstOf(members))));
    this.suspected = [];
    for (const knot of new Set(open.values())) {
      for (const wait of knot.waits) {
        if (!wait.hasStood) this.dueAt = Math.min(this.dueAt, this.context.standsAt(wait.standingSince));
      }
      this.inquire(knot.waits);
      if (!settled.has(knot)) this.suspected.push(this.follow(knot, take(earlier, knot)));
    }
    for (const leftOver of earlier.values()) leftOver.case.close('superseded');
  }

  /** A confirmed deadlock stays so: forgetting it does not free its agents. */
  abandon(): void {
    for (const deadlock of this.suspected) deadlock.case.close('retracted');
    for (const deadlock of this.confirmed) deadlock.case.abandon();
  }

  /** All are asked about whenever one is new, since only answers given after the cycle closed prove it. */
  private inquire(waits: readonly Wait[]): void {
    if (waits.length > MAX_INQUIRY || waits.every(({ asked, opening }) => asked === opening)) return;
    for (const wait of waits) wait.asked = wait.opening;
    const stated = clientWaitsOf(waits);
    if (stated.length === 0) return;
    this.context.inquire({
      workflow: this.workflowId,
      waits: stated,
      isWhole: stated.length === waits.length,
    });
  }

  /** The knot of each agent that is in one. */
  private knots(counts: (wait: Wait) => boolean): Map<Agent, Knot> {
    const waitsOf = (agent: Agent): Wait[] => agent.waits?.filter(counts) ?? [];
    const knots = new Map<Agent, Knot>();
    const successors = (agent: Agent): Agent[] => waitsOf(agent).map(({ to }) => to);
    for (const component of cyclicComponents(this.roster.agents.values(), successors)) {
      const members = new Set(component);
      const knot = { members, waits: component.flatMap(waitsOf).filter(({ to }) => members.has(to)) };
      for (const agent of component) knots.set(agent, knot);
    }
    return knots;
  }

  private resolveBroken(proven: Map<Agent, Knot>, now: number, brokenAt: number): void {
    this.confirmed = this.confirmed.filter(({ case: record, members, closedAt }) => {
      if (isWithin(members, proven.get(firstOf(members))?.members)) return true;
      record.close(
        brokenAt < closedAt ? 'retracted' : this.roster.isOver ? 'workflow_ended' : 'cycle_broken',
      );
      const breakup = { members, at: now };
      for (const agent of members) this.breakups.set(agent, breakup);
      return false;
    });
  }

  /**
   * What is left of a broken deadlock may be unravelling too, so it is taken out of `proven` until it
   * has stood by itself. Returns when the first will have.
   */
  private holdRemnants(proven: Map<Agent, Knot>, now: number): number {
    for (const [agent, { at }] of this.breakups)
      if (this.context.dueAt(at) <= now) this.breakups.delete(agent);
    const confirmed = this.confirmedMembers;
    let dueAt = Number.POSITIVE_INFINITY;
    for (const { members, waits } of new Set(proven.values())) {
      const breakup = this.breakups.get(firstOf(members));
      if (!breakup || !isWithin(members, breakup.members)) continue;
      if (waits.some(({ standingSince }) => standingSince > breakup.at)) continue;
      if ([...members].some((agent) => confirmed.has(agent))) continue;
      for (const agent of members) proven.delete(agent);
      dueAt = Math.min(dueAt, this.context.dueAt(breakup.at));
    }
    return dueAt;
  }

  private suspectsByKnot(open: Map<Agent, Knot>): Map<Knot | undefined, Deadlock> {
    const suspects = new Map<Knot | undefined, Deadlock>();
    for (const deadlock of this.suspected) {
      const knot = [...deadlock.members].map((agent) => open.get(agent)).find((each) => each !== undefined);
      if (knot && !suspects.has(knot)) suspects.set(knot, deadlock);
      else deadlock.case.close('retracted');
    }
    return suspects;
  }

  private confirm(proven: Map<Agent, Knot>, suspectFor: (knot: Knot) => Deadlock | undefined): void {
    const known = new Map<Knot | undefined, Deadlock>();
    for (const deadlock of this.confirmed) {
      const knot = proven.get(firstOf(deadlock.members));
      if (known.has(knot)) deadlock.case.close('superseded');
      else known.set(knot, deadlock);
    }
    this.confirmed = [...new Set(proven.values())].map((knot) => {
      if (known.has(knot)) return this.follow(knot, known.get(knot));
      const finding = describeDeadlock(knot.waits);
      const record = suspectFor(knot)?.case ?? new Case(this.workflowId, finding, this.context);
      record.confirm(finding);
      return deadlockOf(record, knot);
    });
  }

  /** Carries a detection over to the knot as it is now, or opens one. */
  private follow(knot: Knot, earlier: Deadlock | undefined): Deadlock {
    if (earlier?.members.size === knot.members.size && isWithin(earlier.members, knot.members))
      return earlier;
    const finding = describeDeadlock(knot.waits);
    const record = earlier?.case ?? new Case(this.workflowId, finding, this.context);
    record.describe(finding);
    return deadlockOf(record, knot);
  }
}

function deadlockOf(record: Case, { members, waits }: Knot): Deadlock {
  const closedAt = waits.reduce((latest, wait) => Math.max(latest, (wait.opening as Event).time), 0);
  return { case: record, members, closedAt };
}

function take<K, V>(map: Map<K, V>, key: K): V | undefined {
  const value = map.get(key);
  map.delete(key);
  return value;
}
