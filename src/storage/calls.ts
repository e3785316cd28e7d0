import type { Clock } from '../support/clock.ts';
import type { Storage } from './storage.ts';

const ROW_BYTES = 200;
const STRANDED = 'endpoint NOT IN (SELECT value FROM json_each(:endpoints))';

/** A webhook call that is owed. It holds no secret: those are added at each attempt. */
export interface Call {
  /** The same at every attempt. */
  id: string;
  /** A call never overtakes an earlier one in its lane. */
  lane: string;
  /** JSON. */
  body: string;
}

export interface StoredCall extends Call {
  seq: number;
}

/** The calls that have not been delivered, by a key that stands for their endpoint. */
export class CallTable {
  count: number;
  private bytes: number;
  private lastSeq: number;
  private readonly storage: Storage;
  private readonly maxBytes: number;
  private readonly clock: Clock;

  constructor(storage: Storage, maxBytes: number, clock: Clock) {
    this.storage = storage;
    this.maxBytes = maxBytes;
    this.clock = clock;
    const totals = storage.one<Record<'count' | 'bytes' | 'lastSeq', number>>(
      'SELECT count(*) AS count, total(octet_length(body)) AS bytes, ifnull(max(seq), 0) AS lastSeq FROM outbox',
    );
    this.count = totals?.count ?? 0;
    this.bytes = totals?.bytes ?? 0;
    this.lastSeq = totals?.lastSeq ?? 0;
  }

  /** Undefined if there is no room. */
  add(endpoint: string, call: Call): StoredCall | undefined {
    if (this.bytes + this.count * ROW_BYTES > this.maxBytes) return undefined;
    this.count++;
    this.bytes += Buffer.byteLength(call.body);
    const row = { ...call, seq: ++this.lastSeq, endpoint, madeAt: this.clock.wall() };
    this.storage.write(() =>
      this.storage.run('INSERT INTO outbox VALUES (:seq, :endpoint, :lane, :id, :madeAt, :body)', row),
    );
    return row;
  }

  delete(seq: number): void {
    this.deleteWhere('seq = :seq', { seq });
  }

  countStranded(endpoints: readonly string[]): number {
    const sql = `SELECT count(*) AS count FROM outbox WHERE ${STRANDED}`;
    return this.storage.one<{ count: number }>(sql, { endpoints: JSON.stringify(endpoints) })?.count ?? 0;
  }

  /** Deletes the calls from before a time to endpoints that are no longer configured. */
  deleteStranded(endpoints: readonly string[], before: number, onDeleted: (count: number) => void): void {
    const where = `made_at < :before AND ${STRANDED}`;
    this.deleteWhere(where, { before, endpoints: JSON.stringify(endpoints) }, onDeleted);
  }

  /** Undefined while some that have been added may not be stored yet. */
  load(endpoint: string, after: number, limit: number): StoredCall[] | undefined {
    this.storage.flush();
    if (!this.storage.isWritable) return undefined;
    const sql =
      'SELECT seq, id, lane, body FROM outbox WHERE endpoint = :endpoint AND seq > :after ORDER BY seq LIMIT :limit';
    return this.storage.all(sql, { endpoint, after, limit });
  }

  private deleteWhere(
    where: string,
    values: Record<string, string | number>,
    onDeleted?: (count: number) => void,
  ): void {
    const sql = `DELETE FROM outbox WHERE ${where} RETURNING octet_length(body) AS bytes`;
    this.storage.write(
      () => this.storage.all<{ bytes: number }>(sql, values),
      (deleted) => {
        this.count -= deleted.length;
        for (const { bytes } of deleted) this.bytes -= bytes;
        onDeleted?.(deleted.length);
      },
    );
  }
}
