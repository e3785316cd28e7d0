import { isPhraseAt, type Phrase, phraseOf } from './phrase.ts';
import { viewOf } from './wire-reader.ts';

const SLOT_BITS = 10;

interface Entry<T> {
  name: Phrase;
  value: T;
  /** Another name in the same slot. */
  next: Entry<T> | undefined;
}

/** By a name's length and its last bytes, where names with one prefix differ. Most that are not ours find an empty slot. */
function slotOf(view: DataView, start: number, end: number): number {
  const tail = end - start < 4 ? 0 : view.getInt32(end - 4, true);
  return Math.imul(tail + end - start, 0x9e3779b1) >>> (32 - SLOT_BITS);
}

/** Looks names up by their bytes, which saves making a string of every key in a request. */
export class NameTable<T> {
  private readonly slots = Array.from<Entry<T> | undefined>({ length: 1 << SLOT_BITS });

  add(text: string, value: T): void {
    const name = phraseOf(text);
    const slot = slotOf(viewOf(Buffer.from(text)), 0, name.length);
    this.slots[slot] = { name, value, next: this.slots[slot] };
  }

  find(view: DataView, start: number, end: number): T | undefined {
    let entry = this.slots[slotOf(view, start, end)];
    while (entry !== undefined && (entry.name.length !== end - start || !isPhraseAt(entry.name, view, start)))
      entry = entry.next;
    return entry?.value;
  }
}
