import type { Config } from '../config/schema.ts';
import type { Sink } from '../detections/ledger.ts';
import type { Backend } from '../export/backend.ts';
import { createLogSink } from '../export/log-sink.ts';
import type { Metrics } from '../export/metrics.ts';
import type { RetryOptions } from '../export/outbox.ts';
import type { Surroundings } from './surroundings.ts';

/** Where every detection goes. */
export interface Outputs {
  sinks: Sink[];
  backend: Backend | undefined;
  /** Takes up the exporter's certificates and headers from a configuration that has been read anew. */
  reload(config: Config): void;
  /** Sends what is outstanding. */
  close(): Promise<void>;
}

export function retryOptionsOf(
  destination: string,
  metrics: Metrics,
  { log, firstRetryMs }: Surroundings,
): RetryOptions {
  return {
    firstRetryMs,
    onResult(result, problem) {
      metrics.deliveries.inc({ destination, result });
      if (result === 'retried') log.warn({ destination, problem }, 'a delivery failed and will be retried');
      else if (result !== 'delivered') log.error({ destination, problem }, 'a delivery was given up');
    },
  };
}

export async function createOutputs(
  config: Config,
  metrics: Metrics,
  surroundings: Surroundings,
): Promise<Outputs> {
  const { clock, log } = surroundings;
  const sinks = [metrics.sink, createLogSink(log)];
  const exporter = config.exporters?.otlp;
  if (exporter === undefined) return { sinks, backend: undefined, reload() {}, async close() {} };
  // Loaded only now, which saves a sidecar with no exporter a tenth of its start and of its memory.
  const { RenewableBackend } = await import('../export/renewable-backend.ts');
  const { SpanSink } = await import('../export/span-sink.ts');
  const backend = new RenewableBackend(exporter);
  const spans = new SpanSink(backend, clock, retryOptionsOf('otlp', metrics, surroundings));
  return {
    sinks: [...sinks, spans],
    backend,
    reload: (next) => backend.renew(next.exporters?.otlp),
    close: () => spans.close(),
  };
}
