import { LRUCache } from 'lru-cache';
import type { Channel } from '../../channel/channel.ts';
import type { Answer, Request } from '../../channel/protocol.ts';
import type { Witnesses } from '../../channel/witnesses.ts';
import type { Standing } from '../../detect/standing.ts';
import type { Detection } from '../../detections/detection.ts';
import type { Pool } from '../../pool/pool.ts';
import type { Occasion, Result } from '../resolver.ts';

const MAX_REMEMBERED = 20_000;
/** For this long, a client that has been away is still told to drop what it has queued. */
const NOTICE_TIMEOUT_MS = 10 * 60_000;

export const NO_CLIENT: Result = { outcome: 'failed', detail: 'no client hosts this workflow' };
export const RESOLVED: Result = { outcome: 'skipped', detail: 'the detection has resolved' };

export const DETAILS: Record<Answer['outcome'], string> = {
  done: 'the client has done it',
  queued: "the client has queued it for the agent's next turn",
  wait_over: 'a wait is no longer open',
  not_hosted: 'the client no longer hosts the agent',
  uninterruptible: 'the agent is doing nothing that the client can interrupt',
  no_handler: 'the client has no callback for it',
  failed: "the application's callback failed",
  not_connected: 'the client is not connected',
  timed_out: 'the client did not acknowledge in time',
  withdrawn: RESOLVED.detail,
  overflowed: 'too many actions are outstanding',
};

/** Finds and addresses the clients behind a detection. */
export class Reach {
  readonly witnesses: Witnesses;
  /** By detection, the clients that may be holding something for an agent's next turn. */
  private readonly holders = new LRUCache<string, Set<string>>({
    maxSize: MAX_REMEMBERED,
    sizeCalculation: () => 1,
  });
  private readonly channel: Channel;
  private readonly pool: Pool;

  constructor(channel: Channel, pool: Pool, witnesses: Witnesses) {
    this.channel = channel;
    this.pool = pool;
    this.witnesses = witnesses;
  }

  /** Undefined if no client has taken part in its workflow. */
  standingOf({ id, workflow_id, agents }: Detection): Promise<Standing | undefined> {
    return this.pool.standingOf(workflow_id, id, agents);
  }

  send(
    client: string,
    request: Request,
    { detection, signal }: Occasion,
    timeoutMs: number,
  ): Promise<Answer> {
    if (request.type !== 'alert')
      this.holders.set(detection.id, new Set(this.holders.get(detection.id)).add(client));
    return this.channel.request(client, request, { timeoutMs, signal });
  }

  resolved({ id, workflow_id }: Detection): void {
    const notice = { type: 'resolved', workflow_id, detection_id: id } as const;
    for (const client of this.holders.get(id) ?? [])
      void this.channel.request(client, notice, { timeoutMs: NOTICE_TIMEOUT_MS });
    this.holders.delete(id);
  }
}
