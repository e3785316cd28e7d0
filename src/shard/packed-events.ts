import { createEvent, EVENT_TYPES, type Event, type EventType, TYPE_NUMBERS } from '../detect/event.ts';

// A record is four doubles and then eight 32-bit words.
const DOUBLES = 8;
const WORDS = 2 * DOUBLES;
const RECORD_BYTES = 8 * DOUBLES;
const REFERENCE_BYTES = 48;
/** Workflows share a slab, which is freed with the last of them. An array for each would cost more than the packing. */
const SLAB_RECORDS = 512;

class Slab {
  readonly doubles = new Float64Array(SLAB_RECORDS * DOUBLES);
  readonly words = new Int32Array(this.doubles.buffer);
  used = 0;
}

let newest = new Slab();

type Details = Pick<Event, 'label' | 'source' | 'step' | 'turn'>;

/** A slab's worth of events at most, as numbers outside the heap, where the garbage collector need not copy or trace them. */
export class PackedEvents {
  private readonly slab: Slab;
  private readonly first: number;
  private readonly count: number;
  private readonly names = [''];
  private readonly details: Details[] = [];

  constructor(events: readonly Event[]) {
    if (newest.used + events.length > SLAB_RECORDS) newest = new Slab();
    this.slab = newest;
    this.first = newest.used;
    this.count = events.length;
    const { doubles, words } = newest;
    for (const event of events) {
      const record = newest.used++;
      const double = record * DOUBLES;
      doubles[double] = event.time;
      doubles[double + 1] = event.sequence;
      doubles[double + 2] = event.arrivedAt;
      doubles[double + 3] = event.digest;
      const word = record * WORDS + 8;
      words[word] = event.trace0;
      words[word + 1] = event.trace1;
      words[word + 2] = event.trace2;
      words[word + 3] = event.trace3;
      words[word + 4] = event.span0;
      words[word + 5] = event.span1;
      words[word + 6] = (this.nameNumber(event.agent) << 16) | this.nameNumber(event.target);
      words[word + 7] = (this.detailsNumber(event) << 16) | (TYPE_NUMBERS.get(event.type) as number);
    }
    // Growing arrays have room to spare, which copies of them do not.
    this.names = this.names.slice();
    this.details = this.details.slice();
  }

  get bytes(): number {
    return this.count * RECORD_BYTES + (this.names.length + 2 * this.details.length) * REFERENCE_BYTES;
  }

  unpack(): Event[] {
    return Array.from({ length: this.count }, (_, index) => {
      const record = this.first + index;
      const double = (at: number): number => this.slab.doubles[record * DOUBLES + at] as number;
      const word = (at: number): number => this.slab.words[record * WORDS + 8 + at] as number;
      const type = EVENT_TYPES[word(7) & 0xffff] as EventType;
      const event = createEvent(type, double(0), this.names[word(6) >> 16] as string);
      event.sequence = double(1);
      event.arrivedAt = double(2);
      event.digest = double(3);
      event.trace0 = word(0);
      event.trace1 = word(1);
      event.trace2 = word(2);
      event.trace3 = word(3);
      event.span0 = word(4);
      event.span1 = word(5);
      event.target = this.names[word(6) & 0xffff] as string;
      return Object.assign(event, this.details[word(7) >> 16]);
    });
  }

  private nameNumber(name: string): number {
    const { names } = this;
    for (let at = 0; at < names.length; at++) {
      // Comparing strings is a call, and comparing their lengths is not.
      if ((names[at] as string).length === name.length && names[at] === name) return at;
    }
    return names.push(name) - 1;
  }

  private detailsNumber({ label, source, step, turn }: Event): number {
    const { details } = this;
    const isPlain = step === undefined && turn === undefined;
    for (let at = 0; isPlain && at < details.length; at++) {
      const known = details[at] as Details;
      if (known.source === source && known.label === label && !known.step && !known.turn) return at;
    }
    return details.push({ label, source, step, turn }) - 1;
  }
}
