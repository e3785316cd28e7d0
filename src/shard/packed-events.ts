import {
  areInOneTrace,
  createEvent,
  EVENT_TYPES,
  type Event,
  type EventType,
  extraBytesOf,
  numberOf,
} from '../detect/event.ts';

// A record is two doubles and then four 32-bit words. An event takes one, or two if its origin (trace,
// arrival and sequence) is not that of the event before it.
const RECORD_BYTES = 32;
const DOUBLES = RECORD_BYTES / 8;
const WORDS = RECORD_BYTES / 4;
const HAS_ORIGIN = 1 << 8;
const REFERENCE_BYTES = 48;
/** Workflows share a slab, which is freed with the last of them. An array for each would cost more than the packing. */
const SLAB_RECORDS = 1024;
/** How many of a slab's latest names or details are searched before another is added. */
const LOOK_BACK = 16;

type Details = Pick<Event, 'label' | 'source' | 'step' | 'turn' | 'link'>;

const haveOneOrigin = (a: Event, b: Event): boolean =>
  a.arrivedAt === b.arrivedAt && a.sequence === b.sequence && areInOneTrace(a, b);

/** Events as numbers outside the heap, where the garbage collector need not copy or trace them. */
class Slab {
  used = 0;
  private readonly doubles = new Float64Array(SLAB_RECORDS * DOUBLES);
  private readonly words = new Int32Array(this.doubles.buffer);
  private readonly names = [''];
  private readonly details: Details[] = [];

  get bytes(): number {
    return this.used * RECORD_BYTES + (this.names.length + 2 * this.details.length) * REFERENCE_BYTES;
  }

  append(event: Event, previous: Event | undefined): void {
    const hasOrigin = previous === undefined || !haveOneOrigin(event, previous);
    const names = (this.nameNumber(event.agent) << 16) | this.nameNumber(event.target);
    const kind = (this.detailsNumber(event) << 16) | (hasOrigin ? HAS_ORIGIN : 0) | numberOf(event.type);
    this.write(event.time, event.digest, event.span0, event.span1, names, kind);
    if (hasOrigin)
      this.write(event.arrivedAt, event.sequence, event.trace0, event.trace1, event.trace2, event.trace3);
  }

  read(first: number, end: number): Event[] {
    const double = (record: number, at: number): number => this.doubles[record * DOUBLES + at] as number;
    const word = (record: number, at: number): number => this.words[record * WORDS + 4 + at] as number;
    const events: Event[] = [];
    for (let next = first, origin = first; next < end;) {
      const record = next++;
      const names = word(record, 2);
      const kind = word(record, 3);
      if (kind & HAS_ORIGIN) origin = next++;
      const type = EVENT_TYPES[kind & 0xff] as EventType;
      const event = createEvent(type, double(record, 0), this.names[names >> 16] as string);
      event.target = this.names[names & 0xffff] as string;
      event.digest = double(record, 1);
      event.span0 = word(record, 0);
      event.span1 = word(record, 1);
      event.arrivedAt = double(origin, 0);
      event.sequence = double(origin, 1);
      event.trace0 = word(origin, 0);
      event.trace1 = word(origin, 1);
      event.trace2 = word(origin, 2);
      event.trace3 = word(origin, 3);
      events.push(Object.assign(event, this.details[kind >> 16]));
    }
    return events;
  }

  private write(x: number, y: number, a: number, b: number, c: number, d: number): void {
    const { doubles, words } = this;
    const record = this.used++;
    doubles[record * DOUBLES] = x;
    doubles[record * DOUBLES + 1] = y;
    words[record * WORDS + 4] = a;
    words[record * WORDS + 5] = b;
    words[record * WORDS + 6] = c;
    words[record * WORDS + 7] = d;
  }

  private nameNumber(name: string): number {
    if (name.length === 0) return 0;
    const { names } = this;
    for (let at = Math.max(1, names.length - LOOK_BACK); at < names.length; at++) {
      // Comparing strings is a call, and comparing their lengths is not.
      if ((names[at] as string).length === name.length && names[at] === name) return at;
    }
    return names.push(name) - 1;
  }

  private detailsNumber({ label, source, step, turn, link }: Event): number {
    const { details } = this;
    const isPlain = step === undefined && turn === undefined && link === undefined;
    for (let at = details.length - 1; isPlain && at >= Math.max(0, details.length - LOOK_BACK); at--) {
      const known = details[at] as Details;
      if (known.source === source && known.label === label && !known.step && !known.turn && !known.link)
        return at;
    }
    return details.push({ label, source, step, turn, link }) - 1;
  }
}

let newest = new Slab();

/** One workflow's stretch of a slab. Its events must fit in one, at two records each. */
export class PackedEvents {
  readonly bytes: number;
  private readonly slab: Slab;
  private readonly first: number;
  private readonly end: number;

  constructor(events: readonly Event[]) {
    if (newest.used + 2 * events.length > SLAB_RECORDS) newest = new Slab();
    const slab = newest;
    const bytesBefore = slab.bytes;
    this.slab = slab;
    this.first = slab.used;
    let previous: Event | undefined;
    for (const event of events) {
      slab.append(event, previous);
      previous = event;
    }
    this.end = slab.used;
    this.bytes = events.reduce((sum, event) => sum + extraBytesOf(event), slab.bytes - bytesBefore);
  }

  unpack(): Event[] {
    return this.slab.read(this.first, this.end);
  }
}
