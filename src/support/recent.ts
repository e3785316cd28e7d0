const INITIAL_SLOTS = 1 << 10;

/** An open-addressed table of 64-bit keys, at most half full. A low word of 0 marks an empty slot. */
class Generation<V> {
  size = 0;
  keys: Int32Array;
  values: V[] | undefined;

  constructor(slots: number) {
    this.keys = new Int32Array(2 * slots);
  }

  get slots(): number {
    return this.keys.length >> 1;
  }

  /** Where the key is, or else the empty slot where it would go. */
  slotOf(high: number, low: number): number {
    const { keys } = this;
    const mask = (keys.length >> 1) - 1;
    let slot = high & mask;
    while (keys[2 * slot] !== 0 && (keys[2 * slot] !== low || keys[2 * slot + 1] !== high))
      slot = (slot + 1) & mask;
    return slot;
  }

  holds(slot: number): boolean {
    return this.keys[2 * slot] !== 0;
  }

  put(slot: number, high: number, low: number, value: V | undefined): void {
    if (!this.holds(slot)) this.size++;
    this.keys[2 * slot] = low;
    this.keys[2 * slot + 1] = high;
    if (value === undefined) return;
    this.values ??= new Array(this.slots);
    this.values[slot] = value;
  }

  cleared(): this {
    this.size = 0;
    this.keys.fill(0);
    this.values = undefined;
    return this;
  }

  grown(): Generation<V> {
    const larger = new Generation<V>(2 * this.slots);
    for (let slot = 0; slot < this.slots; slot++) {
      const low = this.keys[2 * slot] as number;
      const high = this.keys[2 * slot + 1] as number;
      if (low !== 0) larger.put(larger.slotOf(high, low), high, low, this.values?.[slot]);
    }
    return larger;
  }
}

export interface RecentOptions {
  /** Entries are kept for between one and two of these. */
  lifetimeMs: number;
  bytes: number;
  /** Called when entries go before their time, for lack of room. */
  onOverflow: () => void;
}

/**
 * Remembers 64-bit hashes for a while, with or without values. It holds millions in typed arrays,
 * where a Map would cost an object for each and the garbage collector's time.
 */
export class Recent<V = never> {
  private young = new Generation<V>(INITIAL_SLOTS);
  private old = new Generation<V>(INITIAL_SLOTS);
  private bornAt: number | undefined;
  private readonly options: RecentOptions;

  constructor(options: RecentOptions) {
    this.options = options;
  }

  /** False if the key was known. */
  add(high: number, lowWord: number): boolean {
    const low = lowWord || 1;
    const slot = this.young.slotOf(high, low);
    if (this.young.holds(slot) || this.old.holds(this.old.slotOf(high, low))) return false;
    this.insert(slot, high, low, undefined);
    return true;
  }

  /** Reading an entry renews it. */
  get(high: number, lowWord: number): V | undefined {
    const low = lowWord || 1;
    const slot = this.young.slotOf(high, low);
    if (this.young.holds(slot)) return this.young.values?.[slot];
    const oldSlot = this.old.slotOf(high, low);
    if (!this.old.holds(oldSlot)) return undefined;
    const value = this.old.values?.[oldSlot];
    this.insert(slot, high, low, value);
    return value;
  }

  has(high: number, lowWord: number): boolean {
    const { young, old } = this;
    return young.holds(young.slotOf(high, lowWord || 1)) || old.holds(old.slotOf(high, lowWord || 1));
  }

  set(high: number, lowWord: number, value?: V): void {
    const low = lowWord || 1;
    this.insert(this.young.slotOf(high, low), high, low, value);
  }

  age(now: number): void {
    this.bornAt ??= now;
    if (now - this.bornAt < this.options.lifetimeMs) return;
    this.rotate(INITIAL_SLOTS);
    this.bornAt = now;
  }

  private insert(slot: number, high: number, low: number, value: V | undefined): void {
    const { young } = this;
    young.put(slot, high, low, value);
    if (2 * young.size < young.slots) return;
    const bytesPerSlot = young.values ? 32 : 8;
    // Room is needed for two generations, each twice the present size.
    if (4 * young.slots * bytesPerSlot <= this.options.bytes) this.young = young.grown();
    else {
      if (this.old.size > 0) this.options.onOverflow();
      this.rotate(young.slots);
      this.bornAt = undefined;
    }
  }

  private rotate(slots: number): void {
    const { old } = this;
    this.old = this.young;
    this.young = old.slots === slots ? old.cleared() : new Generation(slots);
  }
}
