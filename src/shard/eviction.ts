import type { WorkflowRecord } from './record.ts';

/** What is forgotten for lack of memory, in this order. */
export const EVICTIONS = [
  'ended',
  'idle',
  'oversized',
  'active',
  'waiting',
  'detected',
  'suspected',
] as const;
export type Eviction = (typeof EVICTIONS)[number];

export interface Circumstances {
  now: number;
  /** A workflow from which nothing has come since is idle. */
  idleSince: number;
  /** A workflow larger than this goes before any other that is under way. */
  fairBytes: number;
  /** Something about it is due to be confirmed or resolved. */
  isWatched(record: WorkflowRecord): boolean;
}

export function evictionOf(
  record: WorkflowRecord,
  { now, idleSince, fairBytes, isWatched }: Circumstances,
): Eviction {
  if (!record.isActive && !isWatched(record)) return 'ended';
  if (record.bytes > fairBytes) return 'oversized';
  if (record.awake?.hasFindings) return isWatched(record) ? 'suspected' : 'detected';
  if (record.openWaitCount(now) > 0) return 'waiting';
  return record.lastArrival <= idleSince ? 'idle' : 'active';
}
