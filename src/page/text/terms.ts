// The API's words, as the page says them.
import type { Certainty, DetectionType, Resolution, Severity } from '../../detect/finding.ts';
import type { Blindness } from '../../detections/blind-spots.ts';
import type { ResolverAttempt } from '../../detections/detection.ts';
import type { RejectionReason } from '../../detections/rejections.ts';

export const TYPE_NAMES: Record<DetectionType, string> = {
  deadlock: 'Deadlock',
  livelock: 'Livelock',
  stall: 'Stall',
  coordination_deadlock: 'Handoff cycle',
};

export const SEVERITY_NAMES: Record<Severity, string> = {
  critical: 'Critical',
  warning: 'Warning',
  info: 'Info',
};

export const CERTAINTY_NAMES: Record<Certainty, string> = {
  structural: 'Cycle in the graph',
  exact: 'Exact repeats',
  similar: 'Reworded repeats',
  timeout: 'Silence',
};

export const RESOLUTION_CAUSES: Record<Resolution, string> = {
  cycle_broken: 'A wait was released, or members completed or were cancelled.',
  new_work: 'The workflow went on to something new.',
  workflow_ended: 'The workflow ended.',
  went_silent: 'The workflow went silent.',
  superseded: 'It became part of another detection.',
  retracted: 'A very late span showed that it never happened.',
  dismissed: 'An operator dismissed it.',
};

export const CONFIRMATION_DELAY =
  'A finding is confirmed once it has stood for detectors.grace, unless a late span disproves it. Just after a restart or an overload, that takes up to three times as long.';

export const RESOLVER_NAMES: Record<ResolverAttempt['resolver'], string> = {
  alert: 'Alert the application',
  cancel_youngest: 'Cancel the youngest',
  cancel_all: 'Cancel all',
  tiebreaker: 'Break the tie',
  escalate: 'Escalate',
};

export const OUTCOME_NAMES: Record<ResolverAttempt['outcome'], string> = {
  succeeded: 'Succeeded',
  failed: 'Failed',
  skipped: 'Skipped',
  dry_run: 'Dry run',
};

export const BLINDNESS_NAMES: Record<Blindness, string> = {
  no_steps: 'No agent steps',
  no_content: 'No content',
  content_cut: 'Content cut short',
  attributes_dropped: 'Attributes dropped',
  split_traces: 'One trace for each call',
};

export const REJECTION_NAMES: Record<RejectionReason, string> = {
  token: 'Missing or wrong token',
  origin: 'Not allowed',
  form: 'Not OTLP',
  size: 'Too large',
  event: 'Malformed event',
  rest_event: 'Malformed REST event',
};

export const DIALECT_NAMES: Record<string, string> = {
  explicit: 'Explicit events',
  gen_ai: 'OpenTelemetry GenAI',
  gen_ai_logs: 'GenAI logs',
  openinference: 'OpenInference',
  openllmetry: 'OpenLLMetry',
  langsmith: 'LangSmith',
  vercel_ai: 'Vercel AI SDK',
  mastra: 'Mastra',
  autogen: 'AutoGen',
};
