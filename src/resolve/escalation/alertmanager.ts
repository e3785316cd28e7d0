// https://prometheus.io/docs/alerting/latest/alerts_api/
import { LRUCache } from 'lru-cache';
import type { LinkedDetection } from '../../detections/links.ts';
import type { Attempt } from '../../export/outbox.ts';
import type { Call } from '../../storage/calls.ts';
import type { Clock } from '../../support/clock.ts';
import type { Endpoint, Seal } from './endpoint.ts';
import { type Notifier, shorten } from './notifier.ts';

/** An alert that is not sent again resolves by itself, which is also what ends ours if we die. */
const RESEND_MS = 60_000;
const LIFETIME_MS = 4 * RESEND_MS;
/** A resolution is repeated too, in case a resend overtook it. */
const RESOLVED_RESENDS = 2;
const MAX_LABEL_LENGTH = 1024;
const MAX_BATCH = 500;
const MAX_ALERTS = 10_000;

interface Entry {
  detection: LinkedDetection;
  resolvedAt: string | null;
  resendsLeft: number;
}

/** A firing alert's lifetime runs from each attempt. */
export const expiringBy =
  (clock: Clock): Seal =>
  ({ body }) => {
    const endsAt = new Date(clock.wall() + LIFETIME_MS).toISOString();
    return { body: JSON.stringify(JSON.parse(body).map((alert: object) => ({ endsAt, ...alert }))) };
  };

/** An alert for each detection. Alertmanager does its own grouping. */
export class Alertmanager implements Notifier {
  private readonly entries = new LRUCache<string, Entry>({ max: MAX_ALERTS });
  private isResending = false;
  private stopCatchingUp: (() => void) | undefined;
  private readonly clock: Clock;
  private readonly stopResending: () => void;
  private readonly endpoint: Endpoint;

  constructor(endpoint: Endpoint, clock: Clock) {
    this.endpoint = endpoint;
    this.clock = clock;
    this.stopResending = clock.every(RESEND_MS, async () => void this.resend());
  }

  raise(detection: LinkedDetection): Promise<Attempt> {
    return this.endpoint.send(callOf([this.entryOf(detection)])).first;
  }

  resume(detection: LinkedDetection): void {
    this.entryOf(detection);
    // The alerts may have been about to expire.
    this.stopCatchingUp ??= this.clock.after(0, () => void this.resend());
  }

  clear({ id, resolved_at }: LinkedDetection): void {
    const entry = this.entries.peek(id);
    if (entry === undefined) return;
    entry.resolvedAt = resolved_at;
    entry.resendsLeft = RESOLVED_RESENDS;
    this.endpoint.send(callOf([entry]));
  }

  stop(): void {
    this.stopResending();
    this.stopCatchingUp?.();
  }

  private async resend(): Promise<void> {
    if (this.isResending) return;
    this.isResending = true;
    const entries = [...this.entries.values()];
    for (const entry of entries) if (--entry.resendsLeft === 0) this.entries.delete(entry.detection.id);
    const batches = Map.groupBy(entries, (_, at) => Math.floor(at / MAX_BATCH));
    await Promise.all([...batches.values()].map((batch) => this.endpoint.remind(() => callOf(batch))));
    this.isResending = false;
  }

  /** The labels are an alert's identity, so they stay as they first were. */
  private entryOf(detection: LinkedDetection): Entry {
    const entry = this.entries.get(detection.id) ?? {
      detection,
      resolvedAt: null,
      resendsLeft: Number.POSITIVE_INFINITY,
    };
    this.entries.set(detection.id, entry);
    return entry;
  }
}

function callOf(entries: readonly Entry[]): Call {
  const id = entries[0]?.detection.id ?? '';
  return { id, lane: id, body: JSON.stringify(entries.map(alertOf)) };
}

function alertOf({ detection, resolvedAt }: Entry): object {
  const { id, type, severity, signature, service, environment, workflow_id, trace_id, summary } = detection;
  const { url, trace_url } = detection;
  const present = (values: Record<string, string | null>): object =>
    Object.fromEntries(
      Object.entries(values).flatMap(([name, value]) =>
        value ? [[name, shorten(value, MAX_LABEL_LENGTH)]] : [],
      ),
    );
  return {
    labels: present({
      alertname: 'TangleDetection',
      type,
      severity,
      signature,
      service,
      environment,
      workflow_id,
      detection_id: id,
    }),
    annotations: { ...present({ summary, trace_id }), ...(trace_url && { trace_url }) },
    generatorURL: url,
    startsAt: detection.detected_at,
    ...(resolvedAt && { endsAt: resolvedAt }),
  };
}
