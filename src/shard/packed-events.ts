import { type Event, extraBytesOf } from '../detect/event.ts';
import { Slab } from './slab.ts';

/** Workflows share a slab, which is freed with the last of them. An array for each would cost more than the packing. */
interface Shared {
  slab: Slab;
  liveRecords: number;
}

const share = (): Shared => ({ slab: new Slab(), liveRecords: 0 });
/** Ended workflows go in the order in which they came. One that lasts would keep a slab of them alive. */
const newest = { ended: share(), active: share() };

/** One workflow's stretch of a slab. Its events must fit in one. */
export class PackedEvents {
  readonly bytes: number;
  private readonly shared: Shared;
  private readonly first: number;
  private readonly end: number;

  constructor(events: readonly Event[], kind: keyof typeof newest) {
    if (!newest[kind].slab.hasRoomFor(events.length)) newest[kind] = share();
    this.shared = newest[kind];
    const { slab } = this.shared;
    const bytesBefore = slab.bytes;
    this.first = slab.used;
    slab.append(events);
    this.end = slab.used;
    this.shared.liveRecords += this.end - this.first;
    this.bytes = events.reduce((sum, event) => sum + extraBytesOf(event), slab.bytes - bytesBefore);
  }

  /** Most of its slab is no longer wanted, and would be freed if it were packed anew. */
  get isStranded(): boolean {
    const { shared } = this;
    return 2 * shared.liveRecords < shared.slab.used && shared !== newest.active;
  }

  unpack(): Event[] {
    return this.shared.slab.read(this.first, this.end);
  }

  release(): void {
    this.shared.liveRecords -= this.end - this.first;
  }
}
