// https://github.com/standard-webhooks/standard-webhooks/blob/main/spec/standard-webhooks.md
import { createHmac } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Detection } from '../../detections/detection.ts';
import type { Delivery } from '../../export/outbox.ts';
import type { Clock } from '../../support/clock.ts';
import { CAPACITY, type Endpoint } from './endpoint.ts';
import type { Notifier } from './notifier.ts';

export function createStandardNotifier(
  endpoint: Endpoint,
  secret: Buffer | undefined,
  clock: Clock,
): Notifier {
  /** By detection, so that its resolution does not overtake its confirmation. */
  const confirmations = new LRUCache<string, Promise<unknown>>({ max: CAPACITY });

  function headersOf(id: string, body: string): Record<string, string> {
    const timestamp = String(Math.floor(clock.wall() / 1000));
    const signature =
      secret && createHmac('sha256', secret).update(`${id}.${timestamp}.${body}`).digest('base64');
    return {
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      ...(signature && { 'webhook-signature': `v1,${signature}` }),
    };
  }

  function announce(data: Detection, timestamp: string | null, after?: Promise<unknown>): Delivery {
    const body = JSON.stringify({ type: `detection.${data.status}`, timestamp, data });
    return endpoint.deliver(() => ({ body, headers: headersOf(`${data.id}_${data.status}`, body) }), after);
  }

  return {
    raise(detection) {
      const { first, done } = announce(detection, detection.detected_at);
      confirmations.set(detection.id, done);
      return first;
    },
    clear(detection) {
      announce(detection, detection.resolved_at, confirmations.get(detection.id));
      confirmations.delete(detection.id);
    },
  };
}
