import { isPhraseAt, type Phrase, phraseOf } from './phrase.ts';

interface Entry<T> {
  name: Phrase;
  value: T;
  /** Another name of the same length. */
  next: Entry<T> | undefined;
}

/** Looks names up by their bytes, which saves making a string of every key in a request. */
export class NameTable<T> {
  private readonly byLength: (Entry<T> | undefined)[] = [];

  add(text: string, value: T): void {
    const name = phraseOf(text);
    while (this.byLength.length <= name.length) this.byLength.push(undefined);
    this.byLength[name.length] = { name, value, next: this.byLength[name.length] };
  }

  find(view: DataView, start: number, end: number): T | undefined {
    if (end - start >= this.byLength.length) return undefined;
    let entry = this.byLength[end - start];
    while (entry !== undefined && !isPhraseAt(entry.name, view, start)) entry = entry.next;
    return entry?.value;
  }
}
