import type { Detection } from '../detections/detection.ts';
import { Pending } from './pending.ts';
import type { Storage } from './storage.ts';

/** Bounds the memory that a start takes. */
const MAX_RESUMED = 20_000;

/** How far a detection has come down its resolvers, which go by their keys. */
export interface Progress {
  /** Those still to be tried. */
  left: string[];
  /** They are told when it resolves. */
  tried: string[];
  /** If the chain is resting, the laps at which it goes on. */
  pausedUntil: number | null;
  /** What a resolver must be reminded of after a restart. */
  notes?: Record<string, string>;
}

export class RunTable {
  private readonly pending: Pending<Progress | undefined>;
  private readonly storage: Storage;

  constructor(storage: Storage) {
    this.storage = storage;
    this.pending = new Pending(storage, (id, progress) => {
      if (progress)
        storage.run('REPLACE INTO runs VALUES (:id, :progress)', { id, progress: JSON.stringify(progress) });
      else storage.run('DELETE FROM runs WHERE id = :id', { id });
    });
  }

  get(id: string): Progress | undefined {
    return this.pending.get(id, () => {
      const row = this.storage.one<{ progress: string }>('SELECT progress FROM runs WHERE id = :id', { id });
      return row && JSON.parse(row.progress);
    });
  }

  set(id: string, progress: Progress | undefined): void {
    this.pending.set(id, progress);
  }

  /** The detections for which something is still to be done, and then the newest that one of these resolvers has tried. */
  unfinished(keys: readonly string[]): Detection[] {
    this.storage.flush();
    const rows = this.storage.all<{ body: string }>(
      `SELECT body FROM detections WHERE seq IN (
        SELECT seq FROM (
          SELECT seq, progress, status = 'resolved' OR json_array_length(progress, '$.left') > 0 AS is_owed
          FROM runs CROSS JOIN detections USING (id)
        )
        WHERE is_owed OR EXISTS (
          SELECT 1 FROM json_each(progress, '$.tried') WHERE value IN (SELECT value FROM json_each(:keys))
        )
        ORDER BY is_owed DESC, seq DESC LIMIT ${MAX_RESUMED}
      ) ORDER BY seq`,
      { keys: JSON.stringify(keys) },
    );
    return rows.map(({ body }) => JSON.parse(body));
  }
}
