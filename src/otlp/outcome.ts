import { codecOf, type Signal } from './schema.ts';

export type Encoding = 'protobuf' | 'json';

export const CONTENT_TYPES: Record<Encoding, string> = {
  protobuf: 'application/x-protobuf',
  json: 'application/json',
};

/**
 * Every way to refuse a request, with its status on each transport. Only `unavailable` is retried.
 * https://opentelemetry.io/docs/specs/otlp/#failures
 */
export const REFUSALS = {
  invalid: { http: 400, grpc: 3 },
  unauthenticated: { http: 401, grpc: 16 },
  forbidden: { http: 403, grpc: 7 },
  not_found: { http: 404, grpc: 12 },
  wrong_method: { http: 405, grpc: 12 },
  too_large: { http: 413, grpc: 8 },
  unsupported: { http: 415, grpc: 3 },
  failed: { http: 500, grpc: 13 },
  // Never 429: Python's HTTP exporter does not retry it.
  unavailable: { http: 503, grpc: 14 },
} as const;
export type RefusalKind = keyof typeof REFUSALS;

export interface Acceptance {
  kind: 'accepted';
  /** How many items were left out; `message` says why. */
  rejected: number;
  message: string;
}

export interface Refusal {
  kind: RefusalKind;
  message: string;
  /** A backend's own words. They are for the sender, and never for our log. */
  detail?: string;
  retryAfterSeconds?: number | undefined;
}

const MAX_DETAIL_LENGTH = 1000;

export const explanationOf = ({ message, detail }: Refusal): string =>
  detail ? `${message}: ${Buffer.from(detail.slice(0, MAX_DETAIL_LENGTH))}` : message;

/** The answer to an export request, whether we give it or a backend does. */
export type Outcome = Acceptance | Refusal;

export const ACCEPTED: Acceptance = { kind: 'accepted', rejected: 0, message: '' };
export const DEFAULT_RETRY_AFTER_SECONDS = 1;

export function refusalKindOf(transport: 'http' | 'grpc', status: number): RefusalKind {
  return (
    (Object.keys(REFUSALS) as RefusalKind[]).find((kind) => REFUSALS[kind][transport] === status) ?? 'failed'
  );
}

const REJECTED_KEYS: Record<Signal, string> = {
  traces: 'rejectedSpans',
  metrics: 'rejectedDataPoints',
  logs: 'rejectedLogRecords',
};

const RESPONSE = codecOf<{ partialSuccess?: { rejected?: number; errorMessage?: string } }>('ExportResponse');
export const FAILURE = codecOf<{
  code?: number;
  message?: string;
  details?: { typeUrl: string; value: Buffer }[];
}>('Failure');

export function encodeAcceptance(
  { rejected, message }: Acceptance,
  signal: Signal,
  encoding: Encoding,
): Buffer {
  const isWhole = rejected === 0 && message === '';
  if (encoding === 'protobuf') {
    return isWhole
      ? Buffer.alloc(0)
      : RESPONSE.serialize({ partialSuccess: { rejected, errorMessage: message } });
  }
  const partialSuccess = { [REJECTED_KEYS[signal]]: String(rejected), errorMessage: message };
  return Buffer.from(JSON.stringify(isWhole ? {} : { partialSuccess }));
}

export function encodeRefusal(refusal: Refusal, encoding: Encoding): Buffer {
  const failure = { code: REFUSALS[refusal.kind].grpc, message: explanationOf(refusal) };
  return encoding === 'json' ? Buffer.from(JSON.stringify(failure)) : FAILURE.serialize(failure);
}

/** A backend's status is its verdict, so a body that cannot be read only goes without the details. */
export function decodeAcceptance(body: Buffer, signal: Signal, encoding: Encoding): Acceptance {
  if (body.length === 0) return ACCEPTED;
  try {
    const { partialSuccess } = encoding === 'json' ? JSON.parse(body.toString()) : RESPONSE.deserialize(body);
    const rejected = Number(partialSuccess?.rejected ?? partialSuccess?.[REJECTED_KEYS[signal]]) || 0;
    return { kind: 'accepted', rejected, message: String(partialSuccess?.errorMessage ?? '') };
  } catch {
    return ACCEPTED;
  }
}

export function decodeRefusalMessage(body: Buffer, encoding: Encoding): string {
  try {
    return String(
      (encoding === 'json' ? JSON.parse(body.toString()) : FAILURE.deserialize(body)).message ?? '',
    );
  } catch {
    return '';
  }
}
