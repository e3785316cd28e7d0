import { type Context, LARGE_WORKFLOW } from '../context.ts';
import { areTied, compareEvents, type Event, extraBytesOf } from '../event.ts';
import type { Episode } from './episode.ts';
import { LoopCases } from './loop-cases.ts';
import { NameHints, nameAgents } from './naming.ts';
import { RepeatScreen } from './repeat-screen.ts';
import { createLoopState, type LoopState, replay } from './replay.ts';
import { createRing } from './ring.ts';

/** Below this many events, none is let go of: the copy that it takes would cost more than it saves. */
const TRIM_FROM = 256;
export const MAX_OPEN_EVENTS = 16_384;
/** How long an event can still be reordered, in multiples of `grace`. */
const REORDERING_GRACES = 3;
/** After replaying a large workflow from its start, the next such replay waits this long for each event. */
const REST_MS_PER_EVENT = 0.25;
const BYTES = { event: 260, word: 48 };

/**
 * A workflow's events in execution order, whatever the order of arrival. Loops are found by replaying
 * them. When an event lands among those already replayed, the replay starts over from a checkpoint.
 */
export class Timeline {
  private events: Event[] = [];
  /** The state before `events`, if any have been let go of, and the last event in it. */
  private checkpoint: { state: LoopState; last: Event } | undefined;
  /** The state after the first `replayed` of `events`. */
  private state: LoopState | undefined;
  private replayed = 0;
  private isSorted = true;
  private readonly sends = new RepeatScreen();
  private handoffs = 0;
  /** Steps of these kinds may repeat in other words, which their digests do not show. */
  private readonly steps = { calls: 0, others: 0 };
  private extraBytes = 0;
  private needsReview = false;
  private restUntil = Number.NEGATIVE_INFINITY;
  private readonly hints = new NameHints();
  private cases: LoopCases | undefined;
  private readonly historyUpTo: number;
  private readonly workflowId: string;
  private readonly context: Context;

  /** @param settledUpTo loops that ran no later than this were resolved before a restart */
  constructor(workflowId: string, settledUpTo: number, context: Context) {
    this.historyUpTo = settledUpTo;
    this.workflowId = workflowId;
    this.context = context;
  }

  get bytes(): number {
    const { checkpoint, state } = this;
    const words = (state?.ring.vocabulary?.size ?? 0) + (checkpoint?.state.ring.vocabulary?.size ?? 0);
    const events = this.events.length + (checkpoint?.state.handoffs?.size ?? 0);
    return events * BYTES.event + words * BYTES.word + this.extraBytes;
  }

  get hasFindings(): boolean {
    return this.cases?.any === true;
  }

  get hasAlarmingLoop(): boolean {
    return this.cases?.isAnyAlarming === true;
  }

  get settledUpTo(): number {
    return this.cases?.settledUpTo ?? this.historyUpTo;
  }

  /** The time up to which events have been let go of. */
  get cutAt(): number {
    return this.checkpoint?.last.time ?? Number.NEGATIVE_INFINITY;
  }

  /** Those that it holds, and before them the steps that they may be repeats of. */
  get remains(): Event[] {
    return [...(this.checkpoint?.state.ring.steps ?? []), ...this.events];
  }

  get dueAt(): number {
    const casesDue = this.cases?.dueAt ?? Number.POSITIVE_INFINITY;
    if (!this.needsReview) return casesDue;
    // A case cannot be advanced without the replay, so it waits too.
    return this.state === undefined ? this.restUntil : Number.NEGATIVE_INFINITY;
  }

  episodeOf(detectionId: string): Episode | undefined {
    return this.cases?.episodeOf(detectionId);
  }

  add(event: Event): void {
    const { events, checkpoint } = this;
    if (checkpoint && !areTied(event, checkpoint.last) && compareEvents(event, checkpoint.last) < 0) {
      this.context.overflow('late_events');
      this.doubt(checkpoint.state, event.arrivedAt);
      return;
    }
    if (events.length > 0 && compareEvents(events[events.length - 1] as Event, event) > 0)
      this.isSorted = false;
    const lastReplayed = this.replayed > 0 ? events[this.replayed - 1] : undefined;
    if (lastReplayed && (areTied(event, lastReplayed) || compareEvents(event, lastReplayed) < 0))
      this.rewind();
    events.push(event);

    if (event.type === 'step') this.steps[event.step?.kind === 'tool' ? 'calls' : 'others']++;
    else if (event.type === 'send') this.sends.add(event.digest);
    if (event.type === 'handoff' || event.link?.role === 'agent') this.handoffs++;
    if (event.link || event.step) this.extraBytes += extraBytesOf(event);
    this.hints.take(event);
    // Most workflows repeat too little to hold a loop, and are never replayed.
    const repeats = Math.max(this.sends.repeats, this.steps.calls - 1, this.steps.others - 1);
    this.needsReview =
      repeats >= this.context.settings.minRepeats || this.handoffs > 1 || events.length > TRIM_FROM;
  }

