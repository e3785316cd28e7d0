import type { Context } from './context.ts';
import { clientWaitsOf, MAX_INQUIRY } from './deadlock/client-waits.ts';
import { essentialsOf } from './deadlock/essentials.ts';
import { WaitGraph } from './deadlock/wait-graph.ts';
import { type Event, isNamed } from './event.ts';
import type { Legacy } from './finding.ts';
import { type GraphView, graphViewOf } from './graph-view.ts';
import { Hosts } from './hosts.ts';
import { Lineage } from './lineage.ts';
import { Timeline } from './loops/timeline.ts';
import { takeAsRestated } from './restatements.ts';
import { NEVER, Roster } from './roster.ts';
import { OpenCalls } from './stalls/open-calls.ts';
import { OpenSpans } from './stalls/open-spans.ts';
import { pendingOf } from './stalls/pending.ts';
import { Stall } from './stalls/stall.ts';
import type { ClientWait, Standing } from './standing.ts';

/** Rough sizes on the heap, for keeping within the memory limit. */
const BYTES = { workflow: 1200, agent: 200, wait: 250, waitEvent: 350, linkedSpan: 300 };

const MAX_TRACE_ENDS = 64;

/** One workflow's detectors. It is synchronous, does no I/O, and is told the time. */
export class Workflow {
  /** How often a call of one of `wait_tools` has opened or closed a wait. */
  toolWaitMarks = 0;
  private readonly id: string;
  private readonly roster = new Roster();
  readonly timeline: Timeline;
  private waits: WaitGraph | undefined;
  private tree: { lineage: Lineage; calls: OpenCalls } | undefined;
  private announced: OpenSpans | undefined;
  private traceEnds: Event[] | undefined;
  private hosts: Hosts | undefined;
  private stall: Stall | undefined;
  private readonly context: Context;

  constructor(id: string, settledUpTo: number, context: Context) {
    this.id = id;
    this.context = context;
    this.timeline = new Timeline(id, settledUpTo, context);
  }

  get isOver(): boolean {
    return this.roster.isOver;
  }

  /** Something has been reported of it that may yet need following up. */
  get hasFindings(): boolean {
    return this.timeline.hasFindings || this.waits?.hasFindings === true || this.stall !== undefined;
  }

  /** It has a cycle of waits, confirmed or not. */
  get isDeadlocked(): boolean {
    return this.waits?.hasFindings === true;
  }

  get isStalled(): boolean {
    return this.stall !== undefined;
  }

  get agentCount(): number {
    return this.roster.agents.size;
  }

  /** When `review` next has something to do. */
  get dueAt(): number {
    return Math.min(this.timeline.dueAt, this.waits?.dueAt ?? Number.POSITIVE_INFINITY);
  }

  get bytes(): number {
    const agents = this.roster.agents.size + (this.hosts?.size ?? 0);
    const spans = (this.tree?.lineage.size ?? 0) + (this.announced?.size ?? 0);
    const parts = agents * BYTES.agent + spans * BYTES.linkedSpan;
    const waits = this.waits ? this.waits.size * BYTES.wait + this.waits.eventCount * BYTES.waitEvent : 0;
    return BYTES.workflow + parts + this.timeline.bytes + waits;
  }

  /** False if it only repeats what a client has said before. */
  apply(event: Event): boolean {
    const { type, source } = event;
    if (source.client !== null && takeAsRestated(event, this.hosts, this.waits, this.announced)) return false;
    this.hosts?.rename(event);
    if (type === 'span_open' || type === 'span_close') {
      this.announced ??= new OpenSpans();
      this.announced.take(event);
    } else if (!this.applyToDetectors(event)) {
      this.context.overflow('agents');
      return true;
    }
    if (source.client !== null) {
      this.hosts ??= new Hosts();
      this.hosts.note(event, source.client);
    }
    this.stall?.close(this.isOver ? 'workflow_ended' : type === 'span_open' ? 'superseded' : 'new_work');
    this.stall = undefined;
    return true;
  }

  /** It is stuck, and a client through which it could be freed was alive at this time. */
  isWithinReach(time: number): boolean {
    const isAlive = (process: number): boolean => this.context.lastHeardFrom(process) >= time;
    return this.hasFindings && this.hosts?.clients.values().some(isAlive) === true;
  }

  vouch(waits: readonly ClientWait[]): void {
    this.waits?.vouch(waits);
  }

  /** Undefined if no client has taken part. */
  standingOf(detectionId: string, agents: readonly string[], now: number): Standing | undefined {
    if (this.hosts === undefined) return undefined;
    const names = new Set(agents);
    const waits = this.waits?.open(now).filter(({ from }) => names.has(from.name));
    const { laps = 0, end, isSimilar } = this.timeline.episodeOf(detectionId) ?? {};
    return {
      members: this.hosts.membersOf(agents, (agent) => this.roster.agents.get(agent)?.joinedAt ?? 0),
      clients: [...this.hosts.clients.keys()],
      waits: clientWaitsOf(waits ?? []).slice(0, MAX_INQUIRY),
      laps,
      // A client's latest send always looks new until the span of the model call that reworded it comes.
      isLeft: end !== undefined && !(isSimilar && end.reason === 'new_work'),
    };
  }

  /** Call after each batch of events. */
  settle(now: number): void {
    const lineage = this.tree?.lineage;
    if (lineage && lineage.amendedFrom !== Number.POSITIVE_INFINITY) {
      this.timeline.amend(lineage.amendedFrom);
      lineage.amendedFrom = Number.POSITIVE_INFINITY;
    }
    this.waits?.settle(now);
    this.timeline.settle(now);
  }

