import type { Pool } from 'undici';
import type { Tls } from '../config/tls.ts';
import { VERSION } from '../support/version.ts';

const MAX_RESPONSE_BYTES = 4 * 2 ** 20;

export interface HttpReply {
  status: number;
  contentType: string;
  retryAfterSeconds: number | undefined;
  body: Buffer;
}

/** POSTs to one origin over kept connections. It follows no redirect. */
export class HttpClient {
  // Loaded only when there is somewhere to send to: it is a large share of start-up time and memory.
  private readonly pool: Promise<Pool>;

  constructor(url: URL, connections: number, timeoutMs: number, tls?: Tls) {
    const options = {
      connections,
      connect: tls,
      maxResponseSize: MAX_RESPONSE_BYTES,
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
    };
    this.pool = import('undici').then(({ Pool }) => new Pool(url.origin, options));
  }

  async post(path: string, headers: Record<string, string>, body: Buffer | string): Promise<HttpReply> {
    const request = {
      path,
      method: 'POST',
      headers: { 'user-agent': `tangle-sidecar/${VERSION}`, ...headers },
      body,
    };
    const response = await (await this.pool).request(request);
    return {
      status: response.statusCode,
      contentType: String(response.headers['content-type']),
      retryAfterSeconds: secondsUntil(String(response.headers['retry-after'])),
      body: Buffer.from(await response.body.arrayBuffer()),
    };
  }

  async close(): Promise<void> {
    await (await this.pool).destroy();
  }
}

/** A failed connection's code. Its message may name the URL, which can be a secret. */
export const codeOf = (error: unknown): string => (error as { code?: string }).code ?? 'connection failed';

/** Retry-After is a number of seconds or a date. */
function secondsUntil(header: string): number | undefined {
  const seconds = /^\d{1,9}$/.test(header)
    ? Number(header)
    : Math.ceil((Date.parse(header) - Date.now()) / 1000);
  return seconds >= 0 ? seconds : undefined;
}
