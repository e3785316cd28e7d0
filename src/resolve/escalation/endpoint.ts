import type { EscalationConfig } from '../../config/resolvers.ts';
import { codeOf, HttpClient } from '../../export/http-client.ts';
import { type Attempt, type Delivery, Outbox, type RetryOptions } from '../../export/outbox.ts';

const CONNECTIONS = 8;
const TIMEOUT_MS = 15_000;
export const CAPACITY = 10_000;
const GIVE_UP_AFTER_MS = 60 * 60_000;
const GONE = 410;

export interface Call {
  /** JSON. */
  body: string;
  headers?: Record<string, string>;
}

/** Where one `escalate` resolver posts to, with the retries that all formats share. */
export class Endpoint {
  private readonly client: HttpClient;
  private readonly outbox: Outbox;
  private readonly path: string;
  private readonly headers: Record<string, string>;
  private isGone = false;

  constructor({ url, headers }: EscalationConfig, options: RetryOptions) {
    const own = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
    this.headers = { 'content-type': 'application/json', ...Object.fromEntries(own) };
    this.path = url.pathname + url.search;
    this.client = new HttpClient(url, CONNECTIONS, TIMEOUT_MS);
    this.outbox = new Outbox({ ...options, capacity: CAPACITY, giveUpAfterMs: GIVE_UP_AFTER_MS });
  }

  /**
   * @param compose is called for each attempt
   * @param after an earlier delivery that this one must not overtake
   */
  deliver(compose: () => Call, after?: Promise<unknown>): Delivery {
    return this.outbox.deliver(() => this.post(compose()), after);
  }

  async close(): Promise<void> {
    await this.outbox.drain();
    await this.client.close();
  }

  private async post({ body, headers }: Call): Promise<Attempt> {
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
