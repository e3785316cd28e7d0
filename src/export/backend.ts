import type { Encoding, Outcome } from '../otlp/outcome.ts';
import type { Signal } from '../otlp/schema.ts';

export const BACKEND_TIMEOUT_MS = 30_000;

/** An HTTP request's body exactly as it came. */
export interface Original {
  chunks: readonly Buffer[];
  encoding: Encoding;
  contentEncoding: string | undefined;
}

export interface Payload {
  signal: Signal;
  protobuf: readonly Buffer[];
  original?: Original | undefined;
}

/** The user's own OTLP endpoint. */
export interface Backend {
  /** Makes one attempt, and never rejects. */
  send(payload: Payload): Promise<Outcome>;
  close(): Promise<void>;
}
