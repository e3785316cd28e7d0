import { type Logger, pino } from 'pino';
import type { Config } from '../config/schema.ts';
import { startSidecar } from '../sidecar/sidecar.ts';
import { isLoopback } from '../support/address.ts';
import { systemClock } from '../support/clock.ts';
import { tuneEngine } from '../support/engine.ts';
import { VERSION } from '../support/version.ts';

/** Inside the 30 s that Kubernetes allows by default. */
const DRAIN_DEADLINE_MS = 20_000;
const FIRST_RETRY_MS = 500;

export async function serve(config: Config): Promise<void> {
  tuneEngine();
  const log = pino({
    level: config.log.level,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
  });
  const stopRequested = new Promise((stop) => process.once('SIGTERM', stop).once('SIGINT', stop));
  const sidecar = await startSidecar(config, { clock: systemClock, log, firstRetryMs: FIRST_RETRY_MS });
  log.info({ version: VERSION, ...sidecar.addresses }, 'listening');
  warnOfSurprises(config, log);

  log.info({ signal: await stopRequested }, 'draining');
  setTimeout(() => {
    log.error('draining took too long; what was outstanding is lost');
    process.exit(1);
  }, DRAIN_DEADLINE_MS).unref();
  await sidecar.close();
  log.info('stopped');
}

function warnOfSurprises({ exporters, auth, admin }: Config, log: Logger): void {
  if (!exporters?.otlp?.forward) {
    log.warn(
      'spans, metrics and logs stop here; set exporters.otlp with forward: true to pass them on to your backend',
    );
  }
  if (auth === undefined && !isLoopback(admin.endpoint.host)) {
    log.warn(
      'the admin port serves only health checks and /metrics; set auth.token or "auth: none" to open the API',
    );
  }
}
