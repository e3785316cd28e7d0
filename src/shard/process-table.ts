const SLOTS = 1 << 14;

/**
 * When each sending process was last known to be alive, by its own clock. It is in shared memory:
 * the receiving thread writes and the shards read. Of two processes in one slot the later is kept, so
 * a living process may be taken for dead, and never the opposite.
 */
export class ProcessTable {
  readonly memory: SharedArrayBuffer;
  private readonly cells: Float64Array;

  constructor(memory = new SharedArrayBuffer(2 * SLOTS * Float64Array.BYTES_PER_ELEMENT)) {
    this.memory = memory;
    this.cells = new Float64Array(memory);
  }

  note(process: number, time: number): void {
    const at = 2 * (process & (SLOTS - 1));
    this.cells[at + 1] = Math.max(time, this.lastHeardFrom(process));
    this.cells[at] = process;
  }

  lastHeardFrom(process: number): number {
    const at = 2 * (process & (SLOTS - 1));
    return process !== 0 && this.cells[at] === process
      ? (this.cells[at + 1] as number)
      : Number.NEGATIVE_INFINITY;
  }
}
