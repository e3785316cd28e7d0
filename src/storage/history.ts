import { isDeepStrictEqual } from 'node:util';
import type { DetectionType, Severity } from '../detect/finding.ts';
import type { Detection } from '../detections/detection.ts';
import type { Clock } from '../support/clock.ts';
import { GroupTable, groupIdOf, type Membership } from './groups.ts';
import { type Listing, type Page, whereOf } from './listing.ts';
import { Pending } from './pending.ts';
import type { Storage } from './storage.ts';

/** Retention deletes the least first. */
export const Worth = { Info: 0, Alarm: 1, Followed: 2 } as const;

export interface Kept {
  detection: Detection;
  /** A detector may still have news of it. */
  isFollowed: boolean;
}

export interface Filter {
  workflow_id?: string | undefined;
  group_id?: string | undefined;
  type?: DetectionType | undefined;
  severity?: Severity | undefined;
  status?: Detection['status'] | undefined;
}

type Counted = Membership & Pick<Detection, 'type' | 'severity'>;
const COUNTED = 'group_id, status, type, severity, tokens';

/** Every detection that has been confirmed, for as long as retention allows. */
export class History {
  readonly groups: GroupTable;
  private readonly pending: Pending<Kept | undefined>;
  private readonly storage: Storage;

  constructor(storage: Storage, clock: Pick<Clock, 'wall'>) {
    this.storage = storage;
    this.groups = new GroupTable(storage);
    this.pending = new Pending(storage, (_, kept) => this.save(kept as Kept, clock.wall()));
  }

  get(id: string): Kept | undefined {
    return this.pending.get(id, () => {
      const row = this.storage.one<{ body: string; worth: number }>(
        'SELECT body, worth FROM detections WHERE id = :id',
        { id },
      );
      return row && { detection: JSON.parse(row.body), isFollowed: row.worth === Worth.Followed };
    });
  }

  put(kept: Kept): void {
    this.pending.set(kept.detection.id, kept);
  }

  /** Newest first. */
  find(filter: Filter, { limit, offset }: Page): Listing<Detection> {
    const total = this.count(filter);
    const { where, values } = whereOf(filter);
    const index = filter.workflow_id ? 'by_workflow' : filter.group_id ? 'by_group' : 'listed';
    // Knowing how many there are spares a search through all the rest for more.
    const rows = this.storage.all<{ body: string }>(
      `SELECT body FROM detections INDEXED BY detections_${index} ${where} ORDER BY seq DESC LIMIT :limit OFFSET :offset`,
      { ...values, limit: Math.max(0, Math.min(limit, total - offset)), offset },
    );
    return { items: rows.map(({ body }) => JSON.parse(body)), total };
  }

  count(filter: Filter): number {
    this.storage.flush();
    const { where, values } = whereOf(filter);
    const source =
      (filter.workflow_id ?? filter.group_id)
        ? 'count(*) AS total FROM detections'
        : 'total(count) AS total FROM tallies';
    return this.storage.one<{ total: number }>(`SELECT ${source} ${where}`, values)?.total ?? 0;
  }

  followed(): Detection[] {
    const sql = `SELECT body FROM detections WHERE worth = ${Worth.Followed}`;
    return this.storage.all<{ body: string }>(sql).map(({ body }) => JSON.parse(body));
  }

  /** Inside a write, deletes some that have not changed since a time, the oldest first. Returns how many. */
  deleteOldest(worth: number, before: number, limit: number): number {
    const deleted = this.storage.all<Counted & { id: string }>(
      `DELETE FROM detections WHERE seq IN (
        SELECT seq FROM detections WHERE worth = :worth AND changed_at < :before ORDER BY changed_at LIMIT :limit
      ) RETURNING id, ${COUNTED}`,
      { worth, before, limit },
    );
    for (const row of deleted) {
      this.tally(row, -1);
      this.groups.lose(row);
      this.storage.run('DELETE FROM runs WHERE id = :id', { id: row.id });
    }
    for (const id of new Set(deleted.map(({ group_id }) => group_id))) this.groups.deleteIfEmpty(id);
    return deleted.length;
  }

  private save({ detection, isFollowed }: Kept, changed_at: number): void {
    const { id, workflow_id, status, type, severity } = detection;
    const before = this.storage.one<Counted>(`SELECT ${COUNTED} FROM detections WHERE id = :id`, { id });
    const counted = {
      group_id: groupIdOf(detection),
      status,
      type,
      severity,
      tokens: Math.round(detection.tokens ?? 0),
    };
    const worth = isFollowed ? Worth.Followed : severity === 'info' ? Worth.Info : Worth.Alarm;
    this.storage.run(
      `INSERT INTO detections
      VALUES (NULL, :id, :workflow_id, :group_id, :status, :type, :severity, :worth, :changed_at, :tokens, :body)
      ON CONFLICT (id) DO UPDATE SET (group_id, status, severity, worth, changed_at, tokens, body)
        = (:group_id, :status, :severity, :worth, :changed_at, :tokens, :body)`,
      { ...counted, id, workflow_id, worth, changed_at, body: JSON.stringify(detection) },
    );
    // Most changes are one more lap or attempt, which counts for nothing below.
    if (before && isDeepStrictEqual({ ...before }, counted)) return;
    this.tally(counted, 1);
    this.groups.join(detection, counted);
    if (before === undefined) return;
    this.tally(before, -1);
    this.groups.leave(before);
    if (before.group_id !== counted.group_id) this.groups.deleteIfEmpty(before.group_id);
  }

  private tally({ status, type, severity }: Counted, change: number): void {
    this.storage.run(
      'INSERT INTO tallies VALUES (:status, :type, :severity, :change) ON CONFLICT DO UPDATE SET count = count + :change',
      { status, type, severity, change },
    );
  }
}
