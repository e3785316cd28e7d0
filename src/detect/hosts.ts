import type { Event, Source } from './event.ts';
import type { Member } from './standing.ts';

const MAX_CLIENTS = 64;
const MAX_NODES = 256;

interface Hosted {
  source: Source;
  /** The times of its own first and latest events. To be named by another is not to have joined. */
  firstAt: number;
  latestAt: number;
}

/** Which clients host a workflow's agents, and what they call them. */
export class Hosts {
  /** With the process of each. */
  readonly clients = new Map<string, number>();
  readonly cancelled = new Set<string>();
  readonly agents = new Map<string, Hosted>();
  /** From the name in a framework's spans to the one that a decorator gives. */
  private readonly names = new Map<string, string>();

  get size(): number {
    return this.agents.size + this.names.size;
  }

  /** Takes an event that `client` sent, once its agent is on the roster. */
  note({ type, agent, label, time, source }: Event, client: string): void {
    if (this.clients.size < MAX_CLIENTS) this.clients.set(client, source.process);
    if (type === 'cancel') this.cancelled.add(agent);
    // Whoever sees an agent finish may say so, and an open span's agent is as its framework names it.
    if (agent === '' || type === 'complete' || type === 'cancel' || type === 'span_open') return;
    const isRenamed = type === 'register' && label !== '' && label !== agent;
    if (isRenamed && this.names.size < MAX_NODES) this.names.set(label, agent);
    const hosted = this.agents.get(agent) ?? { source, firstAt: time, latestAt: time };
    this.agents.set(agent, hosted);
    hosted.firstAt = Math.min(hosted.firstAt, time);
    hosted.latestAt = Math.max(hosted.latestAt, time);
    if (time === hosted.latestAt) hosted.source = source;
  }

  /** Whether a `register` tells only of a joining that has been noted. */
  hasNoted({ agent, label, time }: Event): boolean {
    return label === '' && this.agents.get(agent)?.firstAt === time;
  }

  /** Makes one agent of a decorated node and its framework's spans, which come later than its own events. */
  rename(event: Event): void {
    if ((event.link || event.step) && !event.source.client)
      event.agent = this.names.get(event.agent) ?? event.agent;
  }

  /** In the order in which they joined, which `joinedAt` gives for those that no client hosts. */
  membersOf(agents: readonly string[], joinedAt: (agent: string) => number): Member[] {
    const timeOf = (agent: string): number => this.agents.get(agent)?.firstAt ?? joinedAt(agent);
    return agents
      .toSorted((a, b) => timeOf(a) - timeOf(b))
      .map((agent) => ({ agent, client: this.agents.get(agent)?.source.client ?? null }));
  }
}
