import { startAdmin } from '../admin/server.ts';
import type { Config } from '../config/schema.ts';
import { Ledger } from '../detections/ledger.ts';
import { DetectionStore } from '../detections/store.ts';
import { Metrics } from '../export/metrics.ts';
import { createGuard, tokensOf } from '../receiver/auth.ts';
import { startGrpcReceiver } from '../receiver/grpc.ts';
import { startHttpReceiver } from '../receiver/http.ts';
import { Intake } from '../receiver/intake.ts';
import type { Listener } from '../receiver/listener.ts';
import { type Address, formatAddress } from '../support/address.ts';
import { type DetectorListener, startDetectors } from './detectors.ts';
import { createOutputs, type Surroundings } from './outputs.ts';
import { startResponses } from './responses.ts';
import { StartError } from './start-error.ts';

const DETECTIONS_SHARE = 0.06;
const FORWARDING_SHARE = 0.125;

export interface Sidecar {
  /** As host:port. */
  addresses: { grpc: string; http: string; admin: string };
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

  const listeners: Listener[] = [];
  let isReady = false;
  async function close(): Promise<void> {
    isReady = false;
    channel.close();
    // The admin port outlasts the receivers, so that it can say that we are not ready.
    await Promise.all(listeners.slice(0, 2).map((receiver) => receiver.close()));
    await listeners[2]?.close();
    await detectors.close();
    await Promise.all([responses.close(), outputs.close()]);
  }
  async function open(key: string, endpoint: Address, start: () => Promise<Listener>): Promise<string> {
    try {
      listeners.push(await start());
      return formatAddress((listeners.at(-1) as Listener).address);
    } catch (error) {
      await close();
      const cause = /EADDRINUSE/.test(String(error)) ? 'it is already in use' : (error as Error).message;
      throw new StartError(`cannot listen on ${formatAddress(endpoint)} (${key}.endpoint): ${cause}`);
    }
  }

  const { grpc, http } = config.receivers.otlp.protocols;
  const receiving = {
    maxRequestBytes: limits.request,
    guard: createGuard(tokensOf(config.auth).token),
    intake,
  };
  const admin = {
    config,
    pool,
    store,
    blindSpots,
    resolvers,
    chain,
    metrics,
    clock,
    log,
    isReady: () => isReady,
  };
  // The threads are up before anything listens, and the admin port is last: once it answers, all do.
  await pool.tick();
  const addresses = {
    grpc: await open('receivers.otlp.protocols.grpc', grpc.endpoint, () =>
      startGrpcReceiver({ ...receiving, ...grpc }),
    ),
    http: await open('receivers.otlp.protocols.http', http.endpoint, () =>
      startHttpReceiver({ ...receiving, ...http }, channel),
    ),
    admin: await open('admin', config.admin.endpoint, () => startAdmin(admin)),
  };
  isReady = true;
  return { addresses, close };
}
