import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { tokensOf } from '../config/auth.ts';
import { mayServe } from '../config/listeners.ts';
import { ConfigError, loadConfig } from '../config/load.ts';
import type { Config } from '../config/schema.ts';
import { planMemory } from '../memory/plan.ts';
import { type Sidecar, startSidecar } from '../sidecar/sidecar.ts';
import { systemClock } from '../support/clock.ts';
import { tuneEngine } from '../support/engine.ts';
import { VERSION } from '../support/version.ts';
import { createLog } from './log.ts';

const MIB = 2 ** 20;
/** Inside the 30 s that Kubernetes allows by default. */
const DRAIN_DEADLINE_MS = 20_000;
const FIRST_RETRY_MS = 500;
/** Loading leaves a sixth of the process as garbage, which an idle one would keep for good. */
const SHRINK_AFTER_MS = 2000;

/** What a reload leaves as it is, apart from the listeners, which say so themselves. */
function fixedPartsOf({
  storage,
  limits,
  detectors,
  attributes,
  exporters,
}: Config): Record<string, unknown> {
  const otlp = exporters?.otlp;
  return {
    storage,
    limits,
    detectors,
    attributes,
    exporters: otlp && { ...otlp, tls: undefined, headers: undefined },
  };
}

export async function serve(config: Config, file: string | undefined): Promise<void> {
  tuneEngine();
  const { log, begin } = createLog(config.log.level);
  // Node would print them as plain text amid the JSON. That we use node:ffi is nothing for an operator to act on.
  process.removeAllListeners('warning').on('warning', ({ name, message }) => {
    log[name === 'ExperimentalWarning' ? 'debug' : 'warn']({ warning: name }, message);
  });
  const stopRequested = new Promise((stop) => process.once('SIGTERM', stop).once('SIGINT', stop));
  const starting = startSidecar(config, {
    clock: systemClock,
    log,
    firstRetryMs: FIRST_RETRY_MS,
    residentBytes: process.memoryUsage.rss,
  });
  let isStopping = false;
  process.on('SIGHUP', () =>
    starting.then(
      (started) => isStopping || reload(started, config, file, log),
      () => {},
    ),
  );
  const sidecar = await starting.catch((error) => {
    begin();
    throw error;
  });
  begin(() => log.info({ version: VERSION, pid: process.pid, ...sidecar.addresses }, 'listening'));
  warnOfSurprises(config, log);
  setTimeout(sidecar.shrink, SHRINK_AFTER_MS).unref();

  log.info({ signal: await stopRequested }, 'draining');
  isStopping = true;
  setTimeout(() => {
    log.error('draining took too long; loops and stalls that were not yet found may be lost');
    process.exit(1);
  }, DRAIN_DEADLINE_MS).unref();
  await sidecar.close();
  log.info('stopped');
}

function reload(sidecar: Sidecar, running: Config, file: string | undefined, log: Logger): void {
  try {
    const next = loadConfig(file);
    sidecar.reload(next);
    log.level = next.log.level;
    const [before, after] = [fixedPartsOf(running), fixedPartsOf(next)];
    const ignored = Object.keys(before).filter((key) => !isDeepStrictEqual(before[key], after[key]));
    if (ignored.length > 0) log.warn({ keys: ignored }, 'these changes take a restart');
    log.info('configuration reloaded');
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    log.error(
      { problems: error.message.split('\n') },
      'the configuration was not reloaded, and the running one stays',
    );
  }
}

function warnOfSurprises(config: Config, log: Logger): void {
  const { exporters, auth, admin, limits } = config;
  const { ceiling, maxRequestBytes } = planMemory(config);
  if (ceiling > limits.memory)
    log.warn(`limits.memory is less than the runtime needs, so the bound is ${Math.ceil(ceiling / MIB)}MiB`);
  if (maxRequestBytes < limits.request)
    log.warn(
      `limits.memory has room for requests of up to ${Math.floor(maxRequestBytes / MIB)}MiB, which is less than limits.request`,
    );
  if (!exporters?.otlp?.forward) {
    log.warn(
      'spans, metrics and logs stop here; set exporters.otlp with forward: true to pass them on to your backend',
    );
  }
  if (!mayServe(admin, auth) && tokensOf(auth).admin_token === undefined) {
    log.warn(
      'the admin port serves only health checks and /metrics; set auth.token, tls.client_ca_file or "auth: none" to open the API',
    );
  }
}
