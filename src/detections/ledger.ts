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
import type { DetectionStore } from './store.ts';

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
  private readonly store: DetectionStore;
  private readonly rules: readonly Rule[];
  private readonly sinks: readonly Sink[];
  private readonly clock: Pick<Clock, 'wall'>;

  constructor(
    store: DetectionStore,
    rules: readonly Rule[],
    sinks: readonly Sink[],
    clock: Pick<Clock, 'wall'>,
  ) {
    this.store = store;
    this.rules = rules;
    this.sinks = sinks;
    this.clock = clock;
  }

  take(report: Report): void {
    const known = this.store.get(report.id);
    if ('finding' in report) this.record(report, known);
    else if (known && report.status === 'resolved') this.resolve(known, report.reason);
    else if (known) this.drop(known);
  }

  /** For when a shard has died, and nothing will ever confirm or disprove what it suspected. */
  dropSuspicions(isLost: (workflowId: string) => boolean): void {
    for (const detection of this.store.find({ status: 'suspected' })) {
      if (isLost(detection.workflow_id)) this.drop(detection);
    }
  }

  private record(report: FindingReport, known: Detection | undefined): void {
    const announced = known?.status === 'confirmed' ? known.severity : undefined;
    const detectedAt = known?.status === report.status ? known.detected_at : this.timestamp();
    const detection = detectionOf(report, detectedAt, known?.attempts ?? []);
    const ruled = ruleFor(detection, this.rules)?.severity ?? detection.severity;
    // What has been announced is not taken back, whatever rule it has since come to match.
    const severity = ruled === 'ignore' || rankOf(ruled) < rankOf(announced) ? announced : ruled;
    if (severity === undefined) {
      if (known) this.store.delete(known);
      return;
    }
    detection.severity = severity;
    this.store.put(detection);
    if (report.status === 'confirmed' && report.isUpdate)
      for (const sink of this.sinks) sink.updated?.(detection);
    if (report.status !== 'confirmed' || severity === announced) return;
    // The store lets go of `info` first, so one that it no longer holds has most likely been announced.
    if (report.isUpdate && !known && severity === 'info' && this.store.evicted > 0) return;
    for (const sink of this.sinks) sink.confirmed(detection, announced);
  }

  private resolve(known: Detection, resolution: Resolution): void {
    const detection: Detection = { ...known, status: 'resolved', resolved_at: this.timestamp(), resolution };
    this.store.put(detection);
    for (const sink of this.sinks) sink.resolved?.(detection);
  }

  private drop(detection: Detection): void {
    this.store.delete(detection);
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
    detected_at: at,
    resolved_at: null,
    resolution: null,
    attempts,
  };
}
