import type { EscalationConfig } from '../../config/resolvers.ts';
import { codeOf, HttpClient } from '../../export/http-client.ts';
import { type Attempt, type Delivery, Outbox, type RetryOptions } from '../../export/outbox.ts';
import type { Call, CallTable, StoredCall } from '../../storage/calls.ts';
import type { Clock } from '../../support/clock.ts';

const CONNECTIONS = 8;
const TIMEOUT_MS = 15_000;
/** So many calls are in memory and being tried. The rest wait on disk. */
const WINDOW = 2000;
const REFILL = 200;
const REFILL_MS = 10_000;
export const GIVE_UP_AFTER_MS = 24 * 60 * 60_000;
const GONE = 410;

export interface Request {
  /** JSON. */
  body: string;
  headers?: Record<string, string>;
}

/** Makes the request for one attempt at a call, with the secrets and times that are not stored. */
export type Seal = (call: Call) => Request;

export interface EndpointParts {
  calls: CallTable;
  clock: Clock;
  retrying: RetryOptions;
}

const settled = (attempt: Attempt): Delivery => ({
  first: Promise.resolve(attempt),
  done: Promise.resolve(attempt),
});

/** Where one `escalate` resolver posts to. Each call is stored until it has been delivered or given up. */
export class Endpoint {
  private readonly client: HttpClient;
  private readonly outbox: Outbox;
  private readonly path: string;
  private readonly headers: Record<string, string>;
  /** The last outstanding call of each. */
  private readonly lanes = new Map<string, Promise<Attempt>>();
  private startedUpTo = 0;
  private hasBacklog = true;
  private isGone = false;
  private isClosing = false;
  private readonly stopRefilling: () => void;
  private readonly key: string;
  private readonly seal: Seal;
  private readonly parts: EndpointParts;

  constructor({ url, headers }: EscalationConfig, key: string, seal: Seal, parts: EndpointParts) {
    const own = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
    this.headers = { 'content-type': 'application/json', ...Object.fromEntries(own) };
    this.path = url.pathname + url.search;
    this.key = key;
    this.seal = seal;
    this.parts = parts;
    this.client = new HttpClient(url, CONNECTIONS, TIMEOUT_MS);
    this.outbox = new Outbox({
      ...parts.retrying,
      capacity: Number.POSITIVE_INFINITY,
      giveUpAfterMs: GIVE_UP_AFTER_MS,
      onResult: (result, problem) =>
        (this.isClosing && result !== 'delivered') || parts.retrying.onResult(result, problem),
    });
    // While storage is failing, the calls on disk cannot be read in their order.
    this.stopRefilling = parts.clock.every(REFILL_MS, async () => this.refill());
    this.refill();
  }

  send(call: Call): Delivery {
    this.refill();
    const stored = this.parts.calls.add(this.key, call);
    if (stored === undefined) {
      const problem = 'too many deliveries are outstanding';
      this.parts.retrying.onResult('overflowed', problem);
      return settled({ kind: 'failed', problem });
    }
    this.hasBacklog ||= this.outbox.size >= WINDOW;
    return this.hasBacklog
      ? settled({ kind: 'retry', problem: 'earlier calls are waiting' })
      : this.start(stored);
  }

  /** For what will soon be sent again anyway, and so is not stored. */
  remind(compose: () => Call): Promise<Attempt> {
    return this.outbox.deliver(() => this.post(this.seal(compose()))).done;
  }

  /** Starts the calls that are waiting on disk, if there is room. */
  private refill(): void {
    if (!this.hasBacklog || this.isClosing || this.outbox.size > WINDOW - REFILL) return;
    const limit = WINDOW - this.outbox.size;
    const calls = this.parts.calls.load(this.key, this.startedUpTo, limit);
    this.hasBacklog = calls === undefined || calls.length === limit;
    for (const call of calls ?? []) this.start(call);
  }

  /** What has not been delivered is kept for the next start. */
  close(): Promise<void> {
    this.isClosing = true;
    this.stopRefilling();
    return this.outbox.close(this.parts.clock, () => this.client.close());
  }

  private start(call: StoredCall): Delivery {
    const { seq, lane } = call;
    const earlier = this.lanes.get(lane);
    const isKept = (attempt: Attempt | undefined): attempt is Attempt =>
      this.isClosing && attempt?.kind === 'retry';
    const attempt = async (): Promise<Attempt> => {
      const before = await earlier;
      return isKept(before) ? before : this.post(this.seal(call));
    };
    const delivery = this.outbox.deliver(attempt, earlier);
    this.startedUpTo = seq;
    this.lanes.set(lane, delivery.done);
    void delivery.done.then((last) => {
      if (this.lanes.get(lane) === delivery.done) this.lanes.delete(lane);
      if (!isKept(last)) this.parts.calls.delete(seq);
      this.refill();
    });
    return delivery;
  }

  private async post({ body, headers }: Request): Promise<Attempt> {
    if (this.isGone)
      return { kind: 'failed', problem: `the endpoint has answered ${GONE}, and is called no more` };
    try {
      const { status, retryAfterSeconds } = await this.client.post(
        this.path,
        { ...this.headers, ...headers },
        body,
      );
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
