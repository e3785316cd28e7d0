import { Metadata } from '@grpc/grpc-js';
import { DEFAULT_RETRY_AFTER_SECONDS, FAILURE, REFUSALS, type Refusal } from './outcome.ts';
import { codecOf } from './schema.ts';

const RETRY_INFO = codecOf<{ retryDelay?: { seconds?: number; nanos?: number } }>('RetryInfo');
const RETRY_INFO_TYPE = 'type.googleapis.com/google.rpc.RetryInfo';
// Python reads the first of these trailers, and Go the second.
const RETRY_TRAILER = 'google.rpc.retryinfo-bin';
const DETAILS_TRAILER = 'grpc-status-details-bin';

/** Messages pass through gRPC as bytes: the scanner does the reading. */
export const asIs = (bytes: Buffer): Buffer => bytes;

export function trailersOf({ kind, message, retryAfterSeconds }: Refusal): Metadata {
  const trailers = new Metadata();
  if (kind !== 'unavailable') return trailers;
  const value = RETRY_INFO.serialize({
    retryDelay: { seconds: retryAfterSeconds ?? DEFAULT_RETRY_AFTER_SECONDS },
  });
  const details = [{ typeUrl: RETRY_INFO_TYPE, value }];
  trailers.set(RETRY_TRAILER, value);
  trailers.set(DETAILS_TRAILER, FAILURE.serialize({ code: REFUSALS[kind].grpc, message, details }));
  return trailers;
}

export function retryAfterOf(trailers: Metadata): number | undefined {
  try {
    const [status] = trailers.get(DETAILS_TRAILER) as Buffer[];
    const detail =
      status && FAILURE.deserialize(status).details?.find(({ typeUrl }) => typeUrl === RETRY_INFO_TYPE);
    const info = detail?.value ?? (trailers.get(RETRY_TRAILER)[0] as Buffer | undefined);
    if (info === undefined) return undefined;
    const { seconds = 0, nanos = 0 } = RETRY_INFO.deserialize(info).retryDelay ?? {};
    return Math.ceil(seconds + nanos / 1e9);
  } catch {
    // The status is the verdict. Trailers that cannot be read only leave it without a delay.
    return undefined;
  }
}
