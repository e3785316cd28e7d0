import type { Certainty, DetectionType, Evidence, Resolution, Severity } from '../detect/finding.ts';

export const STATUSES = ['suspected', 'confirmed', 'resolved'] as const;

/** As the API and webhooks give it. */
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
  detected_at: string;
  resolved_at: string | null;
  resolution: Resolution | null;
}

export function signatureOf(type: DetectionType, agents: readonly string[]): string {
  return [type, ...agents.toSorted().map((name) => name.replace(/[%:]/g, encodeURIComponent))].join(':');
}
