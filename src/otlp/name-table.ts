import { viewOf } from './wire-reader.ts';

interface Entry<T> {
  name: DataView;
  value: T;
}

/** Looks names up by their bytes, which saves making a string of every key in a request. */
export class NameTable<T> {
  private readonly byLength: Entry<T>[][] = [];

  add(name: string, value: T): void {
    const bytes = new TextEncoder().encode(name);
    while (this.byLength.length <= bytes.length) this.byLength.push([]);
    this.byLength[bytes.length]?.push({ name: viewOf(bytes), value });
  }

  find(view: DataView, start: number, end: number): T | undefined {
    const length = end - start;
    if (length >= this.byLength.length) return undefined;
    for (const entry of this.byLength[length] as Entry<T>[]) {
      if (matches(entry.name, view, start, length)) return entry.value;
    }
    return undefined;
  }
}

/** Compares from the end, four bytes at a time: names tend to share their beginnings. */
function matches(name: DataView, view: DataView, start: number, length: number): boolean {
  let left = length;
  for (; left >= 4; left -= 4) {
    if (name.getInt32(left - 4, true) !== view.getInt32(start + left - 4, true)) return false;
  }
  for (; left > 0; left--) {
    if (name.getUint8(left - 1) !== view.getUint8(start + left - 1)) return false;
  }
  return true;
}
