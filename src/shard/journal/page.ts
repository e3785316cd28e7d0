// A page of the journal: the events that a shard has saved, and whose they are. This is a storage format.
import { deserialize, serialize } from 'node:v8';
import type { Event } from '../../detect/event.ts';
import { WITHHELD } from '../../detect/step.ts';
import { SLAB_EVENTS, Slab, type SlabContent } from '../slab.ts';

export const Extent = {
  /** More events for the entry before it. */
  Addition: 0,
  /** Those that give its waits. They replace all that was saved before, and none means that it is gone. */
  Waits: 1,
  /** All that its detectors need, which also replace what was before. */
  Whole: 2,
} as const;
export type Extent = (typeof Extent)[keyof typeof Extent];

/** What is known of a workflow besides its events, as of an entry. */
export interface Particulars {
  id: string;
  isActive: boolean;
  floor: number;
  lastArrival: number;
  lastEventTime: number;
  /** Its loops that ran no later than this have been resolved. */
  settledUpTo: number;
  /** Its steps up to this time were not all saved, so one that comes again cannot be told from a new one. */
  cutAt: number;
}

export interface Entry extends Particulars {
  extent: Extent;
  isEmpty: boolean;
  events(): Event[];
}

/** For each entry, its id, and then these numbers. */
type Figures = [
  extent: Extent,
  end: number,
  isActive: number,
  floor: number,
  lastArrival: number,
  lastEventTime: number,
  settledUpTo: number,
  cutAt: number,
];
type Page = [ids: string[], figures: Float64Array, content: SlabContent];

const FIGURES = 8;
const MAX_ENTRIES = 512;

function withoutWords(event: Event): Event {
  const { step } = event;
  if (step === undefined) return event;
  return { ...event, step: { ...step, said: step.said && WITHHELD, asked: step.asked && WITHHELD } };
}

export class PageWriter {
  private pages: Uint8Array[] = [];
  private ids: string[] = [];
  private readonly figures = new Float64Array(MAX_ENTRIES * FIGURES);
  private readonly slab = new Slab();

  get pageCount(): number {
    return this.pages.length;
  }

  add(workflow: Particulars, extent: Extent, events: readonly Event[], cutAt = workflow.cutAt): void {
    const { id, isActive, floor, lastArrival, lastEventTime, settledUpTo } = workflow;
    const { slab } = this;
    for (let at = 0; at === 0 || at < events.length; at += SLAB_EVENTS) {
      const some = events.slice(at, at + SLAB_EVENTS).map(withoutWords);
      if (this.ids.length === MAX_ENTRIES || !slab.hasRoomFor(some.length)) this.turnPage();
      slab.append(some);
      const own = at === 0 ? extent : Extent.Addition;
      const figures: Figures = [
        own,
        slab.used,
        +isActive,
        floor,
        lastArrival,
        lastEventTime,
        settledUpTo,
        cutAt,
      ];
      this.figures.set(figures, FIGURES * (this.ids.push(id) - 1));
    }
  }

  /** They must be stored together or not at all. */
  take(): Uint8Array[] | undefined {
    if (this.ids.length === 0) return undefined;
    this.turnPage();
    const { pages } = this;
    this.pages = [];
    return pages;
  }

  private turnPage(): void {
    const { ids, figures, slab } = this;
    this.pages.push(serialize([ids, figures.subarray(0, FIGURES * ids.length), slab.take()] satisfies Page));
    this.ids = [];
  }
}

/** Oldest first. */
export function entriesOf(page: Uint8Array): Entry[] {
  const [ids, figures, content] = deserialize(page) as Page;
  const slab = new Slab(content);
  let next = 0;
  return ids.map((id, at) => {
    const own = figures.subarray(FIGURES * at) as unknown as Figures;
    const [extent, end, isActive, floor, lastArrival, lastEventTime, settledUpTo, cutAt] = own;
    const first = next;
    next = end;
    const particulars = {
      id,
      isActive: isActive === 1,
      floor,
      lastArrival,
      lastEventTime,
      settledUpTo,
      cutAt,
    };
    return { ...particulars, extent, isEmpty: first === end, events: () => slab.read(first, end) };
  });
}
