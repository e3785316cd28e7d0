import type { Context } from '../context.ts';
import type { Event } from '../event.ts';
import type { Resolution } from '../finding.ts';
import type { Onset } from './lead-up.ts';

export const MAX_EPISODES = 256;

/** A stretch of a workflow's time line during which some agents went round in a loop. */
export interface Episode {
  type: 'livelock' | 'coordination_deadlock';
  /** In execution order. */
  members: string[];
  /** One lap of the loop. */
  pattern: Event[];
  /** The event that made it a loop. */
  trigger: Event;
  startedAt: number;
  /** Only a livelock has one. */
  onset: Onset | undefined;
  /** By our clock, when the last of the events that prove it arrived. Infinity while it has too few laps. */
  provenAt: number;
  laps: number;
  latest: Event;
  /** For a livelock: it is a poll. For a handoff cycle: there is content to judge its members by. */
  isExcused: boolean;
  /** Its repeats are not word for word. */
  isSimilar: boolean;
  /** How many small new things its members have done since the last sighting. */
  asides: number;
  tokens: number;
  end: { reason: Resolution; time: number; arrivedAt: number } | undefined;
}

/** A workflow's episodes, in the order in which they began. */
export interface Episodes {
  all: Episode[];
  running: Episode[];
}

export function begin(episodes: Episodes, episode: Episode, context: Context): boolean {
  if (episodes.all.length === MAX_EPISODES) {
    context.overflow('loops');
    return false;
  }
  episodes.all.push(episode);
  episodes.running.push(episode);
  return true;
}

/** Ends the running episodes that `applies` picks, and returns them. */
export function endWhere(
  episodes: Episodes,
  { time, arrivedAt }: Event,
  reason: Resolution,
  applies: (episode: Episode) => boolean,
): Episode[] {
  const ended = episodes.running.filter(applies);
  for (const episode of ended) episode.end = { reason, time, arrivedAt };
  if (ended.length > 0) episodes.running = episodes.running.filter(({ end }) => end === undefined);
  return ended;
}

export const lastArrival = (events: readonly Event[]): number =>
  events.reduce((latest, { arrivedAt }) => Math.max(latest, arrivedAt), Number.NEGATIVE_INFINITY);
