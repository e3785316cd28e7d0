import { compareEvents, type Event } from '../event.ts';
import { anchorOf, type Finding, listNames, MAX_EVIDENCE, timestampOf } from '../finding.ts';
import { walk } from '../graph.ts';
import type { Agent } from '../roster.ts';
import type { Wait } from './wait.ts';

const MAX_NAMES_IN_CHAIN = 6;
const openingOf = (wait: Wait): Event => wait.opening as Event;

function compareWaits(a: Wait, b: Wait): number {
  const [first, second] = [openingOf(a), openingOf(b)];
  return first.time - second.time || a.from.joinedAt - b.from.joinedAt || compareEvents(first, second);
}

/** @param waits the open waits inside one strongly connected component */
export function describeDeadlock(waits: Wait[]): Finding {
  const ordered = waits.toSorted(compareWaits);
  const targets = new Map<Agent, Agent[]>(ordered.map(({ from }) => [from, []]));
  for (const { from, to } of ordered) targets.get(from)?.push(to);
  const agents = walk((ordered[0] as Wait).from, (agent) => targets.get(agent) ?? []).map(({ name }) => name);
  return {
    type: 'deadlock',
    certainty: 'structural',
    severity: 'critical',
    agents,
    tool: null,
    laps: 0,
    tokens: null,
    summary: summarise(agents, waits.length),
    evidence: ordered.slice(0, MAX_EVIDENCE).map((wait) => ({
      agent: wait.from.name,
      waits_for: wait.to.name,
      resource: openingOf(wait).label || null,
      since: timestampOf(openingOf(wait)),
    })),
    anchor: anchorOf(openingOf(ordered.at(-1) as Wait)),
  };
}

function summarise(agents: string[], waitCount: number): string {
  const [first, ...others] = agents;
  if (others.length === 0) return `${first} is waiting for itself.`;
  if (waitCount > agents.length || agents.length > MAX_NAMES_IN_CHAIN) {
    return `${listNames(agents)} are waiting for one another.`;
  }
  return `${first} is waiting for ${[...others, first].join(', which is waiting for ')}.`;
}