  /** Whether it would be a stall if nothing more came. It may say so wrongly, but never the opposite. */
  get mayStall(): boolean {
    return !this.isOver && (this.waits ?? this.tree ?? this.announced) !== undefined;
  }

  /**
   * Call once it has been silent for long enough.
   * @param since the time of its last event, and `arrivedAt` when that came
   */
  noteSilence(since: number, arrivedAt: number, now: number): void {
    if (this.isOver || this.stall) return;
    this.waits?.inquire(now);
    if (this.waits?.hasFindings) return;
    const waits = this.waits?.pending(now, this.hosts?.cancelled) ?? [];
    const { calls, lineage } = this.tree ?? {};
    const unfinished = {
      waits,
      announced: this.announced?.open ?? [],
      requests: calls?.requests ?? [],
      lineage,
      traceEnds: this.traceEnds ?? [],
    };
    const { outageAt, settings } = this.context;
    // One that was long silent before an outage is unlikely to have finished just then.
    const doubtedUpTo = arrivedAt + settings.silence / 2 <= outageAt ? NEVER : outageAt;
    const pending = pendingOf(unfinished, this.roster.endedAt, doubtedUpTo);
    if (pending.length > 0) this.stall = new Stall(this.id, pending, since, this.context);
  }

  reviewStall(): void {
    this.stall?.review();
  }

  review(now: number): void {
    if (this.waits && this.waits.dueAt <= now) this.waits.review(now);
    if (this.timeline.dueAt <= now) this.timeline.review(now);
  }

  /** The second line of deadlock detection, for cycles too long for the search that each wait gets. */
  scan(now: number): void {
    this.waits?.scan(now);
  }

  /** Some of its spans were shed. What they might have disproved is given up. */
  distrust(now: number): void {
    this.waits?.distrust();
    this.timeline.distrust(now);
    this.tree = this.announced = undefined;
  }

  essentials(): Event[] {
    const { roster, hosts } = this;
    return essentialsOf({
      roster,
      hosts,
      waits: this.waits?.all ?? [],
      requests: this.tree?.calls.requests ?? [],
    });
  }

  /** All the events that its detectors still hold, some of them twice. */
  remains(): Event[] {
    const { lineage, calls } = this.tree ?? {};
    const others = [lineage?.events, calls?.requests, this.announced?.open, this.traceEnds];
    return [this.timeline.remains, ...others, this.essentials()].flatMap((events) => events ?? []);
  }

  /** Call once its events have been applied again after a restart. */
  resume(legacies: readonly Legacy[], now: number): void {
    const deadlocks = legacies.filter(({ type, isConfirmed }) => type === 'deadlock' && isConfirmed);
    this.waits?.resume(
      deadlocks.map(({ agents }) => agents),
      now,
    );
  }

  /** It is about to be forgotten. */
  abandon(): void {
    this.waits?.abandon();
    this.timeline.abandon();
    this.stall?.abandon();
  }

  openWaitCount(now: number): number {
    return this.waits?.open(now).length ?? 0;
  }

  view(now: number): GraphView {
    return graphViewOf(this.roster, this.waits?.open(now) ?? []);
  }

  /** False if there was no room for an agent. */
  private applyToDetectors(event: Event): boolean {
    const { type, link } = event;
    if (link) this.applyToTree(event);
    if (type === 'end') {
      this.roster.endedAt = Math.max(this.roster.endedAt, event.time);
      this.waits?.noteBreak(event);
      this.tree?.calls.observe(event);
    } else if (type === 'trace_end') {
      this.traceEnds = [...(this.traceEnds?.slice(1 - MAX_TRACE_ENDS) ?? []), event];
      this.tree?.calls.observe(event);
    } else if (event.agent !== '' && type !== 'request' && !this.applyToAgents(event)) return false;
    const isAside =
      link !== undefined &&
      (type === 'scope' ? link.role !== 'agent' : type === 'request' || type === 'content');
    if (!isAside && type !== 'wait_for' && type !== 'release') this.timeline.add(event);
    return true;
  }

  private applyToTree(event: Event): void {
    this.announced?.close(event.link?.id ?? 0);
    if (this.tree === undefined) {
      const calls = new OpenCalls((request, { time, arrivedAt }) =>
        this.markToolWait({ ...request, type: 'release', time: Math.max(time, request.time), arrivedAt }),
      );
      const lineage = new Lineage(this.context, (request) => {
        if (calls.open(request)) this.markToolWait({ ...request, type: 'wait_for' });
      });
      this.tree = { lineage, calls };
    }
    this.tree.lineage.add(event);
    if (event.link?.id !== 0 && event.type !== 'request') this.tree.calls.observe(event);
  }

  /** A call of one of `wait_tools` is a wait, if it is known who made it. */
  private markToolWait(event: Event): void {
    if (event.target === '' || !isNamed(event)) return;
    this.toolWaitMarks++;
    this.applyToAgents(event);
  }

  /** False if there was no room for an agent. */
  private applyToAgents(event: Event): boolean {
    const { roster } = this;
    const { type, time } = event;
    const agent = roster.find(event.agent, time);
    const target = event.target === '' ? agent : roster.find(event.target, time);
    if (agent === undefined || target === undefined) return false;
    if (type === 'complete' || type === 'cancel') {
      roster.finish(agent, time);
      this.waits?.noteBreak(event);
      return true;
    }
    // A release is often the tidying-up of an agent that has already been cancelled.
    if (type !== 'release') roster.act(agent, time);
    if (type === 'handoff') roster.act(target, time);
    else if (type === 'wait_for' || type === 'release') {
      this.waits ??= new WaitGraph(this.id, roster, this.context);
      this.waits.mark(agent, target, event);
    }
    return true;
  }
}
