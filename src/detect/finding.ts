import { hexOfWords } from '../support/hash.ts';
import type { Event, Source } from './event.ts';

export const DETECTION_TYPES = ['deadlock', 'livelock', 'coordination_deadlock', 'stall'] as const;
export type DetectionType = (typeof DETECTION_TYPES)[number];

export const SEVERITIES = ['info', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

export const CERTAINTIES = ['structural', 'exact', 'similar', 'timeout'] as const;
export type Certainty = (typeof CERTAINTIES)[number];
export type Evidence = Record<string, string | number | null>;
export const MAX_EVIDENCE = 32;

export const RESOLUTIONS = [
  'cycle_broken',
  'new_work',
  'workflow_ended',
  'went_silent',
  'superseded',
  'retracted',
  'dismissed',
] as const;
export type Resolution = (typeof RESOLUTIONS)[number];

/** The span that closed a cycle. Its ids are null if it came as a REST event. */
export interface Anchor extends Pick<Source, 'service' | 'environment'> {
  traceId: string | null;
  spanId: string | null;
}

/** Where the lap in a loop's evidence lies in its workflow. */
export interface Course {
  /** A livelock's last steps before its first lap. */
  lead_up: Evidence[];
  started_at: string;
  last_step_at: string;
}

export interface Finding {
  type: DetectionType;
  certainty: Certainty;
  /** The detector's own view, which rules may overrule. */
  severity: Severity;
  /** In execution order. */
  agents: string[];
  tool: string | null;
  laps: number;
  /** Spent since a loop began, where the spans give usage. */
  tokens: number | null;
  summary: string;
  evidence: Evidence[];
  loop?: Course;
  anchor: Anchor;
}

export interface FindingReport {
  id: string;
  status: 'suspected' | 'confirmed';
  /** Its detector has reported this status before, and only the finding is newer. */
  isUpdate: boolean;
  workflowId: string;
  finding: Finding;
}

/** A step in the life of a detection. */
export type Report =
  | FindingReport
  | { id: string; status: 'resolved'; reason: Resolution }
  | { id: string; status: 'dropped' | 'abandoned' };

/** A detection that was open before a restart, for its detector to take up again. */
export interface Legacy extends Pick<Finding, 'type' | 'agents' | 'tool' | 'laps' | 'tokens'> {
  id: string;
  workflowId: string;
  isConfirmed: boolean;
  /** It is at `warning` or above. */
  isAlarming: boolean;
}

export function anchorOf({ source, trace0, trace1, trace2, trace3, span0, span1 }: Event): Anchor {
  const isTraced = (span0 | span1) !== 0;
  return {
    service: source.service,
    environment: source.environment,
    traceId: isTraced ? hexOfWords(trace0, trace1, trace2, trace3) : null,
    spanId: isTraced ? hexOfWords(span0, span1) : null,
  };
}

export const timestampOf = ({ time }: Pick<Event, 'time'>): string => new Date(time).toISOString();

const MAX_NAMES_IN_SUMMARY = 6;

/** Names as a person would list them: "a, b and c". */
export function listNames(names: readonly string[]): string {
  const shown =
    names.length > MAX_NAMES_IN_SUMMARY
      ? [...names.slice(0, MAX_NAMES_IN_SUMMARY - 1), `${names.length - MAX_NAMES_IN_SUMMARY + 1} others`]
      : names;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}
