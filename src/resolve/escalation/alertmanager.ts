// https://prometheus.io/docs/alerting/latest/alerts_api/
import { LRUCache } from 'lru-cache';
import type { Detection } from '../../detections/detection.ts';
import type { Attempt, Delivery } from '../../export/outbox.ts';
import type { Clock } from '../../support/clock.ts';
import { CAPACITY, type Endpoint } from './endpoint.ts';
import { type Notifier, shorten } from './notifier.ts';

/** An alert that is not sent again resolves by itself, which is also what ends ours if we die. */
const RESEND_MS = 60_000;
const LIFETIME_MS = 4 * RESEND_MS;
/** A resolution is repeated too, in case a resend overtook it. */
const RESOLVED_RESENDS = 2;
const MAX_LABEL_LENGTH = 1024;
const MAX_BATCH = 500;

interface Entry {
  detection: Detection;
  resolvedAt: string | null;
  resendsLeft: number;
}

/** An alert for each detection. Alertmanager does its own grouping. */
export class Alertmanager implements Notifier {
  private readonly entries = new LRUCache<string, Entry>({ max: CAPACITY });
  private isResending = false;
  private readonly stopResending: () => void;
  private readonly endpoint: Endpoint;
  private readonly clock: Clock;

  constructor(endpoint: Endpoint, clock: Clock) {
    this.endpoint = endpoint;
    this.clock = clock;
    this.stopResending = clock.every(RESEND_MS, async () => void this.resend());
  }

  raise(detection: Detection): Promise<Attempt> {
    // The labels are an alert's identity, so they stay as they first were.
    const entry = this.entries.get(detection.id) ?? {
      detection,
      resolvedAt: null,
      resendsLeft: Number.POSITIVE_INFINITY,
    };
    this.entries.set(detection.id, entry);
    return this.post([entry]).first;
  }

  clear({ id, resolved_at }: Detection): void {
    const entry = this.entries.peek(id);
    if (entry === undefined) return;
    entry.resolvedAt = resolved_at;
    entry.resendsLeft = RESOLVED_RESENDS;
    this.post([entry]);
  }

  stop(): void {
    this.stopResending();
  }

  private async resend(): Promise<void> {
    if (this.isResending) return;
    this.isResending = true;
    const entries = [...this.entries.values()];
    for (const entry of entries) if (--entry.resendsLeft === 0) this.entries.delete(entry.detection.id);
    const batches = Map.groupBy(entries, (_, at) => Math.floor(at / MAX_BATCH));
    await Promise.all([...batches.values()].map((batch) => this.post(batch).done));
    this.isResending = false;
  }

  private post(entries: readonly Entry[]): Delivery {
    return this.endpoint.deliver(() => {
      const expiry = new Date(this.clock.wall() + LIFETIME_MS).toISOString();
      return {
        body: JSON.stringify(
          entries.map(({ detection, resolvedAt }) => alertOf(detection, resolvedAt ?? expiry)),
        ),
      };
    });
  }
}

function alertOf(detection: Detection, endsAt: string): object {
  const { id, type, severity, signature, service, environment, workflow_id, trace_id, summary } = detection;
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
    annotations: present({ summary, trace_id }),
    startsAt: detection.detected_at,
    endsAt,
  };
}
