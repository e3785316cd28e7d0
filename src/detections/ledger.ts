import type { Rule } from '../config/schema.ts';
import {
  type FindingReport,
  type Report,
  type Resolution,
  SEVERITIES,
  type Severity,
} from '../detect/finding.ts';
import type { Clock } from '../support/clock.ts';
import { type Detection, signatureOf } from './detection.ts';
import { ruleFor } from './rules.ts';

/** Where a ledger keeps its detections. */
export interface Records {
  get(id: string): Detection | undefined;
  put(detection: Detection): void;
  delete(id: string): void;
  /** It stays as it is, and no detector follows it any more. */
  abandon?(detection: Detection): void;
}

/** Something that acts on detections. Each object that it is given stays as it is. */
export interface Sink {
  /**
   * Called when a detection is confirmed, and again only if its severity rises.
   * @param before its severity until now, if this is such a rise
   */
  confirmed(detection: Detection, before: Severity | undefined): void;
  /** A confirmed one has changed, most often by going round again. */
  updated?(detection: Detection): void;
  resolved?(detection: Detection): void;
  /** A suspicion was disproved in time. */
  dropped?(detection: Detection): void;
}

const rankOf = (severity: Severity | undefined): number => (severity ? SEVERITIES.indexOf(severity) : -1);

/** Turns shards' reports into detections: applies the rules, keeps the store, and tells the sinks. */
export class Ledger {
  rules: readonly Rule[];
  private readonly store: Records;
  private readonly sinks: readonly Sink[];
  private readonly clock: Pick<Clock, 'wall'>;

  constructor(store: Records, rules: readonly Rule[], sinks: readonly Sink[], clock: Pick<Clock, 'wall'>) {
    this.store = store;
    this.rules = rules;
    this.sinks = sinks;
    this.clock = clock;
  }

  take(report: Report): void {
    const known = this.store.get(report.id);
    if (known?.resolution === 'dismissed') {
      // Its detector knows nothing of that, and goes on reporting until it too is done with it.
      if (!('finding' in report)) this.store.abandon?.(known);
    } else if ('finding' in report) this.record(report, known);
    else if (known && report.status === 'resolved') this.resolve(known, report.reason);
    else if (known && report.status === 'abandoned') this.store.abandon?.(known);
    else if (known) this.drop(known);
  }

  private record(report: FindingReport, known: Detection | undefined): void {
    const announced = known?.status === 'confirmed' ? known.severity : undefined;
    const detectedAt = known?.status === report.status ? known.detected_at : this.timestamp();
    const detection = detectionOf(report, detectedAt, known?.attempts ?? []);
    const ruled = ruleFor(detection, this.rules)?.severity ?? detection.severity;
    // What has been announced is not taken back, whatever rule it has since come to match.
    const severity = ruled === 'ignore' || rankOf(ruled) < rankOf(announced) ? announced : ruled;
    if (severity === undefined) {
      this.store.delete(report.id);
      return;
    }
    detection.severity = severity;
    this.store.put(detection);
    if (report.status === 'confirmed' && announced) for (const sink of this.sinks) sink.updated?.(detection);
    if (report.status !== 'confirmed' || severity === announced) return;
    for (const sink of this.sinks) sink.confirmed(detection, announced);
  }

  private resolve(known: Detection, resolution: Resolution): void {
    const detection: Detection = { ...known, status: 'resolved', resolved_at: this.timestamp(), resolution };
    this.store.put(detection);
    for (const sink of this.sinks) sink.resolved?.(detection);
  }

  private drop(detection: Detection): void {
    this.store.delete(detection.id);
    for (const sink of this.sinks) sink.dropped?.(detection);
  }

  private timestamp(): string {
    return new Date(this.clock.wall()).toISOString();
  }
}

function detectionOf(
  { id, status, workflowId, finding }: FindingReport,
  at: string,
  attempts: Detection['attempts'],
): Detection {
  const { type, severity, certainty, agents, tool, laps, tokens, summary, evidence, anchor } = finding;
  return {
    id,
    type,
    status,
    severity,
    certainty,
    signature: signatureOf(type, agents),
    workflow_id: workflowId,
    trace_id: anchor.traceId,
    span_id: anchor.spanId,
    service: anchor.service,
    environment: anchor.environment,
    agents,
    tool,
    laps,
    tokens,
    summary,
    evidence,
    ...(finding.loop && { loop: finding.loop }),
    detected_at: at,
    resolved_at: null,
    resolution: null,
    attempts,
  };
}