  /** Events from this time on have been changed, by the arrival of the spans around them. */
  amend(from: number): void {
    if (this.state === undefined && this.checkpoint === undefined) return;
    if (this.checkpoint && from <= this.checkpoint.last.time) nameAgents(this.checkpoint.state);
    else if (from > (this.events[this.replayed - 1]?.time ?? Number.NEGATIVE_INFINITY)) return;
    this.rewind();
    this.needsReview = true;
  }

  settle(now: number): void {
    const isCheap = this.events.length <= LARGE_WORKFLOW || this.state !== undefined;
    if (this.needsReview && (isCheap || this.events.length > 2 * MAX_OPEN_EVENTS)) this.review(now);
  }

  review(now: number): void {
    this.needsReview = false;
    if (this.state === undefined && this.events.length > LARGE_WORKFLOW)
      this.restUntil =
        now + Math.min(this.events.length * REST_MS_PER_EVENT, this.context.settings.grace / 2);
    this.sort();
    const { episodes } = this.catchUp();
    if (episodes.all.length > 0)
      this.cases ??= new LoopCases(this.workflowId, this.historyUpTo, this.context);
    this.cases?.review(episodes.all, this.hints, now);
    if (this.events.length > TRIM_FROM) this.trim(now);
  }

  /** Spans were lost, and news may have been among them. */
  distrust(now: number): void {
    if (this.events.length === 0) return;
    this.sort();
    this.doubt(this.letGo(this.events.length), now);
  }

  abandon(): void {
    this.cases?.abandon();
  }

  private sort(): void {
    if (!this.isSorted) this.events.sort(compareEvents);
    this.isSorted = true;
  }

  private catchUp(): LoopState {
    this.state ??= this.checkpoint ? structuredClone(this.checkpoint.state) : createLoopState();
    replay(this.state, this.events, this.replayed, this.events.length, this.context);
    this.replayed = this.events.length;
    return this.state;
  }

  private rewind(): void {
    this.state = undefined;
    this.replayed = 0;
  }

  /** Lets go of the older half at least, or of nothing, so that each event is paid for once. */
  private trim(now: number): void {
    const { events, context } = this;
    const horizon = now - REORDERING_GRACES * context.settings.grace;
    const half = events.length >> 1;
    const isFull = events.length > MAX_OPEN_EVENTS;
    if (!isFull && (events[half] as Event).arrivedAt > horizon) return;
    let count = half;
    while (count < events.length - 1 && areTied(events[count - 1] as Event, events[count] as Event)) count++;
    const { episodes } = this.letGo(count);
    const isResolved = ({ end, provenAt }: Episode): boolean =>
      end !== undefined &&
      context.dueAt(end.arrivedAt) <= now &&
      (context.dueAt(provenAt) <= now || provenAt === Number.POSITIVE_INFINITY);
    episodes.all = episodes.all.filter((episode) => !isResolved(episode));
  }

  private letGo(count: number): LoopState {
    const state = this.checkpoint?.state ?? createLoopState();
    replay(state, this.events, 0, count, this.context);
    this.checkpoint = { state, last: this.events[count - 1] as Event };
    this.events = this.events.slice(count);
    this.extraBytes = this.events.reduce((sum, event) => sum + extraBytesOf(event), 0);
    this.rewind();
    return state;
  }

  /** Something is missing from what `state` was made of, so only the livelocks that have stood are kept. */
  private doubt(state: LoopState, now: number): void {
    const stands = ({ type, provenAt }: Episode): boolean =>
      type !== 'livelock' || this.context.dueAt(provenAt) <= now;
    state.episodes = {
      all: state.episodes.all.filter(stands),
      running: state.episodes.running.filter(stands),
    };
    if (!state.episodes.running.some(({ type }) => type === 'livelock')) state.ring = createRing();
    this.rewind();
    this.needsReview = true;
  }
}
