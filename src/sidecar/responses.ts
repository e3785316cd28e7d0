import { Channel } from '../channel/channel.ts';
import { Witnesses } from '../channel/witnesses.ts';
import type { Config } from '../config/schema.ts';
import type { Links } from '../detections/links.ts';
import type { Metrics } from '../export/metrics.ts';
import { LAST_CALL_MS } from '../export/outbox.ts';
import type { Pool } from '../pool/pool.ts';
import { Reach } from '../resolve/actions/reach.ts';
import { ResolverChain } from '../resolve/chain.ts';
import { GIVE_UP_AFTER_MS } from '../resolve/escalation/endpoint.ts';
import { Resolvers } from '../resolve/resolvers.ts';
import { within } from '../support/clock.ts';
import type { Archive } from './archive.ts';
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
  /** Makes the resolvers, or those that have changed, and takes up what they had under way. */
  configure(config: Config): void;
  /** Lets the chains that are under way finish, and sends what is outstanding. */
  close(): Promise<void>;
}

export function startResponses(
  config: Config,
  { pool, archive, metrics, links }: { pool: Pool; archive: Archive; metrics: Metrics; links: Links },
  surroundings: Surroundings,
): Responses {
  const { clock, log } = surroundings;
  const channel = new Channel(clock, (client) => pool.noteAlive(client));
  const witnesses = new Witnesses(channel, pool, clock, config.detectors.deadlock.settle);
  const { store, runs, calls, storage } = archive;
  const reach = new Reach(channel, pool, witnesses);
  const resolvers = new Resolvers({
    reach,
    calls,
    links,
    clock,
    retrying: retryOptionsOf('webhook', metrics, surroundings),
  });
  const chain = new ResolverChain({
    ...{ resolvers, runs, store, storage, clock },
    isStillOn: async (detection) => (await reach.standingOf(detection))?.isLeft === false,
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
    configure(chains) {
      chain.resume(resolvers.configure(chains));
      const stranded = calls.countStranded(resolvers.allKeys);
      if (stranded > 0)
        log.warn(
          { count: stranded },
          'calls are owed to webhooks that are no longer configured, and are kept for a day',
        );
      calls.deleteStranded(resolvers.allKeys, clock.wall() - GIVE_UP_AFTER_MS, (count) => {
        metrics.deliveries.inc({ destination: 'webhook', result: 'failed' }, count);
        if (count > 0) log.error({ count }, 'calls to webhooks that are no longer configured were given up');
      });
    },
    async close() {
      stopPinging();
      await within(clock, LAST_CALL_MS, chain.drain());
      await resolvers.close();
      await chain.drain();
    },
  };
}
