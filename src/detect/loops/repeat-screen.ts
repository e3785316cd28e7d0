/** Counts the sends whose digest may have been seen before. The count may be too high, and is never too low. */
export class RepeatScreen {
  repeats = 0;
  // A digest sets one bit in each, which costs far less than a Set.
  private low = 0;
  private high = 0;

  add(digest: number): void {
    if (Number.isNaN(digest)) return;
    const word = digest | 0;
    const low = 1 << word;
    const high = 1 << (word >>> 5);
    if (this.low & low && this.high & high) this.repeats++;
    this.low |= low;
    this.high |= high;
  }
}
