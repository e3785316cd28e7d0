import { createEvent, type Event, type EventType } from '../event.ts';
import { type Agent, isActive, NEVER, type Roster } from '../roster.ts';
import type { Wait } from './wait.ts';

/** An event of these types can change who waits for whom. */
export const bearsOnWaits = (type: EventType): boolean =>
  type === 'wait_for' || type === 'release' || type === 'complete' || type === 'cancel' || type === 'end';

/**
 * The fewest events that give the same waits, whatever comes later or comes again. What has been closed
 * is among them, since its wait may yet be sent a second time.
 */
export function essentialsOf(roster: Roster, waits: Iterable<Wait>, now: number): Event[] {
  const { endedAt, isOver } = roster;
  const events = endedAt === NEVER ? [] : [createEvent('end', endedAt, '')];
  for (const agent of roster.agents.values()) {
    if (agent.doneAt > endedAt) events.push(createEvent('complete', agent.doneAt, agent.name));
    if (!isOver && isActive(agent)) events.push(joiningOf(agent, endedAt));
  }
  for (const wait of waits) {
    wait.refresh(endedAt, now);
    const { from, to, opening, releasedAt } = wait;
    if (releasedAt > Math.max(endedAt, from.doneAt, to.doneAt))
      events.push({ ...createEvent('release', releasedAt, from.name), target: to.name });
    if (opening) events.push(opening.link ? requestOf(opening, opening.link) : opening);
  }
  return events;
}

/** It keeps the order of joining, and the workflow from looking over. */
function joiningOf({ name, joinedAt, activeAt, doneAt, waits }: Agent, endedAt: number): Event {
  const event = createEvent('register', joinedAt > Math.max(doneAt, endedAt) ? joinedAt : activeAt, name);
  event.source = waits?.find(({ opening }) => opening)?.opening?.source ?? event.source;
  return event;
}

/** A tool's span closes its wait only by answering the request. With an id, that awaits no model call. */
const requestOf = (opening: Event, link: NonNullable<Event['link']>): Event => ({
  ...opening,
  type: 'request',
  link: { ...link, id: link.id || 1, parent: 0 },
});
