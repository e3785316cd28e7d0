import type { Attributes, Context } from '@opentelemetry/api';
import { Agent } from './agent.ts';
import { derivedParent, type EventLog, type Stamp } from './events.ts';

/** Beyond this many agents, the workflows used longest ago are forgotten. Busy ones are spared up to the second. */
const MAX_AGENTS = { idle: 20_000, busy: 200_000 };

export class Workflow {
  readonly id: string;
  readonly events: EventLog;
  readonly agents = new Map<string, Agent>();
  /** The span that its events go under. */
  parent: Context | undefined;

  constructor(id: string, events: EventLog) {
    this.id = id;
    this.events = events;
  }

  emit(type: string, attributes: Attributes, stamp?: Stamp): void {
    attributes['tangle.workflow.id'] = this.id;
    this.parent ??= derivedParent(this.id);
    this.events.emit(type, this.parent, attributes, stamp);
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
