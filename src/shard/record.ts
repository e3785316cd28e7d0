import type { Context } from '../detect/context.ts';
import { bearsOnWaits } from '../detect/deadlock/essentials.ts';
import { compareEvents, type Event, isEnding, NO_DIGEST } from '../detect/event.ts';
import { Outline } from '../detect/outline.ts';
import { NEVER } from '../detect/roster.ts';
import { Workflow } from '../detect/workflow.ts';
import type { Recent } from '../support/recent.ts';
import { isSame, isTraced, remember } from './duplicates.ts';
import { Extent, type Particulars } from './journal/page.ts';
import { PackedEvents } from './packed-events.ts';

/** A workflow with more events than this stays awake. */
const MAX_HISTORY = 128;
/** One that keeps being woken stays awake, since each waking replays it. It may sleep again as it ends. */
const MAX_WAKINGS = { active: 8, ended: 10 };
const RECORD_BYTES = 400;
/** For each event, beside what its detectors hold, and where there are none. */
const EVENT_BYTES = { awake: 100, unpacked: 240 };

/** Steps are not saved with waits, since the news between two of them could be lost. */
const asJoining = (send: Event): Event => ({ ...send, type: 'register', target: '', digest: NO_DIGEST });

/**
 * All that a shard holds of one workflow. Most workflows are short and healthy, and are kept only in
 * case a late span makes something of them. Such a one sleeps: it has no detectors, and its events are
 * packed, to be replayed if it is ever needed. An outline lets it take plain events without waking.
 */
export class WorkflowRecord implements Particulars {
  readonly id: string;
  /** Events up to this time belong to an earlier run under the same id. */
  readonly floor: number;
  /** By our clock. */
  lastArrival = 0;
  /** By its senders' clocks. */
  lastEventTime: number;
  /** As of the last `takeStock`. */
  bytes = 0;
  isActive = false;
  /** For the table's use: the number of the last batch that touched it. */
  batch = -1;
  settledUpTo: number;
  cutAt = NEVER;
  /** How much of it the journal has, and in which generation. */
  saved: typeof Extent.Waits | typeof Extent.Whole | undefined;
  savedIn = 0;
  /** The events to add to that, or `all` if it must be replaced. */
  unsaved: Event[] | 'all' | undefined;
  /** Undefined while it sleeps. */
  awake: Workflow | undefined;
  /** Its events, less those that are packed, until there are too many. */
  private history: Event[] | undefined = [];
  private packed: PackedEvents | undefined;
  private outline: Outline | undefined = new Outline();
  // What was so when it last had detectors or an outline.
  private knownAgents = 0;
  private knownWaits = 0;
  private knownMayStall = false;
  private isSilenceNoted = false;
  private wakings = 0;
  private distrustedAt: number | undefined;
  private readonly context: Context;

  constructor(id: string, floor: number, settledUpTo: number, context: Context) {
    this.settledUpTo = settledUpTo;
    this.id = id;
    this.floor = this.lastEventTime = floor;
    this.context = context;
  }

  /** False once it sleeps with all its events packed, and once it has been released. */
  get maySleep(): boolean {
    return this.awake !== undefined || Boolean(this.history?.length);
  }

  get agentCount(): number {
    return (this.awake ?? this.outline)?.agentCount ?? this.knownAgents;
  }

  /** It has yet to be looked at for a stall. */
  get mayStall(): boolean {
    return !this.isSilenceNoted && ((this.awake ?? this.outline)?.mayStall ?? this.knownMayStall);
  }

  /** Call while it has been silent for long enough. A sleeping one is woken once at most. */
  noteSilence(now: number): void {
    if (this.mayStall) this.wake().noteSilence(this.lastEventTime, this.lastArrival, now);
    else this.awake?.reviewStall();
    this.isSilenceNoted = true;
  }

  openWaitCount(now: number): number {
    return (this.awake ?? this.outline)?.openWaitCount(now) ?? this.knownWaits;
  }

  /**
   * False if the event is a repeat.
   * @param seen takes over from the history in telling so, once that is full
   */
  apply(event: Event, seen: Recent): boolean {
    if (event.time <= this.cutAt && !bearsOnWaits(event.type)) return false;
    if (this.takeAsleep(event)) this.lastArrival = event.arrivedAt;
    else {
      const workflow = this.awake ?? this.wake();
      if (!this.noteIfNew(event, seen)) return false;
      const { toolWaitMarks } = workflow;
      if (workflow.apply(event)) this.lastArrival = event.arrivedAt;
      if (workflow.toolWaitMarks !== toolWaitMarks) this.unsaved = 'all';
    }
    this.isSilenceNoted = false;
    if (event.time > this.lastEventTime) this.lastEventTime = event.time;
    if (this.saved === Extent.Whole) this.unsaved = 'all';
    else if (this.unsaved !== 'all') this.noteUnsaved(event);
    return true;
  }

  /** A sleeping one is told when it wakes. */
  distrust(now: number): void {
    this.distrustedAt = now;
    this.dropOutline(now);
    this.awake?.distrust(now);
    if (this.awake && this.saved) this.unsaved = 'all';
  }

