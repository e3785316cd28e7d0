import { signal } from '@preact/signals';
import { keepPreviousData, QueryClient, type UseQueryResult, useQuery } from '@tanstack/preact-query';
import { useRef } from 'preact/hooks';
import { token } from './token.ts';

const REFRESH_MS = 3000;
const TIMEOUT_MS = 30_000;
/** An open page rests this many times as long as an answer took, so that it never keeps a sidecar busy. */
const REST_PER_MS = 20;
const MAX_REST_MS = 30_000;
/** What a proxy answers for a sidecar that is down. */
const GATEWAY_STATUSES = [502, 503, 504];

/** Why the API wants credentials, while it does. */
export const challenge = signal<string>();
export const isUnreachable = signal(false);

export class RequestError extends Error {
  /** 0 if there was no answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** @param path relative, so that the page works under any prefix */
export async function request(path: string, { signal, ...init }: RequestInit = {}): Promise<Response> {
  const sent = token.peek();
  const response = await fetch(path, {
    ...init,
    cache: 'no-store',
    headers: { ...init.headers, ...(sent && { authorization: `Bearer ${sent}` }) },
    signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
  }).catch(() => signal?.throwIfAborted());
  const isDown = !response || GATEWAY_STATUSES.includes(response.status);
  isUnreachable.value = isDown;
  if (isDown) throw new RequestError(0, 'the sidecar did not answer');
  if (response.ok) return response;
  const body: { error?: string } = await response.json().catch(() => ({}));
  const message = body.error ?? `the answer was ${response.status}`;
  if (response.status === 401 && sent === token.peek()) challenge.value = message;
  throw new RequestError(response.status, message);
}

export async function post<Answer>(path: string, body: object): Promise<Answer> {
  const headers = { 'content-type': 'application/json' };
  return (await request(path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
}

// A sidecar on loopback is there when the network is not. The next refresh serves as the retry.
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: 'always', gcTime: 60_000 },
    mutations: { networkMode: 'always' },
  },
});

export type Live<Answer> = UseQueryResult<Answer, RequestError>;

interface LiveOptions {
  refreshMs?: number;
  /** It is fetched again at once when this changes. */
  version?: string;
}

/** An answer that is kept fresh while its tab is visible. The last one stays while the next is on its way. */
export function useLive<Answer>(
  path: string,
  { refreshMs = REFRESH_MS, version }: LiveOptions = {},
): Live<Answer> {
  const tookMs = useRef(0);
  return useQuery<Answer, RequestError>({
    queryKey: [path, version],
    enabled: challenge.value === undefined,
    placeholderData: keepPreviousData,
    refetchInterval: () => Math.max(refreshMs, Math.min(tookMs.current * REST_PER_MS, MAX_REST_MS)),
    async queryFn({ signal }) {
      const start = performance.now();
      const answer = await (await request(path, { signal })).json();
      tookMs.current = performance.now() - start;
      return answer;
    },
  });
}
