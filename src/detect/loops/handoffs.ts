import type { Context } from '../context.ts';
import type { Event } from '../event.ts';
import { cyclicComponents, walk } from '../graph.ts';
import { begin, type Episode, type Episodes, endWhere, lastArrival } from './episode.ts';

export const MAX_ROUTES = 1 << 16;
/** Searches for rings are paid for in routes looked at, so that their cost stays in step with the input. */
const INITIAL_CREDIT = 1 << 16;
const CREDIT_PER_HANDOFF = 32;

/** All the handoffs from one agent to another. */
interface Route {
  first: Event;
  /** A decorator states the very handoffs that a framework's spans imply, so the two are counted apart. */
  stated: number;
  implied: number;
  cycle: Episode | undefined;
}

export interface HandoffGraph {
  routes: Map<string, Map<string, Route>>;
  size: number;
  credit: number;
}

export const createHandoffGraph = (): HandoffGraph => ({
  routes: new Map(),
  size: 0,
  credit: INITIAL_CREDIT,
});

const routeOf = (graph: HandoffGraph, from: string, to: string): Route | undefined =>
  graph.routes.get(from)?.get(to);

const countOf = (route: Route | undefined): number => (route ? Math.max(route.stated, route.implied) : 0);

export function observeHandoff(
  graph: HandoffGraph,
  handoff: Event,
  episodes: Episodes,
  context: Context,
): void {
  const { agent: from, target: to } = handoff;
  if (from === to) return;
  graph.credit += CREDIT_PER_HANDOFF;
  const known = routeOf(graph, from, to);
  if (known) {
    const before = countOf(known);
    known[handoff.link ? 'implied' : 'stated']++;
    if (known.cycle && countOf(known) > before) countLap(graph, known.cycle, handoff, context);
    return;
  }
  if (graph.size === MAX_ROUTES) {
    context.overflow('handoffs');
    return;
  }
  const route = { first: handoff, stated: +!handoff.link, implied: +!!handoff.link, cycle: undefined };
  graph.routes.set(from, (graph.routes.get(from) ?? new Map()).set(to, route));
  graph.size++;

  const back = routeOf(graph, to, from);
  if (back) beginCycle([back, route], handoff, episodes, context);
  if (!back || episodes.running.some(isRing)) findRing(graph, handoff, episodes, context);
}

/** Forgets the routes of a cycle that is over, so that a recurrence is found afresh. */
export function forgetCycle(graph: HandoffGraph, { pattern }: Episode): void {
  for (const { agent, target } of pattern) if (graph.routes.get(agent)?.delete(target)) graph.size--;
}

const isRing = ({ type, members }: Episode): boolean =>
  type === 'coordination_deadlock' && members.length > 2;

function findRing(graph: HandoffGraph, handoff: Event, episodes: Episodes, context: Context): void {
  if (!graph.routes.has(handoff.target)) return;
  if (graph.credit < 0) {
    context.overflow('handoffs');
    return;
  }
  const targetsOf = (agent: string): string[] => {
    const targets = [...(graph.routes.get(agent)?.keys() ?? [])];
    graph.credit -= targets.length;
    return targets;
  };
  // The component of the search's starting point is the last to be completed.
  const members = new Set(cyclicComponents([handoff.target], targetsOf).at(-1));
  if (!members.has(handoff.agent) || !members.has(handoff.target)) return;

  const routes = walk(handoff.target, (agent) => targetsOf(agent).filter((target) => members.has(target)))
    .flatMap((agent) => [...(graph.routes.get(agent)?.values() ?? [])])
    .filter(({ first }) => members.has(first.target));
  const hasPair = routes.some(({ first }) => routeOf(graph, first.target, first.agent));
  const isInside = (episode: Episode): boolean =>
    isRing(episode) && members.has(episode.members[0] as string);
  const same = episodes.running.find(
    (episode) => isInside(episode) && episode.members.length === members.size,
  );
  if (same && !hasPair) {
    for (const route of routes) route.cycle = same;
    return;
  }
  endWhere(episodes, handoff, 'superseded', isInside);
  if (!hasPair) beginCycle(routes, handoff, episodes, context);
}

function beginCycle(routes: Route[], trigger: Event, episodes: Episodes, context: Context): void {
  const pattern = routes.map(({ first }) => first);
  const cycle: Episode = {
    type: 'coordination_deadlock',
    members: [...new Set(pattern.map(({ agent }) => agent))],
    pattern,
    trigger,
    startedAt: pattern.reduce((earliest, { time }) => Math.min(earliest, time), trigger.time),
    onset: undefined,
    provenAt: context.settings.minLaps === 1 ? lastArrival(pattern) : Number.POSITIVE_INFINITY,
    laps: 1,
    latest: trigger,
    isExcused: false,
    isSimilar: false,
    asides: 0,
    tokens: 0,
    end: undefined,
  };
  if (begin(episodes, cycle, context)) for (const route of routes) route.cycle = cycle;
}

function countLap(graph: HandoffGraph, cycle: Episode, handoff: Event, context: Context): void {
  if (cycle.end) return;
  cycle.latest = handoff;
  const { agent: from, target: to } = handoff;
  const before = cycle.laps;
  if (isRing(cycle)) cycle.laps += +(to === cycle.trigger.target);
  else cycle.laps = Math.min(countOf(routeOf(graph, from, to)), countOf(routeOf(graph, to, from)));
  const { minLaps } = context.settings;
  if (before < minLaps && cycle.laps >= minLaps) cycle.provenAt = handoff.arrivedAt;
}
