// https://github.com/standard-webhooks/standard-webhooks/blob/main/spec/standard-webhooks.md
import { createHmac } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { WebhookConfig } from '../config/schema.ts';
import type { Detection } from '../detections/detection.ts';
import { codeOf, HttpClient } from '../export/http-client.ts';
import { type Attempt, type Delivery, Outbox, type OutboxOptions } from '../export/outbox.ts';
import type { Clock } from '../support/clock.ts';
import type { Resolver } from './resolver.ts';

const CONNECTIONS = 8;
const TIMEOUT_MS = 15_000;
const CAPACITY = 10_000;
const GIVE_UP_AFTER_MS = 60 * 60_000;
const GONE = 410;

/** The `escalate` resolver. */
export class Webhook implements Resolver {
  private readonly client: HttpClient;
  private readonly outbox: Outbox;
  /** By detection, so that its resolution does not overtake its confirmation. */
  private readonly confirmations = new LRUCache<string, Promise<void>>({ max: CAPACITY });
  private isGone = false;
  private readonly config: WebhookConfig;
  private readonly clock: Clock;

  constructor(
    config: WebhookConfig,
    clock: Clock,
    options: Pick<OutboxOptions, 'firstRetryMs' | 'onResult'>,
  ) {
    this.config = config;
    this.clock = clock;
    this.client = new HttpClient(config.url, CONNECTIONS, TIMEOUT_MS);
    this.outbox = new Outbox({ ...options, capacity: CAPACITY, giveUpAfterMs: GIVE_UP_AFTER_MS });
  }

  attempt(detection: Detection): Promise<boolean> {
    const { atOnce, done } = this.announce(detection, detection.detected_at);
    this.confirmations.set(detection.id, done);
    return atOnce;
  }

  resolved(detection: Detection): void {
    this.announce(detection, detection.resolved_at, this.confirmations.get(detection.id));
    this.confirmations.delete(detection.id);
  }

  async close(): Promise<void> {
    await this.outbox.drain();
    await this.client.close();
  }

  private announce(data: Detection, timestamp: string | null, after?: Promise<void>): Delivery {
    const body = JSON.stringify({ type: `detection.${data.status}`, timestamp, data });
    return this.outbox.deliver(() => this.post(`${data.id}_${data.status}`, body), after);
  }

  private async post(id: string, body: string): Promise<Attempt> {
    if (this.isGone)
      return { kind: 'failed', problem: `the endpoint has answered ${GONE}, and is called no more` };
    const { url, secret } = this.config;
    const timestamp = String(Math.floor(this.clock.wall() / 1000));
    const signature =
      secret && createHmac('sha256', secret).update(`${id}.${timestamp}.${body}`).digest('base64');
    const headers = {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      ...(signature && { 'webhook-signature': `v1,${signature}` }),
    };
    try {
      const { status, retryAfterSeconds } = await this.client.post(url.pathname + url.search, headers, body);
      if (status >= 200 && status < 300) return { kind: 'delivered' };
      const problem = `the endpoint answered ${status}`;
      this.isGone ||= status === GONE;
      return status === GONE
        ? { kind: 'failed', problem }
        : { kind: 'retry', problem, afterSeconds: retryAfterSeconds };
    } catch (error) {
      return { kind: 'retry', problem: `the endpoint cannot be reached (${codeOf(error)})` };
    }
  }
}
