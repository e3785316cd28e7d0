import type { Wait } from './deadlock/wait.ts';
import { shownName } from './event.ts';
import { type Agent, isActive, NEVER, type Roster } from './roster.ts';

export interface GraphView {
  nodes: string[];
  edges: { from_agent: string; to_agent: string; resource: string }[];
  states: Record<string, 'active' | 'waiting' | 'completed'>;
}

export function graphViewOf(roster: Roster, open: readonly Wait[]): GraphView {
  const waiting = new Set(open.map(({ from }) => from));
  const agents = [...roster.agents.values()].sort((a, b) => a.joinedAt - b.joinedAt);
  const isDone = (agent: Agent): boolean => roster.isOver || (agent.doneAt !== NEVER && !isActive(agent));
  return {
    nodes: [...new Set(agents.map(({ name }) => shownName(name)))],
    edges: open.map(({ from, to, opening }) => ({
      from_agent: from.name,
      to_agent: to.name,
      resource: opening?.label ?? '',
    })),
    states: Object.fromEntries(
      agents.map((agent) => [
        shownName(agent.name),
        waiting.has(agent) ? 'waiting' : isDone(agent) ? 'completed' : 'active',
      ]),
    ),
  };
}
