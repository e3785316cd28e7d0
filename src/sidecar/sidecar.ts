import type { Config } from '../config/schema.ts';
import { Ledger } from '../detections/ledger.ts';
import { Links } from '../detections/links.ts';
import { Rejections } from '../detections/rejections.ts';
import { Metrics } from '../export/metrics.ts';
import { planMemory } from '../memory/plan.ts';
import { Intake } from '../receiver/intake.ts';
import { within } from '../support/clock.ts';
import { openArchive } from './archive.ts';
import { type DetectorParts, type Detectors, startDetectors } from './detectors.ts';
import type { Listeners } from './listeners.ts';
import { createOutputs } from './outputs.ts';
import { startResponses } from './responses.ts';
import type { Surroundings } from './surroundings.ts';

const REQUESTS_DEADLINE_MS = 8000;

export interface Sidecar {
  addresses: Listeners['addresses'];
  /** Takes up the rules, resolvers, tokens and certificates of a configuration that has been read anew. */
  reload(config: Config): void;
  shrink: Detectors['shrink'];
  /** Finishes the requests that it has, saves what is under way, and stops. */
  close(): Promise<void>;
}

/**
 * Puts the stages together: receive, detect, emit.
 * @throws StartError
 */
export async function startSidecar(config: Config, surroundings: Surroundings): Promise<Sidecar> {
  const { clock, log } = surroundings;
  const plan = planMemory(config);
  const archive = openArchive(config, plan, surroundings);
  const { store } = archive;
  const metrics = new Metrics();
  const links = new Links(config);
  const outputs = await createOutputs(config, metrics, surroundings);
  // The shards answer only in later turns of the event loop, by when all of this exists.
  const listener: Pick<DetectorParts, 'onReports' | 'onInquiry'> = {
    onReports(reports) {
      for (const report of reports) ledger.take(report);
    },
    onInquiry: (inquiry) => void responses.witnesses.prove(inquiry),
  };
  const detectors = startDetectors(config, { ...listener, plan, archive, metrics }, surroundings);
  const { pool, governor, blindSpots, sources } = detectors;
  const responses = startResponses(config, { pool, archive, metrics, links }, surroundings);
  const { channel, resolvers, chain } = responses;
  const ledger = new Ledger(store, config.rules, [...outputs.sinks, chain], clock);
  metrics.watch({ pool, archive, blindSpots, channel, plan, clock });
  const backend = config.exporters?.otlp?.forward ? outputs.backend : undefined;
  const forward = backend && { backend, maxBytes: plan.shares.forwarding };
  const rejections = new Rejections(clock, log);
  const intake = new Intake({ pool, allowance: governor, forward, metrics, rejections, log });

  let isReady = false;
  let listeners: Listeners | undefined;
  async function close(): Promise<void> {
    isReady = false;
    channel.close();
    const closing = listeners?.close();
    // A request that waits for a hanging backend must not keep the rest from being saved.
    await within(clock, REQUESTS_DEADLINE_MS, closing);
    await detectors.close();
    await Promise.all([responses.close(), outputs.close()]);
    archive.close();
    await closing;
  }
  responses.configure(config);
  try {
    // The servers' libraries load while the threads start.
    const [, { startListeners }] = await Promise.all([pool.restore(), import('./listeners.ts')]);
    const parts = { config, pool, store, ledger, blindSpots, links, resolvers, chain, intake, channel };
    listeners = await startListeners({
      ...parts,
      sources,
      rejections,
      metrics,
      clock,
      log,
      allowance: governor,
      isReady: () => isReady,
    });
  } catch (error) {
    await close();
    throw error;
  }
  links.listenAt(listeners.addresses.admin);
  isReady = true;
  const reload = (next: Config): void => {
    listeners.reload(next);
    outputs.reload(next);
    links.reload(next);
    ledger.rules = next.rules;
    responses.configure(next);
  };
  return { addresses: listeners.addresses, reload, shrink: detectors.shrink, close };
}
