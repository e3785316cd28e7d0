import { Channel } from '../channel/channel.ts';
import { Witnesses } from '../channel/witnesses.ts';
import type { Config } from '../config/schema.ts';
import type { DetectionStore } from '../detections/store.ts';
import type { Metrics } from '../export/metrics.ts';
import type { Pool } from '../pool/pool.ts';
import { Reach } from '../resolve/actions/reach.ts';
import { ResolverChain } from '../resolve/chain.ts';
import { Resolvers } from '../resolve/resolvers.ts';
import { retryOptionsOf } from './outputs.ts';
import type { Surroundings } from './surroundings.ts';

/** A stall is a warning only once its client has answered a ping since, so pings keep up with `stall.after`. */
const PING_MS = { least: 100, most: 10_000 };

/** All that acts on detections. */
export interface Responses {
  channel: Channel;
  witnesses: Witnesses;
  resolvers: Resolvers;
  chain: ResolverChain;
  /** Lets the chains that are under way finish, and sends what is outstanding. */
  close(): Promise<void>;
}

export function startResponses(
  config: Config,
  { pool, store, metrics }: { pool: Pool; store: DetectionStore; metrics: Metrics },
  surroundings: Surroundings,
): Responses {
  const { clock, log } = surroundings;
  const channel = new Channel(clock, (client) => pool.noteAlive(client));
  const witnesses = new Witnesses(channel, pool, clock, config.detectors.deadlock.settle);
  const resolvers = new Resolvers(config, {
    reach: new Reach(channel, pool, witnesses),
    clock,
    retrying: retryOptionsOf('webhook', metrics, surroundings),
  });
  const chain = new ResolverChain({
    chainOf: (detection) => resolvers.chainOf(detection),
    store,
    clock,
    onAttempt({ id, workflow_id }, attempt) {
      metrics.attempts.inc({ resolver: attempt.resolver, outcome: attempt.outcome });
      // It is the default, and fails for every application that has no client.
      const isRoutine = attempt.resolver === 'alert' && attempt.outcome === 'failed';
      log[isRoutine ? 'debug' : 'info']({ detection_id: id, workflow_id, attempt }, 'resolver tried');
    },
  });
  const pingMs = Math.min(Math.max(config.detectors.stall.after / 4, PING_MS.least), PING_MS.most);
  const stopPinging = clock.every(pingMs, async () => channel.ping());
  return {
    channel,
    witnesses,
    resolvers,
    chain,
    async close() {
      stopPinging();
      await chain.drain();
      await resolvers.close();
    },
  };
}
