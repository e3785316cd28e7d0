import { availableParallelism } from 'node:os';
import type { Config } from '../config/schema.ts';
import { BlindSpots } from '../detections/blind-spots.ts';
import type { Metrics } from '../export/metrics.ts';
import { Pool, type PoolOptions } from '../pool/pool.ts';
import type { ShardSettings } from '../shard/protocol.ts';
import type { Surroundings } from './surroundings.ts';

/** The receiving thread cannot keep more than this many busy. */
const MAX_AUTO_WORKERS = 4;
const TICK_MS = { least: 10, most: 100 };
/** A pause of ours shorter than this leaves senders with no backlog to speak of. */
const MIN_PAUSE_MS = 1000;

export interface DetectorListener extends Pick<PoolOptions, 'onReports' | 'onInquiry'> {
  /** A shard has died, with these workflows. */
  onLoss(isLost: (workflowId: string) => boolean): void;
}

export interface Detectors {
  pool: Pool;
  blindSpots: BlindSpots;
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
  listener: DetectorListener,
  metrics: Metrics,
  { clock, log }: Surroundings,
): Detectors {
  const { workers, grace } = config.detectors;
  const blindSpots = new BlindSpots();
  const pool: Pool = new Pool({
    workers:
      workers === 'auto' ? Math.min(Math.max(availableParallelism() - 1, 1), MAX_AUTO_WORKERS) : workers,
    settings: settingsOf(config),
    attributes: config.attributes,
    blindSpots,
    clock,
    onReports: listener.onReports,
    onInquiry: listener.onInquiry,
    onCrash(shard, error) {
      log.error(
        { shard, err: error },
        'a detector thread died and was replaced; its workflows are forgotten',
      );
      metrics.shardRestarts.inc();
      listener.onLoss((workflow) => pool.shardOf(workflow) === shard);
    },
    onOverflow: (table) => metrics.routerOverflows[table]++,
  });
  const stopTicking = clock.every(Math.min(Math.max(grace / 4, TICK_MS.least), TICK_MS.most), (lateMs) => {
    if (lateMs > Math.max(grace / 2, MIN_PAUSE_MS)) pool.noteBacklog();
    for (const { remedy, ...spot } of blindSpots.review(clock.now(), grace))
      log.warn(spot, `blind spot: ${remedy}`);
    return pool.tick();
  });
  return {
    pool,
    blindSpots,
    async close() {
      stopTicking();
      await pool.tick();
      await pool.close();
    },
  };
}
