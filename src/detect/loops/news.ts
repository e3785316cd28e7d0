// What a step adds to those before it. The thresholds are those that docs/stacks.md measures.
import { hashText } from '../../support/hash.ts';
import type { Event } from '../event.ts';
import { isWithheld, type Step, type Wording } from '../step.ts';
import { isSameTool } from '../tool-name.ts';
import { areKeptEdits, distance, hasOtherFigure, isSweep, overlap } from './likeness.ts';
import { freshIn, lastUse, type Vocabulary } from './vocabulary.ts';

/** In rising order. How much it takes to break a loop depends on what is being repeated. */
export const News = {
  /** The very same as an earlier step. */
  None: 0,
  /** Not the same, but with nothing to add. */
  Rewording: 1,
  /** A few new words. */
  Remark: 2,
  /** A new call, question or long text. */
  Act: 3,
  /** A tool told something new, state changed, or the content is unknown. */
  Work: 4,
} as const;

export interface Judgement {
  news: number;
  /** The earlier step that it repeats in other words. */
  repeats?: Event;
}

/** How many of an agent's earlier steps of one kind are searched for a near twin. */
const LOOK_BACK = 8;
/** The share of their words that two texts must have in common to be one thing said twice. */
const ALIKE = {
  messages: 0.55,
  /** Less will do for one to be an earlier version of the other. */
  versions: 0.45,
  calls: 0.4,
  callsWithOtherFigures: 0.75,
  results: 0.7,
};
/** A message has nothing to add with less than this share of fresh words, and fewer fresh figures than one in so many words. */
const FRESH_SHARE = 0.5;
const WORDS_PER_FIGURE = 40;
/** An edit to anything shorter than a draft must bring this many fresh words. */
const MIN_EDIT_WORDS = 3;
const MIN_DRAFT_WORDS = 30;
const MAX_RECEIPT_WORDS = 20;
const MAX_REMARK_WORDS = 60;
/** A result with fewer fresh words than this is a receipt. */
const MIN_INFORMATIVE_WORDS = 4;
/** A word is fresh if it is in none of the workflow's latest steps, and not used since its agent's latest few. */
const MEMORY = { steps: 16, ownSteps: 3 };

const stepOf = (event: Event): Step => event.step as Step;
const saidBy = (event: Event): Wording => stepOf(event).said as Wording;

/** Judges a framework's step that has no exact twin in `earlier`, the steps of the window. */
export function judge(event: Event, earlier: readonly Event[], vocabulary: Vocabulary): Judgement {
  const { kind, said, asked, outcome } = stepOf(event);
  if (Number.isNaN(event.digest)) return { news: newsOfUnknown(stepOf(event)) };
  if (said === undefined) return judgeUpdate(event, earlier);
  if (isWithheld(said)) return { news: News.Work };
  if (kind === 'tool' && outcome !== 'transfer') return judgeCall(event, earlier, vocabulary);
  if (kind === 'tool' || asked === undefined) return judgeTalk(event, earlier, vocabulary);

  const { news } = judgeTalk(event, earlier, vocabulary);
  const isTraced = ({ step, label }: Event): boolean =>
    step?.kind === 'tool' &&
    (step.asked !== undefined || step.outcome === 'transfer') &&
    isSameTool(label, event.label);
  // The tool's own step will say whether the call is new.
  if (earlier.some(isTraced)) return { news };
  const same = peersOf(event, earlier).find(({ step }) => step?.asked && distance(step.asked, asked) === 0);
  if (same === undefined) return { news: News.Act };
  return news === News.Rewording ? { news, repeats: same } : { news };
}

function newsOfUnknown({ kind, round }: Step): number {
  if (kind !== 'model' && kind !== 'agent') return News.Work;
  // In a graph, the node will tell what came of the call. Elsewhere, it counts for as much as any talk.
  return Number.isNaN(round) ? News.Remark : News.None;
}

/** Whether a model was given something that is neither its last prompt over again nor what has been said since. */
export function isNewPrompt(event: Event, earlier: readonly Event[], vocabulary: Vocabulary): boolean {
  const { kind, said } = stepOf(event);
  // The vocabulary also keeps when each prompt, and each agent's last one, was given.
  const agentKey = ~(hashText(kind + event.agent) >>> 2);
  const isKnown = vocabulary.has(event.digest);
  const since = lastUse(vocabulary, agentKey);
  vocabulary.set(agentKey, event.time).set(event.digest, event.time);
  if (isKnown || (kind === 'tool_prompt' && earlier.some(({ step }) => step?.kind === 'tool'))) return false;
  return isWithheld(said as Wording) || freshIn(vocabulary, said as Wording, since).words > 0;
}

/** The same agent's latest steps of the same kind, newest first. */
function peersOf({ agent, label, step }: Event, earlier: readonly Event[]): Event[] {
  const peers: Event[] = [];
  for (let at = earlier.length - 1; at >= 0 && peers.length < LOOK_BACK; at--) {
    const other = earlier[at] as Event;
    const isAlike =
      other.agent === agent && other.step?.kind === step?.kind && other.step?.said !== undefined;
    if (isAlike && !isWithheld(saidBy(other)) && (other.label === label || step?.kind === 'node'))
      peers.push(other);
  }
  return peers;
}

