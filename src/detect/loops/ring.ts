import type { Event } from '../event.ts';
import { isNewPrompt, judge, News } from './news.ts';
import { areTwins } from './sightings.ts';
import { learn, type Vocabulary } from './vocabulary.ts';

/** The digest ring: a workflow's latest sends and steps, and for each what it added and what it cost. */
export interface Ring {
  /** One that repeats another in other words is entered with that one's digest. */
  steps: Event[];
  news: number[];
  tokens: number[];
  /** Spent on what was not entered, and charged to the next step that is. */
  uncharged: number;
  vocabulary: Vocabulary | undefined;
}

export const createRing = (): Ring => ({
  steps: [],
  news: [],
  tokens: [],
  uncharged: 0,
  vocabulary: undefined,
});

export function keepSteps(ring: Ring, keeps: (step: Event, at: number) => boolean): void {
  const isKept = ring.steps.map(keeps);
  ring.steps = ring.steps.filter((_, at) => isKept[at]);
  ring.news = ring.news.filter((_, at) => isKept[at]);
  ring.tokens = ring.tokens.filter((_, at) => isKept[at]);
}

/** Judges a send, step or prompt, and enters it if it counts. Returns how many twins it has, or -1 if it does not. */
export function enter(ring: Ring, event: Event, window: number): number {
  const { step } = event;
  if (step === undefined) {
    const twins = countTwins(event, ring.steps, window);
    push(ring, event, twins === 0 ? News.Work : News.None);
    return twins;
  }
  if (step.isShadowed) return -1;
  ring.uncharged += step.tokens;
  ring.vocabulary ??= new Map();
  const earlier = ring.steps.slice(1 - window);
  const entry = entryOf(event, earlier, ring.vocabulary);
  learn(ring.vocabulary, step.said, event.time);
  // What a model asks for is judged on the tool's own step, where it must still be fresh.
  if (step.kind === 'tool') learn(ring.vocabulary, step.asked, event.time);
  if (entry === undefined) return -1;
  const twins = countTwins(entry.event, earlier, window);
  push(ring, entry.event, entry.news);
  return twins;
}

function entryOf(
  event: Event,
  earlier: readonly Event[],
  vocabulary: Vocabulary,
): { event: Event; news: number } | undefined {
  if (event.type === 'prompt') {
    const isNew = isNewPrompt(event, earlier, vocabulary);
    return isNew ? { event: { ...event, digest: Number.NaN }, news: News.Act } : undefined;
  }
  if (isEcho(event, earlier)) return undefined;
  const same = earlier.findLast(
    ({ agent, step }) => step?.ownDigest === event.digest && agent === event.agent,
  );
  const { news, repeats } = same ? { news: News.None, repeats: same } : judge(event, earlier, vocabulary);
  const isRenamed = repeats !== undefined && repeats.digest !== event.digest;
  return { event: isRenamed ? { ...event, digest: repeats.digest } : event, news };
}

function push(ring: Ring, event: Event, news: number): void {
  ring.steps.push(event);
  ring.news.push(news);
  ring.tokens.push(ring.uncharged);
  ring.uncharged = 0;
}

function countTwins(step: Event, steps: readonly Event[], window: number): number {
  let twins = 0;
  for (let at = Math.max(0, steps.length - window + 1); at < steps.length; at++) {
    if (areTwins(steps[at] as Event, step)) twins++;
  }
  return twins;
}

/**
 * A node that only passes on what its own call produced would take up the window twice. So would one
 * that its decorator has already told of.
 */
function isEcho({ type, step, agent, digest }: Event, steps: readonly Event[]): boolean {
  if (type === 'send' || (step?.kind !== 'node' && step?.kind !== 'tool_node')) return false;
  return steps.some((call) => {
    if (call.step?.round !== step.round) return false;
    if (call.type === 'send') return call.agent === agent || agent === '';
    return step.kind === 'tool_node'
      ? call.step.kind === 'tool'
      : call.step.kind === 'model' && call.step.ownDigest === digest && call.agent === agent;
  });
}
