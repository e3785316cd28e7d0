import type { Context } from '../detect/context.ts';
import { bearsOnWaits } from '../detect/deadlock/essentials.ts';
import { areInOneTrace, compareEvents, type Event } from '../detect/event.ts';
import { NEVER } from '../detect/roster.ts';
import { Workflow } from '../detect/workflow.ts';
import { hashText, mix, SECOND_SEED } from '../support/hash.ts';
import type { Recent } from '../support/recent.ts';
import { Extent, type Particulars } from './journal/page.ts';
import { PackedEvents } from './packed-events.ts';

/** A workflow with more events than this stays awake. */
const MAX_HISTORY = 128;
/** One that keeps being woken stays awake, since each waking replays it. It may sleep again as it ends. */
const MAX_WAKINGS = { active: 2, ended: 4 };
const RECORD_BYTES = 400;
const HISTORY_BYTES = 100;

const isTraced = (event: Event): boolean => (event.span0 | event.span1) !== 0;

/** One span may give an event of each type, and one for each of its span events. */
const isSame = (a: Event, b: Event): boolean =>
  a.span1 === b.span1 &&
  a.span0 === b.span0 &&
  a.type === b.type &&
  a.sequence === b.sequence &&
  areInOneTrace(a, b);

function hashOf(event: Event, seed: number): number {
  const trace = mix(mix(mix(mix(seed, event.trace0), event.trace1), event.trace2), event.trace3);
  return mix(mix(mix(trace, event.span0), event.span1), event.sequence);
}

function remember(seen: Recent, event: Event): boolean {
  const type = hashText(event.type);
  return seen.add(hashOf(event, type), hashOf(event, type ^ SECOND_SEED));
}

/**
 * All that a shard holds of one workflow. Most workflows are short and healthy, and are kept only in
 * case a late span makes something of them. Such a one is put to sleep: its detectors are thrown away
 * and its events packed, to be replayed if it is ever needed again.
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
  /** Every event so far, until there are too many. */
  private history: Event[] | undefined = [];
  /** What stands in for the detectors while it sleeps. */
  private packed: PackedEvents | undefined;
  private packedAgents = 0;
  private packedWaits = 0;
  private packedMayStall = false;
  private isSilenceNoted = false;
  private wakings = 0;
  private distrustedAt: number | undefined;
  private readonly context: Context;

  constructor(id: string, floor: number, settledUpTo: number, context: Context) {
    this.settledUpTo = settledUpTo;
    this.id = id;
    this.floor = this.lastEventTime = floor;
    this.context = context;
    this.awake = new Workflow(id, settledUpTo, context);
  }

  get agentCount(): number {
    return this.awake?.agentCount ?? this.packedAgents;
  }

  /** It has yet to be looked at for a stall. */
  get mayStall(): boolean {
    return !this.isSilenceNoted && (this.awake?.mayStall ?? this.packedMayStall);
  }

  /** Call while it has been silent for long enough. A sleeping one is woken once at most. */
  noteSilence(now: number): void {
    if (this.mayStall) this.wake().noteSilence(this.lastEventTime, this.lastArrival, now);
    else this.awake?.reviewStall();
    this.isSilenceNoted = true;
  }

  openWaitCount(now: number): number {
    return this.awake?.openWaitCount(now) ?? this.packedWaits;
  }

  /**
   * False if the event is a repeat.
   * @param seen takes over from the history in telling so, once that is full
   */
  apply(event: Event, seen: Recent): boolean {
    if (event.time <= this.cutAt && !bearsOnWaits(event.type)) return false;
    const workflow = this.awake ?? this.wake();
    const { history } = this;
    if (history === undefined) {
      if (isTraced(event) && !remember(seen, event)) return false;
    } else {
      // Most events are the latest so far, which a repeat cannot be.
      const mayBeRepeat = event.time <= this.lastEventTime && isTraced(event);
      if (mayBeRepeat) for (const earlier of history) if (isSame(earlier, event)) return false;
      if (history.push(event) > MAX_HISTORY) {
        for (const earlier of history) if (isTraced(earlier)) remember(seen, earlier);
        this.history = undefined;
      }
    }
    this.isSilenceNoted = false;
    if (event.time > this.lastEventTime) this.lastEventTime = event.time;
    const { toolWaitMarks } = workflow;
    if (workflow.apply(event)) this.lastArrival = event.arrivedAt;
    if (this.saved === Extent.Whole || workflow.toolWaitMarks !== toolWaitMarks) this.unsaved = 'all';
    else if (this.unsaved !== 'all') this.noteUnsaved(event);
    return true;
  }

  /** A sleeping one is told when it wakes. */
  distrust(now: number): void {
    this.distrustedAt = now;
    this.awake?.distrust(now);
    if (this.awake && this.saved) this.unsaved = 'all';
  }

  essentials(): Event[] {
    return (this.awake ?? this.replay(this.unpack())).essentials();
  }

  /** Those from which a replay brings it back, as nearly as it can be. */
  allEvents(): Event[] {
    if (this.distrustedAt === undefined && (this.history || this.packed))
      return this.history ?? this.unpack();
    return [...new Set((this.awake ?? this.replay(this.unpack())).remains())].sort(compareEvents);
  }

  takeStock(): void {
    const { awake, packed, history } = this;
    if (awake) this.isActive = !awake.isOver;
    if (awake && awake.timeline.settledUpTo !== this.settledUpTo) {
      this.settledUpTo = awake.timeline.settledUpTo;
      this.unsaved = 'all';
    }
    const parts = awake ? awake.bytes + (history?.length ?? 0) * HISTORY_BYTES : (packed?.bytes ?? 0);
    this.bytes = RECORD_BYTES + parts;
  }

  /** Does nothing unless a replay of its events would bring it back just as it is. */
  sleep(now: number): void {
    const { awake, history } = this;
    if (!awake || !history || awake.hasFindings || this.distrustedAt !== undefined) return;
    if (this.wakings >= (this.isActive ? MAX_WAKINGS.active : MAX_WAKINGS.ended)) return;
    this.packed = new PackedEvents(history, this.isActive ? 'active' : 'ended');
    this.packedAgents = awake.agentCount;
    this.packedMayStall = awake.mayStall;
    this.packedWaits = this.isActive ? awake.openWaitCount(now) : 0;
    this.awake = this.history = undefined;
  }

  /** Moves it out of a slab that little else is left in. */
  compact(): void {
    const { packed } = this;
    if (!this.isActive || !packed?.isStranded) return;
    this.packed = new PackedEvents(packed.unpack(), 'active');
    packed.release();
  }

  wake(): Workflow {
    if (this.awake) return this.awake;
    this.history = this.unpack();
    this.release();
    this.wakings++;
    this.awake = this.replay(this.history);
    return this.awake;
  }

  release(): void {
    this.packed?.release();
    this.packed = this.awake = undefined;
  }

  private unpack(): Event[] {
    return this.packed?.unpack() ?? [];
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
