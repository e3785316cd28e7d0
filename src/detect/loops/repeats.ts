import type { Context } from '../context.ts';
import { areTied, type Event } from '../event.ts';
import { begin, type Episode, type Episodes, endWhere, lastArrival } from './episode.ts';
import { membersOf, startOf } from './members.ts';
import { isPolling } from './polling.ts';
import { areTwins, sightingsOf } from './sightings.ts';

/** The digest ring: a workflow's latest sends and steps, and for each whether it was new. */
export interface Ring {
  steps: Event[];
  isNews: boolean[];
}

export function keepSteps(ring: Ring, keeps: (step: Event) => boolean): void {
  ring.isNews = ring.isNews.filter((_, at) => keeps(ring.steps[at] as Event));
  ring.steps = ring.steps.filter(keeps);
}

/** Takes sends and steps that are tied in time, and begins, extends or ends livelocks. */
export function observeSteps(ring: Ring, tied: readonly Event[], episodes: Episodes, context: Context): void {
  const { window, minRepeats, silence } = context.settings;
  const previous = ring.steps.at(-1);
  if (previous && (tied[0] as Event).time - previous.time > silence) keepSteps(ring, () => false);
  // Trimmed in bulk, which is cheaper than a shift for each step.
  if (ring.steps.length >= 2 * window) {
    ring.steps = ring.steps.slice(-window);
    ring.isNews = ring.isNews.slice(-window);
  }

  let repeats: Event[] | undefined;
  for (const step of tied) {
    if (isEcho(step, ring.steps)) continue;
    const twins = countTwins(step, ring.steps, window);
    ring.steps.push(step);
    ring.isNews.push(twins === 0);
    if (episodes.running.length > 0) continueLoops(episodes, step, twins === 0);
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

function countTwins(step: Event, steps: readonly Event[], window: number): number {
  let twins = 0;
  for (let at = Math.max(0, steps.length - window + 1); at < steps.length; at++) {
    if (areTwins(steps[at] as Event, step)) twins++;
  }
  return twins;
}

/** A node that only passes on what its own call produced would take up the window twice. */
function isEcho(node: Event, steps: readonly Event[]): boolean {
  const { step } = node;
  if (step?.kind !== 'node' && step?.kind !== 'tool_node') return false;
  return steps.some(
    (call) =>
      call.step?.round === step.round &&
      (step.kind === 'tool_node'
        ? call.step.kind === 'tool'
        : call.step.kind === 'model' && areTwins(call, node)),
  );
}

function continueLoops(episodes: Episodes, step: Event, isNews: boolean): void {
  const involves = ({ type, members }: Episode): boolean =>
    type === 'livelock' &&
    (members.includes(step.agent) || (step.target !== '' && members.includes(step.target)));
  if (isNews) {
    endWhere(episodes, step, 'new_work', involves);
    return;
  }
  for (const episode of episodes.running) {
    if (!involves(episode)) continue;
    episode.latest = step;
    if (areTwins(step, episode.trigger)) episode.laps++;
  }
}

/** Whether `step` has been seen more than `minRepeats` times in a row with no news from a member between. */
function findLoop(ring: Ring, step: Event, window: number, minRepeats: number): Episode | undefined {
  const steps = ring.steps.slice(-window);
  const isNews = ring.isNews.slice(-window);
  const sightings = sightingsOf(step, steps);
  const first = sightings.at(-minRepeats - 1);
  if (first === undefined) return undefined;
  const from = steps.findIndex((other) => areTied(other, first));
  const stretch = steps.slice(from);
  const members = membersOf(step, stretch);
  const news = stretch.filter((other, at) => isNews[from + at] && members.has(other.agent));
  if (news.some((other) => !areTied(other, first) && !areTied(other, step))) return undefined;

  // News that is tied with a sighting may have come anywhere among them. It is a loop only if some
  // run of sightings is long enough wherever the news fell.
  const oneOffs = news.filter((other) => !stretch.some((twin) => twin !== other && areTwins(twin, other)));
  const laps = sightings.length - sightings.findIndex((other) => areTied(other, first));
  if (laps <= minRepeats * (oneOffs.length + 1)) return undefined;

  const proof = stretch.filter(({ agent }) => members.has(agent));
  const pattern = lapOf(
    proof,
    steps.filter(({ agent }) => members.has(agent)),
  );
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
    provenAt: lastArrival(proof),
    laps,
    latest: step,
    isExcused: isPolling(pattern, (step.time - first.time) / minRepeats),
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
