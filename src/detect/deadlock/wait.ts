import { compareEvents, createEvent, type Event } from '../event.ts';
import { type Agent, NEVER } from '../roster.ts';

const MAX_INSTANTS = 256;
const MAX_TIED = 32;
/** Less than a client ever leaves between two of its events. */
export const JUST_AFTER_MS = 0.001;

/** A pair's waits less its releases at one time. Their order within it cannot be known. */
interface Instant {
  time: number;
  net: number;
  wait: Event | undefined;
  /** What it is made of, for the journal. Most have only one event. */
  first: Event;
  others: Event[] | undefined;
}

/** Whether one agent waits for another, judged by event time from whatever has arrived. */
export class Wait {
  readonly from: Agent;
  readonly to: Agent;
  /** The event that opened it, while it is open. */
  opening: Event | undefined;
  /** By our clock, since when it has been open on the strength of that event. */
  standingSince = 0;
  /** No span on its way can disprove it: it has been open for long enough, or has been vouched for. */
  hasStood = false;
  /** The opening that its client was last asked about. */
  asked: Event | undefined;
  /** The time of the event that started the clock. */
  private timedOpening = NEVER;
  private instants: Instant[] = [];
  private forgottenUpTo = NEVER;

  constructor(from: Agent, to: Agent) {
    this.from = from;
    this.to = to;
  }

  /** Takes a `wait_for` or a `release`. */
  mark(event: Event): void {
    const { instants } = this;
    const opens = event.type === 'wait_for';
    // Its release may be among what was forgotten, and then it would stay open for ever.
    if (opens && event.time <= this.forgottenUpTo) return;
    let at = instants.length;
    while (at > 0 && (instants[at - 1] as Instant).time > event.time) at--;
    let instant = at > 0 ? instants[at - 1] : undefined;
    if (instant === undefined || instant.time !== event.time) {
      instant = { time: event.time, net: 0, wait: undefined, first: event, others: undefined };
      if (instants.length === 0) this.instants = [instant];
      else if (at === instants.length) instants.push(instant);
      else instants.splice(at, 0, instant);
    } else {
      instant.others ??= [];
      if (instant.others.length < MAX_TIED) instant.others.push(event);
    }
    instant.net += opens ? 1 : -1;
    if (opens && (instant.wait === undefined || compareEvents(event, instant.wait) < 0)) instant.wait = event;
    if (instants.length > MAX_INSTANTS) this.forgetOldest();
  }

  waitAt(time: number): Event | undefined {
    const instant = this.instants.findLast((each) => each.time <= time);
    return instant?.time === time ? instant.wait : undefined;
  }

  /** Works out `opening` afresh. Nothing up to the end of either agent or of the run counts. */
  refresh(runEndedAt: number, now: number): void {
    const opening = this.openingAfter(Math.max(runEndedAt, this.from.doneAt, this.to.doneAt));
    this.opening = opening;
    // Closing does not stop the clock, because a wait tied with that release may yet cancel it out.
    if (opening === undefined || opening.time <= this.timedOpening) return;
    this.timedOpening = opening.time;
    this.standingSince = now;
    this.hasStood = false;
  }

  /** The event that opened it after this time, if it has not been released since. */
  openingAfter(floor: number): Event | undefined {
    let opening: Event | undefined;
    for (let at = this.instants.length - 1; at >= 0; at--) {
      const instant = this.instants[at] as Instant;
      if (instant.net < 0 || instant.time <= floor) break;
      if (instant.net > 0) opening = instant.wait;
    }
    return opening;
  }

  get eventCount(): number {
    return this.instants.length;
  }

  /** Adds to `events` those from which it can be made again, as it is after a time. */
  recount(floor: number, events: Event[]): void {
    const { opening, forgottenUpTo } = this;
    // Nothing else would close a forgotten wait that came again.
    if (forgottenUpTo > floor && !(opening && opening.time <= forgottenUpTo))
      events.push(this.releaseAt(forgottenUpTo + JUST_AFTER_MS));
    for (const { time, net, wait, first, others = [] } of this.instants) {
      if (time <= floor) continue;
      if (others.length < MAX_TIED) events.push(first, ...others);
      else if (net !== 0) events.push(net > 0 ? (wait as Event) : this.releaseAt(time));
    }
  }

  /** For when its release may have been lost. */
  void(): void {
    this.forgottenUpTo = Math.max(this.forgottenUpTo, this.instants.at(-1)?.time ?? NEVER);
    this.instants = [];
    this.opening = undefined;
  }

  private releaseAt(time: number): Event {
    return { ...createEvent('release', time, this.from.name), target: this.to.name };
  }

  private forgetOldest(): void {
    const oldestOpens = this.opening !== undefined && this.instants[0]?.wait === this.opening;
    const [forgotten] = this.instants.splice(oldestOpens ? 1 : 0, 1);
    this.forgottenUpTo = Math.max(this.forgottenUpTo, (forgotten as Instant).time);
  }
}
