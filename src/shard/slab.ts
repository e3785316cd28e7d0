import {
  areInOneTrace,
  createEvent,
  EVENT_TYPES,
  type Event,
  type EventType,
  numberOf,
} from '../detect/event.ts';

// A record is two doubles and then four 32-bit words. An event takes one, or two if its origin (trace,
// arrival and sequence) is not that of the event before it. The journal stores records as they are, so a
// change here, or in the order of EVENT_TYPES, is a new storage format.
const RECORD_BYTES = 32;
const DOUBLES = RECORD_BYTES / 8;
const WORDS = RECORD_BYTES / 4;
const HAS_ORIGIN = 1 << 8;
const REFERENCE_BYTES = 48;
const SLAB_RECORDS = 1024;
/** So many always fit in an empty slab. */
export const SLAB_EVENTS = SLAB_RECORDS / 2;
/** How many of a slab's latest names or details are searched before another is added. */
const LOOK_BACK = 16;

type Details = Pick<Event, 'label' | 'source' | 'step' | 'turn' | 'link'>;

export interface SlabContent {
  doubles: Float64Array;
  names: string[];
  details: Details[];
}

const haveOneOrigin = (a: Event, b: Event): boolean =>
  a.arrivedAt === b.arrivedAt && a.sequence === b.sequence && areInOneTrace(a, b);

/** Events as numbers outside the heap, where the garbage collector need not copy or trace them. */
export class Slab {
  used: number;
  private readonly doubles: Float64Array;
  private readonly words: Int32Array;
  private names: string[];
  private details: Details[];

  /** With content, it is full. */
  constructor(content?: SlabContent) {
    this.doubles = content?.doubles ?? new Float64Array(SLAB_RECORDS * DOUBLES);
    this.words = new Int32Array(this.doubles.buffer, this.doubles.byteOffset, 2 * this.doubles.length);
    this.names = content?.names ?? [''];
    this.details = content?.details ?? [];
    this.used = content ? this.doubles.length / DOUBLES : 0;
  }

  hasRoomFor(events: number): boolean {
    return this.used + 2 * events <= SLAB_RECORDS;
  }

  /** Empties it. What is returned is valid until the next `append`. */
  take(): SlabContent {
    const content = {
      doubles: this.doubles.subarray(0, this.used * DOUBLES),
      names: this.names,
      details: this.details,
    };
    this.used = 0;
    this.names = [''];
    this.details = [];
    return content;
  }

  get bytes(): number {
    return this.used * RECORD_BYTES + (this.names.length + 2 * this.details.length) * REFERENCE_BYTES;
  }

  append(events: readonly Event[]): void {
    let previous: Event | undefined;
    for (const event of events) {
      const hasOrigin = previous === undefined || !haveOneOrigin(event, previous);
      const names = (this.nameNumber(event.agent) << 16) | this.nameNumber(event.target);
      const kind = (this.detailsNumber(event) << 16) | (hasOrigin ? HAS_ORIGIN : 0) | numberOf(event.type);
      this.write(event.time, event.digest, event.span0, event.span1, names, kind);
      if (hasOrigin)
        this.write(event.arrivedAt, event.sequence, event.trace0, event.trace1, event.trace2, event.trace3);
      previous = event;
    }
  }

  /** @param events is added to */
  read(first: number, end: number, events: Event[] = []): Event[] {
    const double = (record: number, at: number): number => this.doubles[record * DOUBLES + at] as number;
    const word = (record: number, at: number): number => this.words[record * WORDS + 4 + at] as number;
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
