import type { ListenerConfig } from '../config/listeners.ts';

/** What a listener puts up with. Sockets keep the system's time, so a test passes smaller ones. */
export interface ListenerLimits {
  connections: number;
  /** Clients' WebSockets, which do not count among the connections. */
  actionStreams: number;
  /** Requests under way on one connection: gRPC streams, or pipelined HTTP requests. */
  requestsPerConnection: number;
  /** For a TLS handshake, and again for HTTP's headers or HTTP/2's preface. */
  openingMs: number;
  /** For a whole request to arrive. */
  requestMs: number;
  idleMs: number;
  /** On shutdown, for a body to arrive, and again for an answer to be read. */
  closingMs: number;
}

export type ListenerName = 'grpc' | 'http' | 'admin';

/** How much of `limits.memory` each connection goes with. One costs a small part of this, even with TLS. */
const MEMORY_PER_CONNECTION = { grpc: 2 ** 20, http: 2 ** 19, admin: 2 ** 21 };
const LEAST_CONNECTIONS = 64;
const MEMORY_PER_STREAM = { plain: 48 * 2 ** 10, tls: 2 ** 18 };
const MAX_STREAMS = 10_000;

export const limitsOf = (name: ListenerName, { tls }: ListenerConfig, memory: number): ListenerLimits => ({
  connections: Math.max(Math.floor(memory / MEMORY_PER_CONNECTION[name]), LEAST_CONNECTIONS),
  actionStreams: Math.min(Math.floor(memory / MEMORY_PER_STREAM[tls ? 'tls' : 'plain']), MAX_STREAMS),
  requestsPerConnection: 100,
  openingMs: 10_000,
  requestMs: 60_000,
  // Longer than the minute for which load balancers and Prometheus keep theirs.
  idleMs: 72_000,
  closingMs: 2000,
});

export type TurnAway = (reason: 'connections' | 'slow' | 'memory') => void;
