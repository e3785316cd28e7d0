import { Case } from '../case.ts';
import type { Context } from '../context.ts';
import type { Finding } from '../finding.ts';
import { describeLoop } from './describe.ts';
import type { Episode } from './episode.ts';

const NOT_DUE = Number.POSITIVE_INFINITY;

interface Loop {
  case: Case;
  episode: Episode;
  /** The laps and run name last reported. */
  laps: number;
  runName: string;
  /** Laps seen at some time, which are believed once they too have stood. */
  claim: { laps: number; at: number } | undefined;
}

/** Follows episodes through the life cycle. A replay makes them anew, and each must find its detection again. */
export class LoopCases {
  dueAt = NOT_DUE;
  private loops: Loop[] = [];
  private readonly workflowId: string;
  private readonly context: Context;

  constructor(workflowId: string, context: Context) {
    this.workflowId = workflowId;
    this.context = context;
  }

  get any(): boolean {
    return this.loops.length > 0;
  }

  review(episodes: readonly Episode[], runName: string, now: number): void {
    const unmatched = new Set(this.loops);
    const byEpisode = new Map(this.loops.map((loop) => [loop.episode, loop]));
    this.loops = [];
    this.dueAt = NOT_DUE;
    for (const episode of episodes) {
      if (episode.provenAt === NOT_DUE) continue;
      const known = byEpisode.get(episode) ?? successorOf(episode, unmatched);
      if (known) unmatched.delete(known);
      else if (episode.end?.reason === 'superseded') continue;
      const loop = known ?? this.suspect(episode, runName, now);
      loop.episode = episode;
      this.loops.push(loop);
      this.dueAt = Math.min(this.dueAt, this.advance(loop, runName, now));
    }
    for (const loop of unmatched) loop.case.close('retracted');
  }

  abandon(): void {
    for (const loop of this.loops) loop.case.close('went_silent');
  }

  private suspect(episode: Episode, runName: string, now: number): Loop {
    const { laps } = episode;
    const loop = {
      case: new Case(this.workflowId, this.context),
      episode,
      laps,
      runName,
      claim: { laps, at: now },
    };
    loop.case.describe(this.describe(loop));
    return loop;
  }

  /** Returns when it next needs attention. */
  private advance(loop: Loop, runName: string, now: number): number {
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
    const hasChanged = laps !== loop.laps || runName !== loop.runName;
    loop.laps = laps;
    loop.runName = runName;
    if (record.status === 'suspected') record.confirm(this.describe(loop));
    else if (hasChanged) record.describe(this.describe(loop));

    if (now < endDue) return Math.min(endDue, loop.claim ? context.dueAt(loop.claim.at) : NOT_DUE);
    record.close(end?.reason ?? 'went_silent');
    return NOT_DUE;
  }

  private believedLaps(loop: Loop, now: number): number {
    const { episode, claim } = loop;
    if (claim && now < this.context.dueAt(claim.at)) return Math.min(loop.laps, episode.laps);
    const laps = Math.min(claim?.laps ?? loop.laps, episode.laps);
    loop.claim = episode.laps > laps ? { laps: episode.laps, at: now } : undefined;
    return laps;
  }

  private describe({ episode, laps, runName }: Loop): Finding {
    return describeLoop(episode, laps, runName, this.context.settings);
  }
}

/** The earlier detection of the same agents at the same time. One that has been announced comes first. */
function successorOf(episode: Episode, candidates: Set<Loop>): Loop | undefined {
  const same = [...candidates].filter(({ episode: earlier }) => isSameLoop(earlier, episode));
  return same.find((loop) => loop.case.status !== 'suspected') ?? same[0];
}

function isSameLoop(a: Episode, b: Episode): boolean {
  if (a.type !== b.type || a.members.length !== b.members.length) return false;
  if (a.startedAt > b.latest.time || b.startedAt > a.latest.time) return false;
  const members = new Set(a.members);
  return b.members.every((member) => members.has(member));
}
