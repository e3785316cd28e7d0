import type {
  Certainty,
  Course,
  DetectionType,
  Evidence,
  Legacy,
  Resolution,
  Severity,
} from '../detect/finding.ts';

export const STATUSES = ['suspected', 'confirmed', 'resolved'] as const;

export const RESOLVER_TYPES = ['alert', 'cancel_youngest', 'cancel_all', 'tiebreaker', 'escalate'] as const;
export const ATTEMPT_OUTCOMES = ['succeeded', 'failed', 'skipped', 'dry_run'] as const;

/** One resolver's go at a detection. */
export interface ResolverAttempt {
  resolver: (typeof RESOLVER_TYPES)[number];
  by: 'chain' | 'operator';
  outcome: (typeof ATTEMPT_OUTCOMES)[number];
  detail: string;
  /** Those that it acted on, or would have. */
  agents: string[];
  at: string;
}

/** As it is stored, logged and given to clients. */
export interface Detection {
  id: string;
  type: DetectionType;
  status: (typeof STATUSES)[number];
  severity: Severity;
  certainty: Certainty;
  signature: string;
  workflow_id: string;
  trace_id: string | null;
  /** The span that closed the cycle. */
  span_id: string | null;
  service: string | null;
  environment: string | null;
  agents: string[];
  tool: string | null;
  laps: number;
  tokens: number | null;
  summary: string;
  evidence: Evidence[];
  /** Livelocks and handoff cycles have it. */
  loop?: Course;
  detected_at: string;
  resolved_at: string | null;
  resolution: Resolution | null;
  attempts: ResolverAttempt[];
}

export const inSignature = (name: string): string => name.replace(/[%:]/g, encodeURIComponent);

export function signatureOf(type: DetectionType, agents: readonly string[]): string {
  return [type, ...agents.toSorted().map(inSignature)].join(':');
}

export function legacyOf({
  id,
  workflow_id,
  status,
  severity,
  type,
  agents,
  tool,
  laps,
  tokens,
}: Detection): Legacy {
  const standing = { isConfirmed: status !== 'suspected', isAlarming: severity !== 'info' };
  return { id, workflowId: workflow_id, type, agents, tool, laps, tokens, ...standing };
}
