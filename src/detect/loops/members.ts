import type { Event } from '../event.ts';
import { CLOCK_SLACK_MS } from '../step.ts';

export const startOf = (event: Event): number => event.step?.start ?? event.link?.start ?? event.time;
export const follows = (later: Event, earlier: Event): boolean =>
  earlier.time <= startOf(later) + CLOCK_SLACK_MS;

/**
 * Whether two agents, or two instances of one, were at work side by side. Only model calls tell:
 * tools and nodes also overlap whatever runs inside them.
 */
export function areConcurrent(first: string, second: string, steps: readonly Event[]): boolean {
  const calls = steps.filter(
    ({ agent, step }) => step?.kind === 'model' && (agent === first || agent === second),
  );
  return calls.some((call, at) => {
    const previous = calls[at - 1];
    if (previous === undefined || follows(call, previous)) return false;
    return first === second || previous.agent !== call.agent;
  });
}

/** The agents linked to a sighting by sends in the stretch, or that took turns with its agent there. */
export function membersOf(sighting: Event, stretch: readonly Event[]): Set<string> {
  const neighbours = new Map<string, string[]>();
  const link = (from: string, to: string): void => {
    const known = neighbours.get(from);
    if (known) known.push(to);
    else neighbours.set(from, [to]);
  };
  const turnTakers = new Set<string>();
  for (const { step, agent, target } of stretch) {
    if (step) turnTakers.add(agent);
    else if (target !== '') {
      link(agent, target);
      link(target, agent);
    }
  }

  const members = new Set([sighting.agent]);
  for (const member of members) {
    for (const neighbour of neighbours.get(member) ?? []) members.add(neighbour);
    if (!turnTakers.has(member)) continue;
    for (const other of turnTakers) {
      if (!members.has(other) && !areConcurrent(member, other, stretch)) members.add(other);
    }
  }
  return members;
}
