import type { Config } from '../config/schema.ts';
import { BlindSpots } from '../detections/blind-spots.ts';
import { Sources } from '../detections/sources.ts';
import type { Metrics } from '../export/metrics.ts';
import { returnFreedMemory } from '../memory/allocator.ts';
import { Governor } from '../memory/governor.ts';
import type { MemoryPlan } from '../memory/plan.ts';
import { Pool, type PoolOptions } from '../pool/pool.ts';
import type { ShardSettings } from '../shard/protocol.ts';
import { collectGarbage } from '../support/engine.ts';
import type { Archive } from './archive.ts';
import type { Surroundings } from './surroundings.ts';

const TICK_MS = { least: 10, most: 100 };
/** A pause of ours shorter than this leaves senders with no backlog to speak of. */
const MIN_PAUSE_MS = 1000;

export interface DetectorParts extends Pick<PoolOptions, 'onReports' | 'onInquiry'> {
  plan: MemoryPlan;
  archive: Archive;
  metrics: Metrics;
}

export interface Detectors {
  pool: Pool;
  governor: Governor;
  /** Gives back all the memory that it can, at the cost of a pause. */
  shrink(): Promise<void>;
  blindSpots: BlindSpots;
  sources: Sources;
  close(): Promise<void>;
}

export function settingsOf({ detectors, limits }: Config): ShardSettings {
  return {
    grace: detectors.grace,
    scanInterval: detectors.deadlock.scan_interval,
    minRepeats: detectors.livelock.min_repeats,
    window: detectors.livelock.window,
    minLaps: detectors.coordination_deadlock.min_laps,
    silence: detectors.stall.after,
    waitTools: new Map(detectors.deadlock.wait_tools.map(({ tool, argument }) => [tool, argument])),
    idle: limits.workflow_idle,
    memory: limits.memory,
  };
}

/** Starts the pool of shards, and the ticks that move its time on. */
export function startDetectors(
  config: Config,
  { plan, archive, metrics, onReports, onInquiry }: DetectorParts,
  { clock, log, residentBytes }: Surroundings,
): Detectors {
  const { grace } = config.detectors;
  const { storage, journal, time, store } = archive;
  const sources = new Sources(clock);
  const blindSpots = new BlindSpots();
  async function relieve(shrinks = false): Promise<void> {
    await pool.collectGarbage(shrinks);
    collectGarbage(shrinks);
    await returnFreedMemory();
  }
  const governor = new Governor(plan, { clock, residentBytes, relieve });
  const pool: Pool = new Pool({
    ...{ storage, journal, time, clock, blindSpots, sources, onReports, onInquiry },
    workers: plan.workers,
    shares: plan.shares,
    pressure: governor,
    settings: settingsOf(config),
    attributes: config.attributes,
    legacies: () => store.legacies(),
    onCrash(shard, error) {
      log.error({ shard, err: error }, 'a detector thread died, and is restarted with its waits');
      metrics.shardRestarts.inc();
    },
    onOverflow: (table) => metrics.routerOverflows[table]++,
  });
  const stopTicking = clock.every(Math.min(Math.max(grace / 4, TICK_MS.least), TICK_MS.most), (lateMs) => {
    if (lateMs > Math.max(grace / 2, MIN_PAUSE_MS) && !time.isStopped) time.resume(lateMs);
    governor.review();
    for (const { remedy, ...spot } of blindSpots.review(clock.now(), grace))
      log.warn(spot, `blind spot: ${remedy}`);
    return pool.tick();
  });
  return {
    pool,
    governor,
    shrink: () => relieve(true),
    blindSpots,
    sources,
    async close() {
      stopTicking();
      await pool.tick();
      await pool.close();
    },
  };
}
