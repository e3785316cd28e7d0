import { type Event, isNamed, type Turn } from '../event.ts';
import { follows } from './members.ts';

const MAX_SEQUENCES = 64;
const PLACES_KEPT = 8;
const MAX_AGENTS_AT_A_PLACE = 16;

/** For each recent sequence of turns, who had its recent places. A place taken only by tools has nobody. */
export type Turns = Map<string, Map<number, string[]>>;

/**
 * The handoffs that a turn implies. It is linked to the places on both sides of it, because quick
 * turns can be stamped out of order.
 */
export function handoffsOf(turns: Turns, event: Event): Event[] {
  const { sequence, place } = event.turn as Turn;
  const places = turns.get(sequence) ?? new Map<number, string[]>();
  turns.delete(sequence);
  turns.set(sequence, places);
  dropOldest(turns, MAX_SEQUENCES);

  const isFirstHere = !places.has(place);
  const here = places.get(place) ?? [];
  places.set(place, here);
  dropOldest(places, PLACES_KEPT);
  const before = nearest(places, place, -1);
  const after = nearest(places, place, 1);
  const handoff = (agent: string, target: string): Event => ({ ...event, type: 'handoff', agent, target });
  const { agent } = event;
  if (agent === '') return isFirstHere ? before.flatMap((from) => after.map((to) => handoff(from, to))) : [];
  if (here.includes(agent) || here.length === MAX_AGENTS_AT_A_PLACE) return [];
  here.push(agent);
  return [...before.map((from) => handoff(from, agent)), ...after.map((to) => handoff(agent, to))];
}

/** For each recent lane, the agent's run that ended last in it. */
export type LastRuns = Map<number, Event>;

/** Outside a graph, an agent that starts once another in its lane has finished has taken over from it. */
export function succeed(lastRuns: LastRuns, run: Event): Event | undefined {
  if (!isNamed(run)) return undefined;
  const lane = run.link?.lane ?? 0;
  const previous = lastRuns.get(lane);
  lastRuns.delete(lane);
  lastRuns.set(lane, run);
  dropOldest(lastRuns, MAX_SEQUENCES);
  if (previous === undefined || !follows(run, previous)) return undefined;
  return { ...run, type: 'handoff', agent: previous.agent, target: run.agent };
}

function nearest(places: Map<number, string[]>, place: number, direction: number): string[] {
  let at = place + direction;
  while (places.get(at)?.length === 0) at += direction;
  return places.get(at) ?? [];
}

function dropOldest<K>(map: Map<K, unknown>, limit: number): void {
  if (map.size > limit) map.delete(map.keys().next().value as K);
}
