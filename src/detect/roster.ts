import type { Wait } from './deadlock/wait.ts';

export const MAX_AGENTS = 1 << 17;
export const NEVER = Number.NEGATIVE_INFINITY;

/** Times are those of events, so that the order of arrival does not matter. */
export interface Agent {
  readonly name: string;
  readonly index: number;
  joinedAt: number;
  activeAt: number;
  doneAt: number;
  /** Its waits, open or not: one for each agent that it has waited for. */
  waits: Wait[] | undefined;
}

/** Finishing wins a tie, since an agent's last act and its completion often share a millisecond. */
export const isActive = (agent: Agent): boolean => agent.activeAt > agent.doneAt;

/** Who is in a workflow, and who has finished. */
export class Roster {
  readonly agents = new Map<string, Agent>();
  /** When the whole run ended. */
  endedAt = NEVER;
  private activeAt = NEVER;
  private activeCount = 0;
  private anyDone = false;

  get isOver(): boolean {
    return (
      (this.endedAt !== NEVER && this.endedAt >= this.activeAt) || (this.anyDone && this.activeCount === 0)
    );
  }

  /** Being named by another agent makes one known, but not active. Undefined if the roster is full. */
  find(name: string, time: number): Agent | undefined {
    let agent = this.agents.get(name);
    if (agent === undefined) {
      if (this.agents.size === MAX_AGENTS) return undefined;
      agent = {
        name,
        index: this.agents.size,
        joinedAt: time,
        activeAt: NEVER,
        doneAt: NEVER,
        waits: undefined,
      };
      this.agents.set(name, agent);
    } else if (time < agent.joinedAt) agent.joinedAt = time;
    return agent;
  }

  act(agent: Agent, time: number): void {
    if (time <= agent.activeAt) return;
    if (!isActive(agent) && time > agent.doneAt) this.activeCount++;
    agent.activeAt = time;
    if (time > this.activeAt) this.activeAt = time;
  }

  finish(agent: Agent, time: number): void {
    if (time <= agent.doneAt) return;
    if (isActive(agent) && time >= agent.activeAt) this.activeCount--;
    agent.doneAt = time;
    this.anyDone = true;
  }
}
