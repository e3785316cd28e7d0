import { NEVER } from '../detect/roster.ts';
import type { StoredPage, Timing } from '../shard/protocol.ts';
import { RETRY_HORIZON_MS } from '../shard/workflow-table.ts';
import type { Storage } from './storage.ts';

/** A generation holds at least this many times what had to be carried into it, which bounds that cost. */
const GROWTH = 3;
const ROW_BYTES = 40;
const READ_ROWS = 64;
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
  private hasObsolete = true;
  private readonly storage: Storage;
  private readonly leastBytes: number;

  /** @param leastBytes the size at which a generation ends early */
  constructor(storage: Storage, leastBytes: number) {
    this.storage = storage;
    this.leastBytes = leastBytes;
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
    const isDue = bytes >= this.leastBytes || now - this.begunAt >= RETRY_HORIZON_MS;
    if (isDue && bytes > GROWTH * carriedBytes) {
      this.generation++;
      this.begunAt = now;
      this.bytes = 0;
      this.carriedBytes = undefined;
      this.hasObsolete = true;
    }
    if (!this.hasObsolete) return;
    const values = { kept: this.generation - 1, rows: DELETE_ROWS };
    const sql =
      'DELETE FROM journal WHERE seq IN (SELECT seq FROM journal ORDER BY seq LIMIT :rows) AND generation < :kept';
    this.storage.write(
      () => this.storage.run(sql, values),
      (deleted) => {
        this.hasObsolete = deleted > 0;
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
      yield rows;
    }
  }
}
