import type { Logger } from 'pino';
import type { Config, ResolverConfig } from '../config/schema.ts';
import type { Sink } from '../detections/ledger.ts';
import type { Backend } from '../export/backend.ts';
import { createGrpcBackend } from '../export/grpc-backend.ts';
import { createHttpBackend } from '../export/http-backend.ts';
import { createLogSink } from '../export/log-sink.ts';
import type { Metrics } from '../export/metrics.ts';
import type { OutboxOptions } from '../export/outbox.ts';
import { SpanSink } from '../export/span-sink.ts';
import { type Link, ResolverChain } from '../resolve/chain.ts';
import type { Resolver } from '../resolve/resolver.ts';
import { Webhook } from '../resolve/webhook.ts';
import type { Clock } from '../support/clock.ts';

/** The other resolvers act through a client in the application. With none connected they fail, and the chain moves on. */
const NO_CLIENT: Resolver = { attempt: async () => false };

export interface Surroundings {
  clock: Clock;
  log: Logger;
  /** The delay before a failed delivery is first retried. It doubles each time. */
  firstRetryMs: number;
}

/** Everywhere that detections go. */
export interface Outputs {
  sinks: Sink[];
  backend: Backend | undefined;
  /** Sends what is outstanding. */
  close(): Promise<void>;
}

export function createOutputs(
  config: Config,
  metrics: Metrics,
  { clock, log, firstRetryMs }: Surroundings,
): Outputs {
  const retrying = (destination: string): Pick<OutboxOptions, 'firstRetryMs' | 'onResult'> => ({
    firstRetryMs,
    onResult(result, problem) {
      metrics.deliveries.inc({ destination, result });
      if (result === 'retried') log.warn({ destination, problem }, 'a delivery failed and will be retried');
      else if (result !== 'delivered') log.error({ destination, problem }, 'a delivery was given up');
    },
  });
  const linkOf = (entry: ResolverConfig): Link => ({
    type: entry.type,
    dryRun: entry.dry_run,
    resolver: entry.type === 'escalate' ? new Webhook(entry, clock, retrying('webhook')) : NO_CLIENT,
  });

  const exporter = config.exporters?.otlp;
  const backend =
    exporter && (exporter.protocol === 'grpc' ? createGrpcBackend : createHttpBackend)(exporter);
  const spans = backend && new SpanSink(backend, clock, retrying('otlp'));
  const chain = new ResolverChain(config.resolvers.map(linkOf), log);
  return {
    sinks: [metrics.sink, createLogSink(log), ...(spans ? [spans] : []), chain],
    backend,
    async close() {
      await Promise.all([spans?.drain(), chain.close()]);
      await backend?.close();
    },
  };
}
