import { type Attributes, type Context, type SpanContext, trace } from '@opentelemetry/api';
import { Agent } from './agent.ts';
import { derivedParent, type EventLog, parentOf, type Stamp } from './events.ts';

/** Beyond this many agents, the workflows used longest ago are forgotten. Busy ones are spared up to the second. */
const MAX_AGENTS = { idle: 20_000, busy: 200_000 };
/** A larger workflow leaves its waits where they are, since each of its calls might move them all. */
const MAX_AGENTS_MOVED = 64;

export class Workflow {
  readonly id: string;
  readonly events: EventLog;
  readonly agents = new Map<string, Agent>();
  /** The span that its events go under. */
  private parent: Context | undefined;

  constructor(id: string, events: EventLog) {
    this.id = id;
    this.events = events;
  }

  emit(type: string, attributes: Attributes, stamp?: Stamp): void {
    attributes['tangle.workflow.id'] = this.id;
    this.parent ??= derivedParent(this.id);
    this.events.emit(type, this.parent, attributes, stamp);
  }

  /** @param isRouted another trace may be on another replica, which must then take over the open waits */
  goUnder(span: SpanContext, isRouted: boolean): void {
    const [before, after] = [this.parent, parentOf(span)];
    this.parent = after;
    if (!isRouted || before === undefined || this.agents.size > MAX_AGENTS_MOVED) return;
    if (trace.getSpanContext(before)?.traceId === span.traceId) return;
    for (const { name, waits } of this.agents.values()) {
      for (const wait of waits.stated()) {
        const attributes = { ...wait, 'tangle.workflow.id': this.id, 'tangle.agent.id': name };
        // With one stamp they cancel out, at a sidecar that gets both.
        const stamp = this.events.stamp();
        this.events.emit('wait_for', after, { ...attributes }, stamp);
        this.events.emit('release', before, attributes, stamp);
      }
    }
  }
}

/** The workflows and agents that this process hosts. */
export class Workflows {
  private readonly workflows = new Map<string, Workflow>();
  private newest: Workflow | undefined;
  private size = 0;
  private tidyAt = MAX_AGENTS.idle;
  private readonly events: EventLog;

  constructor(events: EventLog) {
    this.events = events;
  }

  find(id: string): Workflow | undefined {
    return this.workflows.get(id);
  }

  agentOf(workflowId: string, name: string): Agent {
    if (this.size > this.tidyAt) this.tidy();
    const workflow = this.workflows.get(workflowId) ?? new Workflow(workflowId, this.events);
    if (workflow !== this.newest) {
      this.workflows.delete(workflowId);
      this.workflows.set(workflowId, workflow);
      this.newest = workflow;
    }
    let agent = workflow.agents.get(name);
    if (agent === undefined) {
      agent = new Agent(name, workflow);
      workflow.agents.set(name, agent);
      this.size++;
    }
    return agent;
  }

  restate(): void {
    for (const { agents } of this.workflows.values()) for (const agent of agents.values()) agent.restate();
  }

  private tidy(): void {
    for (const { id, agents } of this.workflows.values()) {
      if (this.size <= MAX_AGENTS.idle / 2) break;
      if (this.size <= MAX_AGENTS.busy && agents.values().some(({ isBusy }) => isBusy)) continue;
      this.workflows.delete(id);
      this.size -= agents.size;
    }
    this.newest = undefined;
    this.tidyAt = this.size + MAX_AGENTS.idle / 2;
  }
}