  essentials(): Event[] {
    const { outline, history = [] } = this;
    if (outline === undefined || this.packed) return (this.awake ?? this.replay(this.unpack())).essentials();
    // Saving these few as they are spares a replay. What an agent did before it finished no longer counts.
    const doneAt = new Map(history.filter(isEnding).map(({ agent, time }) => [agent, time]));
    return history
      .filter(({ agent, time }) => time >= (doneAt.get(agent) ?? NEVER))
      .map((event) => (event.type === 'send' ? asJoining(event) : event));
  }

  /** Those from which a replay brings it back, as nearly as it can be. */
  allEvents(): Event[] {
    if (this.distrustedAt === undefined && this.history) return this.unpack();
    return [...new Set((this.awake ?? this.replay(this.unpack())).remains())].sort(compareEvents);
  }

  takeStock(): void {
    const { awake, outline, packed, history } = this;
    const state = awake ?? outline;
    if (state) this.isActive = !state.isOver;
    if (awake && awake.timeline.settledUpTo !== this.settledUpTo) {
      this.settledUpTo = awake.timeline.settledUpTo;
      this.unsaved = 'all';
    }
    const unpacked = (history?.length ?? 0) * (awake ? EVENT_BYTES.awake : EVENT_BYTES.unpacked);
    this.bytes = RECORD_BYTES + (state?.bytes ?? 0) + unpacked + (packed?.bytes ?? 0);
  }

  /** Packs its events and lets its detectors go, if a replay would bring it back just as it is. */
  sleep(now: number): void {
    const { awake, history } = this;
    if (!history?.length) return;
    if (awake) {
      if (awake.hasFindings || this.distrustedAt !== undefined) return;
      if (this.wakings >= (this.isActive ? MAX_WAKINGS.active : MAX_WAKINGS.ended)) return;
      this.noteState(now);
      this.awake = undefined;
      if (this.isActive) this.outline = this.outlineOf(history);
    } else if (!this.isActive) this.dropOutline(now);
    this.packed = new PackedEvents(history, this.isActive ? 'active' : 'ended', this.packed);
    this.history = [];
  }

  /** Moves it out of slabs that little else is left in. */
  compact(): void {
    const { packed } = this;
    if (!this.isActive || !packed?.isStranded) return;
    this.packed = new PackedEvents(packed.unpack(), 'active');
    packed.release();
  }

  wake(): Workflow {
    if (this.awake) return this.awake;
    const history = this.unpack();
    this.release();
    this.history = history;
    this.wakings++;
    this.awake = this.replay(history);
    return this.awake;
  }

  release(): void {
    this.packed?.release();
    this.packed = this.awake = this.outline = this.history = undefined;
  }

  /** An event that is later than all the others cannot be a repeat. */
  private takeAsleep(event: Event): boolean {
    const { outline, history, packed } = this;
    if (!outline || !history || history.length + (packed?.count ?? 0) === MAX_HISTORY) return false;
    if (!outline.take(event, this.context.settings.minRepeats)) return false;
    history.push(event);
    return true;
  }

  private noteIfNew(event: Event, seen: Recent): boolean {
    const { history } = this;
    if (history === undefined) return !isTraced(event) || remember(seen, event);
    const mayBeRepeat = event.time <= this.lastEventTime && isTraced(event);
    if (mayBeRepeat) for (const earlier of history) if (isSame(earlier, event)) return false;
    if (history.push(event) <= MAX_HISTORY) return true;
    for (const earlier of history) if (isTraced(earlier)) remember(seen, earlier);
    this.history = undefined;
    return true;
  }

  private outlineOf(events: readonly Event[]): Outline | undefined {
    const outline = new Outline();
    const { minRepeats } = this.context.settings;
    return events.toSorted(compareEvents).every((event) => outline.take(event, minRepeats))
      ? outline
      : undefined;
  }

  private dropOutline(now: number): void {
    if (this.outline) this.noteState(now);
    this.outline = undefined;
  }

  private noteState(now: number): void {
    this.knownAgents = this.agentCount;
    this.knownMayStall = (this.awake ?? this.outline)?.mayStall === true;
    this.knownWaits = this.isActive ? this.openWaitCount(now) : 0;
  }

  private unpack(): Event[] {
    const { packed, history = [] } = this;
    return packed ? packed.unpack().concat(history) : history;
  }

  private replay(events: readonly Event[]): Workflow {
    const workflow = new Workflow(this.id, this.settledUpTo, this.context);
    for (const event of events) workflow.apply(event);
    if (this.distrustedAt !== undefined) workflow.distrust(this.distrustedAt);
    return workflow;
  }

  private noteUnsaved(event: Event): void {
    if (this.saved === undefined) {
      if (bearsOnWaits(event.type)) this.unsaved = 'all';
    } else if (bearsOnWaits(event.type) || event.type === 'register') {
      this.unsaved ??= [];
      (this.unsaved as Event[]).push(event);
    }
  }
}
