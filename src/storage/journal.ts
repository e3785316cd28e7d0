import { NEVER } from '../detect/roster.ts';
import type { StoredPage, Timing } from '../shard/protocol.ts';
import { RETRY_HORIZON_MS } from '../shard/workflow-table.ts';
import { lengthOf } from '../support/chunks.ts';
import { noteSpentBytes } from '../support/engine.ts';
import type { Storage } from './storage.ts';

/** A generation holds at least this many times what had to be carried into it, which bounds that cost. */
const GROWTH = { usual: 3, cramped: 1.3 };
/** Of the store's size. A generation may end early at the first, and is cramped from the second. */
const SHARES = { least: 1 / 16, cramped: 1 / 8 };
/** A start reads two generations, which should take no more than a few seconds. */
const ENOUGH_BYTES = 32 * 2 ** 20;
const ROW_BYTES = 40;
const READ_ROWS = 16;
const DELETE_ROWS = 500;

/** The moment of the last row: by the detectors' time, and by the wall clock. */
export interface Stamp extends Pick<Timing, 'now' | 'outageAt'> {
  wall: number;
}

/**
 * The pages that shards write, in generations. The one before the present is kept too, since a sender
 * may repeat the spans of a workflow that ended in it.
 */
export class Journal {
  generation: number;
  /** Undefined if nothing has been written. */
  readonly lastStamp: Stamp | undefined;
  private bytes: number;
  private begunAt: number;
  /** Undefined until all that is alive has been carried into this generation. */
  private carriedBytes: number | undefined;
  private deletedBefore = 0;
  private readonly storage: Storage;
  private readonly budget: () => number;

  /** @param budget how large the whole store may be */
  constructor(storage: Storage, budget: () => number) {
    this.storage = storage;
    this.budget = budget;
    const last = storage.one<Stamp & { generation: number; begunAt: number; bytes: number }>(`
      SELECT generation, min(now) AS begunAt, max(now) AS now, max(wall) AS wall, max(outage_at) AS outageAt,
        total(length(entries)) AS bytes
      FROM journal WHERE generation = (SELECT max(generation) FROM journal) GROUP BY generation`);
    this.generation = last?.generation ?? 0;
    this.begunAt = last?.begunAt ?? 0;
    this.bytes = last?.bytes ?? 0;
    this.lastStamp = last && { now: last.now, wall: last.wall, outageAt: last.outageAt ?? NEVER };
  }

  get isCarrying(): boolean {
    return this.carriedBytes === undefined;
  }

  append(entries: Uint8Array | null, generation: number, { now, wall, outageAt }: Stamp): void {
    this.bytes += ROW_BYTES + (entries?.length ?? 0);
    const row = { entries, generation, now, wall, outageAt: outageAt === NEVER ? null : outageAt };
    this.storage.write(() =>
      this.storage.run(
        'INSERT INTO journal VALUES (NULL, :generation, :now, :wall, :outageAt, :entries)',
        row,
      ),
    );
  }

  noteCarried(): void {
    this.carriedBytes = this.bytes;
  }

  /** Begins a new generation if it is time, and deletes some of what is obsolete. Not while pages are being read. */
  tidy(now: number): void {
    const { bytes, carriedBytes = Number.POSITIVE_INFINITY } = this;
    const budget = this.budget();
    const isCramped = bytes > budget * SHARES.cramped;
    const isDue =
      bytes >= Math.min(budget * SHARES.least, ENOUGH_BYTES) || now - this.begunAt >= RETRY_HORIZON_MS;
    if (isDue && bytes > carriedBytes * (isCramped ? GROWTH.cramped : GROWTH.usual)) {
      this.generation++;
      this.begunAt = now;
      this.bytes = 0;
      this.carriedBytes = undefined;
    }
    const kept = isCramped && !this.isCarrying ? this.generation : this.generation - 1;
    if (kept <= this.deletedBefore) return;
    const values = { kept, rows: DELETE_ROWS };
    const sql =
      'DELETE FROM journal WHERE seq IN (SELECT seq FROM journal ORDER BY seq LIMIT :rows) AND generation < :kept';
    this.storage.write(
      () => this.storage.run(sql, values),
      (deleted) => {
        if (deleted === 0) this.deletedBefore = kept;
      },
    );
  }

  /** From the newest to the oldest, a few at a time. */
  *read(): Generator<StoredPage[]> {
    for (let before = Number.MAX_SAFE_INTEGER; ;) {
      const rows = this.storage.all<StoredPage & { seq: number }>(
        'SELECT seq, generation, entries FROM journal WHERE seq < :before AND entries IS NOT NULL ORDER BY seq DESC LIMIT :rows',
        { before, rows: READ_ROWS },
      );
      if (rows.length === 0) return;
      before = (rows.at(-1) as { seq: number }).seq;
      noteSpentBytes(lengthOf(rows.map(({ entries }) => entries)));
      yield rows;
    }
  }
}
