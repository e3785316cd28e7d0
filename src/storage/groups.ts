import { hash } from 'node:crypto';
import type { DetectionType, Severity } from '../detect/finding.ts';
import type { Detection } from '../detections/detection.ts';
import { type Listing, type Page, whereOf } from './listing.ts';
import { SEARCH_TERM, searchValuesOf } from './search.ts';
import type { Storage } from './storage.ts';

const MAX_EXAMPLES = 5;

/** The confirmed detections with one service, environment and signature. */
export interface Group extends Pick<Detection, 'id' | 'type' | 'signature' | 'service' | 'environment'> {
  /** The highest so far. */
  severity: Severity;
  count: number;
  open: number;
  tokens: number;
  first_seen: string;
  last_seen: string;
  examples: Pick<Detection, 'id' | 'workflow_id' | 'trace_id' | 'status' | 'summary' | 'detected_at'>[];
}

export const GROUP_SORTS = ['last_seen', 'urgency', 'count', 'tokens'] as const;
export type GroupSort = (typeof GROUP_SORTS)[number];

const ORDERS: Record<GroupSort, string> = {
  last_seen: 'last_seen DESC',
  urgency: "open = 0, severity != 'critical', severity != 'warning', last_seen DESC",
  count: 'count DESC, last_seen DESC',
  tokens: 'tokens DESC, last_seen DESC',
};
const STATUS_TERMS = { open: 'open > 0', resolved: 'open = 0' };

export interface GroupQuery {
  severity?: Severity | undefined;
  status?: keyof typeof STATUS_TERMS | undefined;
  /** Words of its row on the page, or the id of a workflow or a trace in it. */
  search?: string | undefined;
  type?: DetectionType | undefined;
  service?: string | undefined;
  environment?: string | undefined;
}

/** What a stored detection counts for in its group. */
export interface Membership {
  group_id: string;
  status: Detection['status'];
  tokens: number;
}

export const groupIdOf = ({ service, environment, signature }: Detection): string =>
  hash('sha256', JSON.stringify([service, environment, signature])).slice(0, 16);

function conditionOf({ status, search, ...columns }: GroupQuery): ReturnType<typeof whereOf> {
  const terms = [...(status ? [STATUS_TERMS[status]] : []), ...(search ? [SEARCH_TERM] : [])];
  const { where, values } = whereOf(columns, terms);
  return { where, values: { ...values, ...(search && searchValuesOf(search)) } };
}

/** Counts that go on when older detections have been deleted. All but `get` and `find` are for use inside a write. */
export class GroupTable {
  private readonly storage: Storage;

  constructor(storage: Storage) {
    this.storage = storage;
  }

  join(detection: Detection, { group_id, status, tokens }: Membership): void {
    const { type, service, environment, severity, detected_at, signature } = detection;
    this.storage.run(
      `INSERT INTO groups VALUES (:group_id, :type, :service, :environment, :severity, 1, :status = 'confirmed',
        :tokens, :detected_at, :detected_at, :signature)
      ON CONFLICT DO UPDATE SET count = count + 1, open = open + excluded.open, tokens = tokens + :tokens,
        last_seen = max(last_seen, :detected_at),
        severity = iif(severity = 'info' OR :severity = 'critical', :severity, severity)`,
      { group_id, status, tokens, type, service, environment, severity, detected_at, signature },
    );
  }

  /** Undoes `join`, for a detection that has changed. */
  leave({ group_id, status, tokens }: Membership): void {
    this.storage.run(
      "UPDATE groups SET count = count - 1, open = open - (:status = 'confirmed'), tokens = tokens - :tokens WHERE id = :group_id",
      { group_id, status, tokens },
    );
  }

  /** A deleted detection stays in the count. */
  lose({ group_id, status }: Membership): void {
    if (status === 'confirmed')
      this.storage.run('UPDATE groups SET open = open - 1 WHERE id = :group_id', { group_id });
  }

  deleteIfEmpty(id: string): void {
    this.storage.run(
      'DELETE FROM groups WHERE id = :id AND NOT EXISTS (SELECT 1 FROM detections WHERE group_id = :id)',
      { id },
    );
  }

  get(id: string): Group | undefined {
    this.storage.flush();
    const group = this.storage.one<Omit<Group, 'examples'>>('SELECT * FROM groups WHERE id = :id', { id });
    return group && { ...group, examples: this.examplesOf(id) };
  }

  find(query: GroupQuery, sort: GroupSort, page: Page): Listing<Group> {
    this.storage.flush();
    const { where, values } = conditionOf(query);
    const groups = this.storage.all<Omit<Group, 'examples'>>(
      `SELECT * FROM groups ${where} ORDER BY ${ORDERS[sort]} LIMIT :limit OFFSET :offset`,
      { ...values, ...page },
    );
    const total =
      this.storage.one<{ total: number }>(`SELECT count(*) AS total FROM groups ${where}`, values)?.total ??
      0;
    return { items: groups.map((group) => ({ ...group, examples: this.examplesOf(group.id) })), total };
  }

  private examplesOf(id: string): Group['examples'] {
    return this.storage.all(
      `SELECT id, workflow_id, body ->> 'trace_id' AS trace_id, status, body ->> 'summary' AS summary,
        body ->> 'detected_at' AS detected_at
      FROM detections WHERE group_id = :id ORDER BY seq DESC LIMIT ${MAX_EXAMPLES}`,
      { id },
    );
  }
}
