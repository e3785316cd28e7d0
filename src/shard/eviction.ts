import type { WorkflowRecord } from './record.ts';

/** What is forgotten for lack of memory, in this order. */
export const EVICTIONS = [
  'ended',
  'harmless',
  'just_ended',
  'idle',
  'oversized',
  'active',
  'detected',
  'suspected',
  'waiting',
  'deadlocked',
] as const;
export type Eviction = (typeof EVICTIONS)[number];

/** In multiples of `grace`: longer than a suspicion has to stand, even behind a backlog. */
const IDLE_GRACES = 4;
/** A request that was under way beside the one that ended a workflow may still bring its last steps. */
const JUST_ENDED_MS = 1000;

export interface Circumstances {
  now: number;
  grace: number;
  /** A workflow larger than this goes before any other that is under way. */
  fairBytes: number;
  /** When something about it is next due to be confirmed or resolved. */
  dueAt(record: WorkflowRecord): number | undefined;
}

/** All that may be forgotten, kind by kind, and of each the oldest first. */
export function victimsAmong(
  records: Iterable<WorkflowRecord>,
  circumstances: Circumstances,
): [Eviction, WorkflowRecord[]][] {
  const victims = Map.groupBy(records, (record) => evictionOf(record, circumstances));
  // They may lie the wrong way round while they are being restored.
  victims.get('waiting')?.sort((a, b) => a.lastArrival - b.lastArrival);
  // Or in a storm none would last until it is confirmed.
  victims.get('suspected')?.reverse();
  victims.get('harmless')?.reverse();
  return EVICTIONS.map((kind) => [kind, victims.get(kind) ?? []]);
}

/** Every healthy review loop has a finding at `info`, and they must not crowd out the stuck ones. */
const mayPage = ({ awake }: WorkflowRecord): boolean =>
  awake !== undefined && (awake.isDeadlocked || awake.timeline.hasAlarmingLoop);

/** Undefined for one that must stay: its waits may be a deadlock that has not had the time to be reported. */
function evictionOf(
  record: WorkflowRecord,
  { now, grace, fairBytes, dueAt }: Circumstances,
): Eviction | undefined {
  const due = dueAt(record);
  const quiet = now - record.lastArrival;
  if (!record.isActive && (due === undefined || !mayPage(record))) {
    if (quiet < JUST_ENDED_MS) return 'just_ended';
    return due === undefined ? 'ended' : 'harmless';
  }
  if (record.bytes > fairBytes) return 'oversized';
  const isIdle = quiet >= IDLE_GRACES * grace;
  if (record.awake?.isDeadlocked) return due !== undefined && !isIdle ? undefined : 'deadlocked';
  if (record.openWaitCount(now) > 0) return quiet < grace ? undefined : 'waiting';
  if (record.awake?.hasFindings)
    return due !== undefined && due - now < IDLE_GRACES * grace ? 'suspected' : 'detected';
  return isIdle ? 'idle' : 'active';
}
