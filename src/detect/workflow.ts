import type { Context } from './context.ts';
import { WaitGraph } from './deadlock/wait-graph.ts';
import type { Event } from './event.ts';
import { Timeline } from './loops/timeline.ts';
import { type Agent, isActive, NEVER, Roster } from './roster.ts';

/** Rough sizes on the heap, for keeping within the memory limit. */
const BYTES = { workflow: 1200, agent: 200, wait: 600, event: 260 };

export interface GraphView {
  nodes: string[];
  edges: { from_agent: string; to_agent: string; resource: string }[];
  states: Record<string, 'active' | 'waiting' | 'completed'>;
}

/** One workflow's detectors. It is synchronous, does no I/O, and is told the time. */
export class Workflow {
  private readonly id: string;
  private readonly roster = new Roster();
  private readonly timeline: Timeline;
  private waits: WaitGraph | undefined;
  private readonly context: Context;

  constructor(id: string, context: Context) {
    this.id = id;
    this.context = context;
    this.timeline = new Timeline(id, context);
  }

  get isOver(): boolean {
    return this.roster.isOver;
  }

  /** Something has been reported of it that may yet need following up. */
  get hasFindings(): boolean {
    return this.timeline.hasFindings || this.waits?.hasFindings === true;
  }

  get agentCount(): number {
    return this.roster.agents.size;
  }

  /** When `review` next has something to do. */
  get dueAt(): number {
    return Math.min(this.timeline.dueAt, this.waits?.dueAt ?? Number.POSITIVE_INFINITY);
  }

  get bytes(): number {
    const parts = this.roster.agents.size * BYTES.agent + this.timeline.size * BYTES.event;
    return BYTES.workflow + parts + (this.waits?.size ?? 0) * BYTES.wait;
  }

  apply(event: Event): void {
    if (event.type === 'end') {
      this.roster.endedAt = Math.max(this.roster.endedAt, event.time);
      this.waits?.noteBreak(event);
    } else if (event.agent !== '' && !this.applyToAgents(event)) {
      this.context.overflow('agents');
      return;
    }
    if (event.type !== 'wait_for' && event.type !== 'release') this.timeline.add(event);
  }

  /** Call after each batch of events. */
  settle(now: number): void {
    this.waits?.settle(now);
    this.timeline.settle(now);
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
  }

  /** It is about to be forgotten. */
  abandon(): void {
    this.waits?.abandon();
    this.timeline.abandon();
  }

  openWaitCount(now: number): number {
    return this.waits?.open(now).length ?? 0;
  }

  view(now: number): GraphView {
    const open = this.waits?.open(now) ?? [];
    const waiting = new Set(open.map(({ from }) => from));
    const agents = [...this.roster.agents.values()].sort((a, b) => a.joinedAt - b.joinedAt);
    const isDone = (agent: Agent): boolean => this.isOver || (agent.doneAt !== NEVER && !isActive(agent));
    return {
      nodes: agents.map(({ name }) => name),
      edges: open.map(({ from, to, opening }) => ({
        from_agent: from.name,
        to_agent: to.name,
        resource: opening?.label ?? '',
      })),
      states: Object.fromEntries(
        agents.map((agent) => [
          agent.name,
          waiting.has(agent) ? 'waiting' : isDone(agent) ? 'completed' : 'active',
        ]),
      ),
    };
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
