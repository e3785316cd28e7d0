import type { Context } from '../context.ts';
import { areTied, type Event } from '../event.ts';
import { begin, type Episode, type Episodes, endWhere, lastArrival } from './episode.ts';
import { onsetOf } from './lead-up.ts';
import { membersOf, startOf } from './members.ts';
import { News } from './news.ts';
import { isPolling } from './polling.ts';
import { enter, keepSteps, type Ring } from './ring.ts';
import { areTwins, sightingsOf } from './sightings.ts';

/** An agent that has done this many other things since a sighting has moved on, however small they were. */
const MAX_ASIDES = 6;
/** Two texts may be alike by chance, and it takes three to tell rewording from editing. */
const MIN_SIMILAR_SIGHTINGS = 3;

/** A new call of such a tool may be the repair of what is failing, though it gets only a receipt. */
const CHANGING_TOOL = /edit|write|patch|replace|insert|install|create|update|delete|remove/i;

/** Takes sends and steps that are tied in time, and begins, extends or ends livelocks. */
export function observeSteps(ring: Ring, tied: readonly Event[], episodes: Episodes, context: Context): void {
  const { window, minRepeats, silence } = context.settings;
  const previous = ring.steps.at(-1);
  if (previous && (tied[0] as Event).time - previous.time > silence) keepSteps(ring, () => false);
  // Trimmed in bulk, which is cheaper than a shift for each step.
  const excess = ring.steps.length - window;
  if (excess >= window) keepSteps(ring, (_, at) => at >= excess);

  let repeats: Event[] | undefined;
  for (const event of tied) {
    const twins = enter(ring, event, window);
    if (twins < 0) continue;
    const step = ring.steps.at(-1) as Event;
    if (episodes.running.length > 0) continueLoops(episodes, ring);
    if (twins < minRepeats) continue;
    repeats = repeats?.filter((other) => !areTwins(other, step)) ?? [];
    repeats.push(step);
  }

  for (const step of repeats ?? []) {
    if (isInLoop(episodes, step.agent)) continue;
    const episode = findLoop(ring, step, Math.max(window, tied.length), minRepeats);
    if (episode && !episode.members.some((member) => isInLoop(episodes, member)))
      begin(episodes, episode, context);
  }
}

function isInLoop({ running }: Episodes, agent: string): boolean {
  return running.some(({ type, members }) => type === 'livelock' && members.includes(agent));
}

/**
 * Whether a step shows that repeating `sighting` is part of some progress. Anything new does, for a
 * message. What an agent says between its own calls does not, and a call that keeps failing is excused
 * only by real work.
 */
function breaks(step: Event, news: number, sighting: Event): boolean {
  if (news < News.Remark) return false;
  const call = sighting.step;
  if (call?.kind !== 'tool' || call.outcome === 'transfer') return true;
  if (call.outcome !== 'failed')
    return news > News.Remark || (step.agent !== sighting.agent && sighting.agent !== '');
  if (news === News.Work || step.step?.kind === 'prompt') return true;
  const hasSucceeded = step.step?.kind === 'tool' && step.step.outcome !== 'failed';
  return hasSucceeded && (step.label === sighting.label || CHANGING_TOOL.test(step.label));
}

function continueLoops(episodes: Episodes, ring: Ring): void {
  const step = ring.steps.at(-1) as Event;
  const news = ring.news.at(-1) as number;
  const involves = ({ type, members }: Episode): boolean =>
    type === 'livelock' &&
    (members.includes(step.agent) || (step.target !== '' && members.includes(step.target)));
  if (news >= News.Remark) {
    const isOver = ({ trigger, asides }: Episode): boolean =>
      breaks(step, news, trigger) || asides === MAX_ASIDES;
    endWhere(episodes, step, 'new_work', (episode) => involves(episode) && isOver(episode));
  }
  for (const episode of episodes.running) {
    if (!involves(episode)) continue;
    episode.latest = step;
    episode.tokens += ring.tokens.at(-1) as number;
    if (news >= News.Remark) episode.asides++;
    if (!areTwins(step, episode.trigger)) continue;
    episode.laps++;
    episode.asides = 0;
  }
}

