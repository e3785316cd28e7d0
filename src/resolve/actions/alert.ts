import type { ConfigOf } from '../../config/resolvers.ts';
import type { Resolver, Result } from '../resolver.ts';
import { DETAILS, NO_CLIENT, RESOLVED, type Reach } from './reach.ts';

/** Hands the detection to every client in its workflow. One acknowledgement is a success. */
export function createAlert({ timeout }: ConfigOf<'alert'>, reach: Reach): Resolver {
  return {
    async attempt(occasion): Promise<Result> {
      const { detection, signal, isDryRun } = occasion;
      const standing = await reach.standingOf(detection);
      if (standing === undefined) return NO_CLIENT;
      if (signal.aborted) return RESOLVED;
      if (isDryRun) return { outcome: 'dry_run', detail: 'the application would be alerted' };
      const deliveries = standing.clients.map(async (client) => {
        const { outcome } = await reach.send(client, { type: 'alert', detection }, occasion, timeout);
        if (outcome !== 'done') throw new Error(DETAILS[outcome]);
      });
      return Promise.any(deliveries).then(
        () => ({ outcome: 'succeeded', detail: 'the application has been alerted' }),
        ({ errors }: AggregateError) => ({ outcome: 'failed', detail: errors[0].message }),
      );
    },
    resolved: (detection) => reach.resolved(detection),
  };
}