/** State that differs is progress, unless it differs only as its model's wording did. */
function judgeUpdate(node: Event, earlier: readonly Event[]): Judgement {
  const own = earlier.filter(({ agent }) => agent === node.agent);
  const last = own.findLastIndex(({ step }) => step?.kind === 'node');
  const call = own.at(-1);
  const isRewording =
    own[last]?.step?.resultDigest === stepOf(node).resultDigest &&
    call?.step?.kind === 'model' &&
    !own.some((other) => other !== call && other.step?.ownDigest === call.step?.ownDigest);
  return { news: isRewording ? News.Rewording : News.Work };
}

function judgeCall(event: Event, earlier: readonly Event[], vocabulary: Vocabulary): Judgement {
  const step = stepOf(event);
  const peers = peersOf(event, earlier);
  const repeats = peers.find((peer) => isFutileAgain(stepOf(peer), step));
  if (repeats) return { news: News.Rewording, repeats };
  // Asked something else, it gave the same long answer: nothing was done, and nothing learnt.
  const isAnswer = step.outcome === 'plain' && saidBy(event).words.length > MAX_RECEIPT_WORDS;
  if (isAnswer && peers.some((peer) => stepOf(peer).resultDigest === step.resultDigest))
    return { news: News.Rewording };
  const since = earlier[0]?.time ?? event.time;
  const isInformative =
    step.outcome !== 'failed' && freshIn(vocabulary, saidBy(event), since).words >= MIN_INFORMATIVE_WORDS;
  return { news: isInformative ? News.Work : News.Act };
}

/**
 * Whether a call that was changed a little came to the same. A receipt proves nothing of the kind:
 * a batch of similar items gets the same one for each.
 */
function isFutileAgain(before: Step, now: Step): boolean {
  if (before.outcome !== now.outcome || now.outcome === 'acknowledged' || now.outcome === 'pending')
    return false;
  if (before.asked === undefined || now.asked === undefined) return false;
  const [was, is] = [before.said as Wording, now.said as Wording];
  const isSameResult =
    before.resultDigest === now.resultDigest ||
    (now.outcome !== 'plain' && was.figures === is.figures && overlap(was, is) >= ALIKE.results);
  if (!isSameResult) return false;
  if (now.outcome !== 'failed' && isSweep(before.asked, now.asked)) return false;
  if (before.asked.figures === now.asked.figures) return overlap(before.asked, now.asked) >= ALIKE.calls;
  return now.outcome === 'failed' && overlap(before.asked, now.asked) >= ALIKE.callsWithOtherFigures;
}

function judgeTalk(event: Event, earlier: readonly Event[], vocabulary: Vocabulary): Judgement {
  const said = saidBy(event);
  const size = said.words.length;
  const peers = peersOf(event, earlier);
  const isNew = { news: size > MAX_REMARK_WORDS ? News.Act : News.Remark };
  const since = Math.min(
    peers[MEMORY.ownSteps - 1]?.time ?? Number.POSITIVE_INFINITY,
    (earlier.at(-MEMORY.steps) ?? earlier[0] ?? event).time,
  );
  const fresh = freshIn(vocabulary, said, since);
  const overlaps = peers.map((peer) => overlap(saidBy(peer), said));
  const versions = peers.filter((_, at) => (overlaps[at] as number) >= ALIKE.versions).map(saidBy);
  if (isEdit(said, versions, fresh.words)) return isNew;

  const best = Math.max(...overlaps);
  const nearest = peers[overlaps.indexOf(best)];
  if (nearest && best >= ALIKE.messages) {
    // A sample can miss a small edit. Other words in the same frame are a template filled in anew.
    const isChanged = best === 1 ? said.isSample : saidBy(nearest).frame === said.frame;
    return isChanged || hasOtherFigure(said, versions) ? isNew : { news: News.Rewording, repeats: nearest };
  }
  if (said.isSmallTalk) return { news: News.Rewording };
  if (peers.some((peer) => saidBy(peer).frame === said.frame)) return isNew;
  const addsEnough = fresh.figures * WORDS_PER_FIGURE >= size || fresh.words >= FRESH_SHARE * size;
  return addsEnough ? isNew : { news: News.Rewording };
}

/** A short text drifts as it is reworded, so its edits must also bring words of their own, or be cuts. */
function isEdit(said: Wording, versions: readonly Wording[], freshWords: number): boolean {
  const [last] = versions;
  const beforeLast = last && versions.find((other) => distance(other, last) > 0);
  if (!last || !beforeLast || !areKeptEdits(beforeLast, last, said)) return false;
  const isCut = distance(last, said) === last.words.length - said.words.length;
  return isCut || said.words.length >= MIN_DRAFT_WORDS || freshWords >= MIN_EDIT_WORDS;
}
