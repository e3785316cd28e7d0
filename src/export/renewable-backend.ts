import { isDeepStrictEqual } from 'node:util';
import type { ExporterConfig } from '../config/schema.ts';
import type { Outcome } from '../otlp/outcome.ts';
import type { Backend, Payload } from './backend.ts';
import { createGrpcBackend } from './grpc-backend.ts';
import { createHttpBackend } from './http-backend.ts';

const connect = (config: ExporterConfig): Backend =>
  (config.protocol === 'grpc' ? createGrpcBackend : createHttpBackend)(config);

/** Shorter ones are words such as Bearer. */
const SECRET = /\S{8,}/g;

/** A backend may quote the key that it refuses, and its words go to senders, who do not hold that key. */
function withoutSecrets(outcome: Outcome, { headers }: ExporterConfig): Outcome {
  const secrets = Object.values(headers).flatMap((value) => value.match(SECRET) ?? []);
  const hide = (text: string): string => secrets.reduce((rest, secret) => rest.replaceAll(secret, '…'), text);
  return outcome.kind === 'accepted'
    ? { ...outcome, message: hide(outcome.message) }
    : { ...outcome, detail: hide(outcome.detail ?? '') };
}

/** A backend whose credentials can be replaced. What is under way finishes with the old ones. */
export class RenewableBackend implements Backend {
  private config: ExporterConfig;
  private current: Backend;
  private isClosed = false;
  /** How many requests each has under way. */
  private readonly open = new Map<Backend, number>();

  constructor(config: ExporterConfig) {
    this.config = config;
    this.current = connect(config);
    this.note(this.current, 0);
  }

  /** Credentials that are meant for another endpoint must not be shown to this one, so they are left. */
  renew(next: ExporterConfig | undefined): void {
    if (next?.endpoint.href !== this.config.endpoint.href) return;
    const config = { ...this.config, tls: next.tls, headers: next.headers };
    if (next.protocol !== config.protocol || isDeepStrictEqual(config, this.config)) return;
    const earlier = this.current;
    this.config = config;
    this.current = connect(config);
    this.note(this.current, 0);
    this.note(earlier, 0);
  }

  async send(payload: Payload): Promise<Outcome> {
    if (this.isClosed) return { kind: 'unavailable', message: 'the sidecar is stopping' };
    const { current: backend, config } = this;
    this.note(backend, 1);
    const outcome = await backend.send(payload);
    this.note(backend, -1);
    return outcome.message === '' ? outcome : withoutSecrets(outcome, config);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all(this.open.keys().map((backend) => backend.close()));
  }

  private note(backend: Backend, change: number): void {
    const requests = (this.open.get(backend) ?? 0) + change;
    this.open.set(backend, requests);
    if (requests > 0 || backend === this.current) return;
    this.open.delete(backend);
    void backend.close();
  }
}