/** Whether `step` has been seen more than `minRepeats` times in a row with no news from a member between. */
function findLoop(ring: Ring, step: Event, window: number, minRepeats: number): Episode | undefined {
  const steps = ring.steps.slice(-window);
  const sightings = sightingsOf(step, steps);
  const first = sightings.at(-minRepeats - 1);
  if (first === undefined) return undefined;
  const stretch = steps.slice(steps.findIndex((other) => areTied(other, first)));
  const levels = ring.news.slice(-stretch.length);
  const present = membersOf(step, stretch);
  const isBetween = (other: Event): boolean => !areTied(other, first) && !areTied(other, step);
  const isOneOff = (other: Event): boolean =>
    !stretch.some((twin) => twin !== other && areTwins(twin, other));
  const having = (applies: (other: Event, news: number) => boolean): Event[] =>
    stretch.filter((other, at) => present.has(other.agent) && applies(other, levels[at] as number));
  const news = having((other, level) => breaks(other, level, step));
  if (news.some(isBetween)) return undefined;

  // News that is tied with a sighting may have come anywhere among them. It is a loop only if some
  // run of sightings is long enough wherever the news fell.
  const laps = sightings.length - sightings.findIndex((other) => areTied(other, first));
  if (laps <= minRepeats * (news.filter(isOneOff).length + 1)) return undefined;
  const asides = having((other, level) => level >= News.Remark && isBetween(other));
  if (asides.length > MAX_ASIDES * minRepeats) return undefined;
  // A step that had nothing to add the first time, and then came back word for word, is exact.
  const isInOtherWords = (other: Event, level: number): boolean =>
    level === News.Rewording && (other.digest !== other.step?.ownDigest || isOneOff(other));
  const isReworded =
    having((other, level) => !areTied(other, first) && isInOtherWords(other, level)).length > 0;
  if (isReworded && laps < MIN_SIMILAR_SIGHTINGS) return undefined;

  const proof = having(() => true);
  const taking = proof.filter((other) => !asides.includes(other));
  // Someone who only spoke beside a failing call is no member of the loop.
  const members = asides.length > 0 ? new Set(taking.map(({ agent }) => agent)) : present;
  const pattern = lapOf(step.step ? taking.filter((other) => !isOneOff(other)) : taking, steps);
  const isGuessed = step.step?.kind === 'tool' && step.step.outcome === 'failed' && !step.step.asked;
  return {
    type: 'livelock',
    members: [
      ...new Set([
        ...pattern.flatMap(({ agent, target }) => (target ? [agent, target] : [agent])),
        ...members,
      ]),
    ],
    pattern,
    trigger: step,
    startedAt: startOf(first),
    onset: onsetOf(pattern, steps.slice(0, -stretch.length), first),
    provenAt: lastArrival(proof),
    laps,
    latest: step,
    isExcused: isPolling(pattern, (step.time - first.time) / minRepeats),
    isSimilar:
      isReworded || isGuessed || asides.some((other) => isOneOff(other) && !Number.isNaN(other.digest)),
    asides: 0,
    tokens: ring.tokens
      .slice(-stretch.length)
      .reduce((sum, tokens, at) => sum + (members.has((stretch[at] as Event).agent) ? tokens : 0), 0),
    end: undefined,
  };
}

/** One of each step in the proof, in the order in which they were first taken. */
function lapOf(proof: readonly Event[], history: readonly Event[]): Event[] {
  const lap: Event[] = [];
  for (const step of history) {
    const isTwin = (other: Event): boolean => areTwins(other, step);
    if (!lap.some(isTwin) && proof.some(isTwin)) lap.push(step);
  }
  return lap;
}
