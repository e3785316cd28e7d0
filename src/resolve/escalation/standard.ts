// https://github.com/standard-webhooks/standard-webhooks/blob/main/spec/standard-webhooks.md
import { createHmac } from 'node:crypto';
import type { LinkedDetection } from '../../detections/links.ts';
import type { Delivery } from '../../export/outbox.ts';
import type { Clock } from '../../support/clock.ts';
import type { Endpoint, Seal } from './endpoint.ts';
import type { Notifier } from './notifier.ts';

export const signedWith =
  (secret: Buffer | undefined, clock: Clock): Seal =>
  ({ id, body }) => {
    const timestamp = String(Math.floor(clock.wall() / 1000));
    const signature =
      secret && createHmac('sha256', secret).update(`${id}.${timestamp}.${body}`).digest('base64');
    const headers = {
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      ...(signature && { 'webhook-signature': `v1,${signature}` }),
    };
    return { body, headers };
  };

export function createStandardNotifier(endpoint: Endpoint): Notifier {
  function announce(data: LinkedDetection, timestamp: string | null): Delivery {
    const body = JSON.stringify({ type: `detection.${data.status}`, timestamp, data });
    return endpoint.send({ id: `${data.id}_${data.status}`, lane: data.id, body });
  }
  return {
    raise: (detection) => announce(detection, detection.detected_at).first,
    clear: (detection) => void announce(detection, detection.resolved_at),
  };
}
