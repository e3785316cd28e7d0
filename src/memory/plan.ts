import { availableParallelism } from 'node:os';
import type { Config } from '../config/schema.ts';

const MIB = 2 ** 20;
/** What the runtime takes under load before we keep anything. */
const RUNTIME_BYTES = { process: 110 * MIB, worker: 45 * MIB };
const LEAST_SPARE_BYTES = 64 * MIB;
/** The receiving thread cannot keep more than this many busy. */
const MAX_AUTO_WORKERS = 4;
const BYTES_PER_AUTO_WORKER = 256 * MIB;
/** The largest request may need all of what the tables leave. */
const LARGEST_REQUEST_SHARE = 0.25;

/** Of what is left beside the runtime. The rest is for garbage that has yet to be collected. */
const SHARES = {
  shards: 0.365,
  router: 0.06,
  bodies: 0.18,
  // These are parts of the bodies. With room left beside them, a slow backend or shard holds up only itself.
  forwarding: 0.12,
  queues: 0.05,
  suspicions: 0.04,
};

export interface MemoryPlan {
  workers: number;
  /** `limits.memory`, or the least that we can run in if that is more. */
  ceiling: number;
  maxRequestBytes: number;
  shares: Record<keyof typeof SHARES, number>;
}

export function planMemory({ limits, detectors }: Config): MemoryPlan {
  const affordable = Math.floor(limits.memory / BYTES_PER_AUTO_WORKER);
  const workers =
    detectors.workers === 'auto'
      ? Math.max(Math.min(availableParallelism() - 1, affordable, MAX_AUTO_WORKERS), 1)
      : detectors.workers;
  const runtime = RUNTIME_BYTES.process + workers * RUNTIME_BYTES.worker;
  const spare = Math.max(limits.memory - runtime, LEAST_SPARE_BYTES);
  const shares = Object.entries(SHARES).map(([name, share]) => [
    name,
    share * Math.min(spare, limits.memory),
  ]);
  return {
    workers,
    ceiling: runtime + spare,
    maxRequestBytes: Math.min(limits.request, Math.floor(spare * LARGEST_REQUEST_SHARE)),
    shares: Object.fromEntries(shares),
  };
}
