import { Case } from '../case.ts';
import type { Context } from '../context.ts';
import { UNNAMED } from '../event.ts';
import type { Finding } from '../finding.ts';
import { describeLoop } from './describe.ts';
import type { Episode } from './episode.ts';
import type { NameHints } from './naming.ts';

const NOT_DUE = Number.POSITIVE_INFINITY;

interface Loop {
  case: Case;
  episode: Episode;
  /** The laps last reported, and all else that a report of it could change in. */
  laps: number;
  details: string;
  /** Laps seen at some time, which are believed once they too have stood. */
  claim: { laps: number; at: number } | undefined;
  /** What it had reached before a restart, beyond what its episode shows. */
  carried: { laps: number; tokens: number };
}

/** Follows episodes through the life cycle. A replay makes them anew, and each must find its detection again. */
export class LoopCases {
  dueAt = NOT_DUE;
  /** The time of the latest step of any loop that has been resolved. */
  settledUpTo: number;
  /** The same as of the last restart. A replay finds such loops again, and they are not news. */
  private readonly historyUpTo: number;
  private loops: Loop[] = [];
  private readonly workflowId: string;
  private readonly context: Context;

  constructor(workflowId: string, settledUpTo: number, context: Context) {
    this.settledUpTo = this.historyUpTo = settledUpTo;
    this.workflowId = workflowId;
    this.context = context;
  }

  get any(): boolean {
    return this.loops.length > 0;
  }

  get isAnyAlarming(): boolean {
    return this.loops.some((loop) => loop.case.isAlarming);
  }

  episodeOf(detectionId: string): Episode | undefined {
    const loop = this.loops.find((each) => each.case.id === detectionId);
    return loop && { ...loop.episode, laps: loop.episode.laps + loop.carried.laps };
  }

  review(episodes: readonly Episode[], hints: NameHints, now: number): void {
    const unmatched = new Set(this.loops);
    const byEpisode = new Map(this.loops.map((loop) => [loop.episode, loop]));
    this.loops = [];
    this.dueAt = NOT_DUE;
    for (const episode of episodes) {
      if (episode.provenAt === NOT_DUE) continue;
      const known = byEpisode.get(episode) ?? successorOf(episode, unmatched);
      if (known) unmatched.delete(known);
      else if (episode.end?.reason === 'superseded' || episode.latest.time <= this.historyUpTo) continue;
      const loop = known ?? this.suspect(episode, hints, now);
      loop.episode = episode;
      this.loops.push(loop);
      this.dueAt = Math.min(this.dueAt, this.advance(loop, hints, now));
    }
    for (const loop of unmatched) loop.case.close('retracted');
  }

  abandon(): void {
    for (const loop of this.loops) loop.case.close('went_silent');
  }

  private suspect(episode: Episode, hints: NameHints, now: number): Loop {
    const { laps, tokens } = episode;
    const finding = describeLoop(episode, laps, hints, this.context.settings);
    const record = new Case(this.workflowId, finding, this.context);
    const { legacy } = record;
    const loop = {
      case: record,
      episode,
      laps,
      details: detailsOf(episode, hints),
      claim: { laps, at: now },
      carried: {
        laps: Math.max(0, (legacy?.laps ?? 0) - laps),
        tokens: Math.max(0, (legacy?.tokens ?? 0) - tokens),
      },
    };
    record.describe(legacy ? this.describe(loop, hints) : finding);
    return loop;
  }

  /** Returns when it next needs attention. */
  private advance(loop: Loop, hints: NameHints, now: number): number {
    const { context } = this;
    const { episode, case: record } = loop;
    const { end } = episode;
    if (record.status === 'suspected' && end?.reason === 'superseded') record.close(end.reason);
    if (record.status === 'closed') return NOT_DUE;
    const provenDue = context.dueAt(episode.provenAt);
    if (record.status === 'suspected' && now < provenDue) return provenDue;

    // An end must stand too: a step that looks new may only be ahead of its twin.
    const endDue = end
      ? context.dueAt(end.arrivedAt)
      : context.dueAt(episode.latest.arrivedAt) + context.settings.silence;
    const laps = now >= endDue ? episode.laps : this.believedLaps(loop, now);
    const details = detailsOf(episode, hints);
    const hasChanged = laps !== loop.laps || details !== loop.details;
    loop.laps = laps;
    loop.details = details;
    if (record.status === 'suspected') record.confirm(this.describe(loop, hints));
    else if (hasChanged) record.describe(this.describe(loop, hints));

    if (now < endDue) return Math.min(endDue, loop.claim ? context.dueAt(loop.claim.at) : NOT_DUE);
    record.close(end?.reason ?? 'went_silent');
    this.settledUpTo = Math.max(this.settledUpTo, episode.latest.time);
    return NOT_DUE;
  }

  private believedLaps(loop: Loop, now: number): number {
    const { episode, claim } = loop;
    if (claim && now < this.context.dueAt(claim.at)) return Math.min(loop.laps, episode.laps);
    const laps = Math.min(claim?.laps ?? loop.laps, episode.laps);
    loop.claim = episode.laps > laps ? { laps: episode.laps, at: now } : undefined;
    return laps;
  }

  private describe({ episode, laps, carried }: Loop, hints: NameHints): Finding {
    const tokens = episode.tokens + carried.tokens;
    return describeLoop({ ...episode, tokens }, laps + carried.laps, hints, this.context.settings);
  }
}

/** Only a framework's steps are ever renamed, or have tokens. */
const detailsOf = ({ trigger, members, tokens }: Episode, hints: NameHints): string =>
  trigger.step ? [hints.version, tokens, ...members].join() : '';

/** The earlier detection of the same agents at the same time. One that has been announced comes first. */
function successorOf(episode: Episode, candidates: Set<Loop>): Loop | undefined {
  const same = [...candidates].filter(({ episode: earlier }) => isSameLoop(earlier, episode));
  return same.find((loop) => loop.case.status !== 'suspected') ?? same[0];
}

function isSameLoop(a: Episode, b: Episode): boolean {
  if (a.type !== b.type || a.startedAt > b.latest.time || b.startedAt > a.latest.time) return false;
  const members = new Set(b.members);
  // An unnamed member may turn out to be any agent, or several.
  const named = a.members.filter((member) => member !== UNNAMED);
  const isComplete = named.length === a.members.length;
  if (isComplete && members.size !== named.length && !members.has(UNNAMED)) return false;
  return named.every((member) => members.has(member));
}
