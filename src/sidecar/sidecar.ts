import type { Config } from '../config/schema.ts';
import { Ledger } from '../detections/ledger.ts';
import { DetectionStore } from '../detections/store.ts';
import { Metrics } from '../export/metrics.ts';
import { Intake } from '../receiver/intake.ts';
import { type DetectorListener, startDetectors } from './detectors.ts';
import { type Listeners, startListeners } from './listeners.ts';
import { createOutputs } from './outputs.ts';
import { startResponses } from './responses.ts';
import type { Surroundings } from './surroundings.ts';

const DETECTIONS_SHARE = 0.06;
const FORWARDING_SHARE = 0.125;

export interface Sidecar {
  /** As host:port. */
  addresses: { grpc: string; http: string; admin: string };
  reload(config: Config): void;
  /** Finishes the requests that it has, sends the detections that it owes, and stops. */
  close(): Promise<void>;
}

/** Puts the stages together: receive, detect, emit. */
export async function startSidecar(config: Config, surroundings: Surroundings): Promise<Sidecar> {
  const { clock, log } = surroundings;
  const { limits } = config;
  const metrics = new Metrics();
  const store = new DetectionStore(limits.memory * DETECTIONS_SHARE);
  const outputs = createOutputs(config, metrics, surroundings);
  // The shards answer only in later turns of the event loop, by when all of this exists.
  const listener: DetectorListener = {
    onReports(reports) {
      for (const report of reports) ledger.take(report);
    },
    onInquiry: (inquiry) => void responses.witnesses.prove(inquiry),
    onLoss: (isLost) => ledger.dropSuspicions(isLost),
  };
  const detectors = startDetectors(config, listener, metrics, surroundings);
  const { pool, blindSpots } = detectors;
  const responses = startResponses(config, { pool, store, metrics }, surroundings);
  const { channel, resolvers, chain } = responses;
  const ledger = new Ledger(store, config.rules, [...outputs.sinks, chain], clock);
  metrics.watch(pool, store, blindSpots, channel);
  const backend = config.exporters?.otlp?.forward ? outputs.backend : undefined;
  const forward = backend && { backend, maxBytes: limits.memory * FORWARDING_SHARE };
  const intake = new Intake({ pool, forward, metrics, log });

  let isReady = false;
  let listeners: Listeners | undefined;
  async function close(): Promise<void> {
    isReady = false;
    channel.close();
    await listeners?.close();
    await detectors.close();
    await Promise.all([responses.close(), outputs.close()]);
  }
  const allowance = { maxRequestBytes: limits.request, sharedBytes: limits.memory / 8, makeRoom: () => true };
  const parts = { config, pool, store, blindSpots, resolvers, chain, metrics, clock, log, intake, channel };
  await pool.tick();
  try {
    listeners = await startListeners({ ...parts, allowance, isReady: () => isReady });
  } catch (error) {
    await close();
    throw error;
  }
  isReady = true;
  const reload = (next: Config): void => {
    listeners.reload(next);
    outputs.reload(next);
  };
  return { addresses: listeners.addresses, reload, close };
}
