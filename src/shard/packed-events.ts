import { type Event, extraBytesOf } from '../detect/event.ts';
import { Slab } from './slab.ts';

/** Workflows share a slab, which is freed with the last of them. An array for each would cost more than the packing. */
interface Shared {
  slab: Slab;
  liveRecords: number;
}

/** A slab that is dropped holds its memory until the next major collection, and the allocator holds it after that. */
const spare: Slab[] = [];
const MAX_SPARE = 512;

const share = (): Shared => ({ slab: spare.pop() ?? new Slab(), liveRecords: 0 });
/** Ended workflows go in the order in which they came. One that lasts would keep a slab of them alive. */
const newest = { ended: share(), active: share() };

const STRETCH_BYTES = 80;

/** One workflow's latest stretch of a slab, and through it the earlier ones. The events of one must fit in a slab. */
export class PackedEvents {
  readonly bytes: number;
  readonly count: number;
  private readonly shared: Shared;
  private readonly first: number;
  private readonly end: number;
  private readonly earlier: PackedEvents | undefined;

  constructor(events: readonly Event[], kind: keyof typeof newest, earlier?: PackedEvents) {
    if (!newest[kind].slab.hasRoomFor(events.length)) newest[kind] = share();
    this.shared = newest[kind];
    const { slab } = this.shared;
    const bytesBefore = slab.bytes;
    this.first = slab.used;
    slab.append(events);
    this.end = slab.used;
    this.shared.liveRecords += this.end - this.first;
    this.earlier = earlier;
    this.count = events.length + (earlier?.count ?? 0);
    const own = slab.bytes - bytesBefore + (earlier ? STRETCH_BYTES + earlier.bytes : 0);
    this.bytes = events.reduce((sum, event) => sum + extraBytesOf(event), own);
  }

  /** Most of one of its slabs is no longer wanted, and would be freed if it were packed anew. */
  get isStranded(): boolean {
    const { shared } = this;
    return (
      (2 * shared.liveRecords < shared.slab.used && shared !== newest.active) ||
      this.earlier?.isStranded === true
    );
  }

  unpack(): Event[] {
    return this.shared.slab.read(this.first, this.end, this.earlier?.unpack());
  }

  /** It must not be unpacked after this. */
  release(): void {
    const { shared } = this;
    this.earlier?.release();
    shared.liveRecords -= this.end - this.first;
    const isUnused = shared.liveRecords === 0 && shared !== newest.active && shared !== newest.ended;
    if (!isUnused || this.end === this.first || spare.length === MAX_SPARE) return;
    shared.slab.take();
    spare.push(shared.slab);
  }
}
