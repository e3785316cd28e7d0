import { LRUCache } from 'lru-cache';
import type { Legacy } from '../detect/finding.ts';
import { groupIdOf } from '../storage/groups.ts';
import type { Filter, History } from '../storage/history.ts';
import { type Listing, type Page, whereOf } from '../storage/listing.ts';
import { Pending } from '../storage/pending.ts';
import type { Storage } from '../storage/storage.ts';
import { type Detection, legacyOf } from './detection.ts';
import type { Records } from './ledger.ts';

const bytesOf = ({ agents, evidence, loop }: Detection): number =>
  1200 + 100 * agents.length + 200 * (evidence.length + (loop?.lead_up.length ?? 0));

function isWanted(detection: Detection, { workflow_id, group_id, type, severity }: Filter): boolean {
  return (
    (workflow_id ?? detection.workflow_id) === detection.workflow_id &&
    (type ?? detection.type) === detection.type &&
    (severity ?? detection.severity) === detection.severity &&
    (group_id === undefined || group_id === groupIdOf(detection))
  );
}

/**
 * Detections by id. Those that have been confirmed are on disk. Most suspicions are gone in seconds, so
 * one is written only once the API has shown it, and its id must be kept.
 */
export class DetectionStore implements Records {
  evictedSuspicions = 0;
  readonly history: History;
  private readonly suspicions: LRUCache<string, Detection>;
  private readonly shown = new Set<string>();
  private readonly pending: Pending<Detection | undefined>;
  private readonly storage: Storage;

  /** @param maxBytes for the suspicions */
  constructor(storage: Storage, history: History, maxBytes: number) {
    this.storage = storage;
    this.history = history;
    this.suspicions = new LRUCache({
      maxSize: Math.ceil(maxBytes),
      sizeCalculation: (detection) => Math.min(bytesOf(detection), Math.ceil(maxBytes / 2)),
      dispose: (_, id, reason) => {
        if (reason === 'evict') this.evictedSuspicions++;
        if (reason !== 'set' && this.shown.delete(id)) this.pending.set(id, undefined);
      },
    });
    this.pending = new Pending(storage, (id, detection) => {
      if (detection)
        storage.run('REPLACE INTO suspicions VALUES (:id, :body)', { id, body: JSON.stringify(detection) });
      else storage.run('DELETE FROM suspicions WHERE id = :id', { id });
    });
    for (const { id, body } of storage.all<{ id: string; body: string }>(
      'SELECT * FROM suspicions ORDER BY rowid',
    )) {
      this.shown.add(id);
      this.suspicions.set(id, JSON.parse(body));
    }
  }

  get(id: string): Detection | undefined {
    return this.suspicions.peek(id) ?? this.history.get(id)?.detection;
  }

  put(detection: Detection): void {
    if (detection.status === 'suspected') this.suspicions.set(detection.id, detection);
    else {
      const { id, status, resolution } = detection;
      // What is dismissed may still stand, and must be known again after a restart or it would get a second id.
      const isStanding = resolution === 'dismissed' && this.history.get(id)?.isFollowed === true;
      this.delete(id);
      this.history.put({ detection, isFollowed: status === 'confirmed' || isStanding });
    }
  }

  /** Only a suspicion is ever taken back. */
  delete(id: string): void {
    this.suspicions.delete(id);
  }

  abandon(detection: Detection): void {
    this.history.put({ detection, isFollowed: false });
  }

  setAttempts(id: string, attempts: Detection['attempts']): void {
    const kept = this.history.get(id);
    if (kept) this.history.put({ ...kept, detection: { ...kept.detection, attempts } });
  }

  /** The suspicions come first, and of each kind the newest. */
  find(filter: Filter, { limit, offset }: Page): Listing<Detection> {
    const { status = 'suspected' } = filter;
    const suspected =
      status === 'suspected' ? [...this.suspicions.values()].filter((each) => isWanted(each, filter)) : [];
    const shown = suspected.slice(offset, offset + limit);
    for (const detection of shown) {
      if (!this.shown.has(detection.id)) this.pending.set(detection.id, detection);
      this.shown.add(detection.id);
    }
    const rest = { limit: limit - shown.length, offset: Math.max(0, offset - suspected.length) };
    const { items, total } = this.history.find(filter, rest);
    this.storage.flush();
    return { items: [...shown, ...items], total: suspected.length + total };
  }

  /** When the oldest stored one that matches was confirmed. */
  earliest(filter: Filter): string | undefined {
    // With none to find, the whole index would be read.
    if (this.history.count(filter) === 0) return undefined;
    const { where, values } = whereOf(filter);
    const sql = `SELECT body ->> 'detected_at' AS at FROM detections INDEXED BY detections_listed ${where} ORDER BY seq LIMIT 1`;
    return this.storage.one<{ at: string }>(sql, values)?.at;
  }

  /** Those at `info` are left out, since every healthy review loop has one. */
  countSuspectedAlarms(): number {
    return this.suspicions.values().reduce((count, { severity }) => count + +(severity !== 'info'), 0);
  }

  /** All that a detector may still have news of. */
  legacies(): Legacy[] {
    return [...this.history.followed(), ...this.suspicions.values()].map(legacyOf);
  }
}
