import { createEvent, type Event, type EventType, UNKNOWN_SOURCE } from '../event.ts';
import type { Hosts } from '../hosts.ts';
import { type Agent, isActive, NEVER, type Roster } from '../roster.ts';
import type { Wait } from './wait.ts';

/** An event of these types can change who waits for whom. */
export const bearsOnWaits = (type: EventType): boolean =>
  type === 'wait_for' || type === 'release' || type === 'complete' || type === 'cancel' || type === 'end';

export interface WaitState {
  roster: Roster;
  waits: Iterable<Wait>;
  hosts: Hosts | undefined;
  /** The tool calls that are open. */
  requests: readonly Event[];
}

/**
 * Events that give the same waits, whatever comes later or comes again. What has been released is among
 * them, since its wait may yet be sent a second time. Of an agent that is done, that alone is enough.
 */
export function essentialsOf({ roster, waits, hosts, requests }: WaitState): Event[] {
  const { endedAt, isOver } = roster;
  const events = endedAt === NEVER ? [] : [createEvent('end', endedAt, '')];
  for (const agent of roster.agents.values()) {
    if (agent.doneAt > endedAt) events.push(createEvent('complete', agent.doneAt, agent.name));
    if (!isOver && isActive(agent)) events.push(joiningOf(agent, endedAt, hosts));
  }
  for (const wait of waits) wait.recount(Math.max(endedAt, wait.from.doneAt, wait.to.doneAt), events);
  return events.map((event) => {
    const { link } = event;
    if (link === undefined) return event;
    if (!requests.some((request) => request.link === link)) return { ...event, link: undefined };
    // A tool's span closes its wait only by answering the request. With an id, that awaits no model call.
    return { ...event, type: 'request', link: { ...link, id: link.id || 1, parent: 0 } };
  });
}

/** It keeps the order of joining, and the workflow from looking over. */
function joiningOf(
  { name, joinedAt, activeAt, doneAt }: Agent,
  endedAt: number,
  hosts: Hosts | undefined,
): Event {
  const { firstAt = joinedAt, source = UNKNOWN_SOURCE } = hosts?.agents.get(name) ?? {};
  const event = createEvent('register', firstAt > Math.max(doneAt, endedAt) ? firstAt : activeAt, name);
  event.source = source;
  return event;
}
