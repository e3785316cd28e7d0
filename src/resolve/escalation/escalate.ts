import type { EscalationConfig } from '../../config/resolvers.ts';
import type { RetryOptions } from '../../export/outbox.ts';
import type { Clock } from '../../support/clock.ts';
import type { Resolver } from '../resolver.ts';
import { Alertmanager } from './alertmanager.ts';
import { Endpoint } from './endpoint.ts';
import { Groups } from './groups.ts';
import type { Notifier } from './notifier.ts';
import { pagerDutyEvent } from './pagerduty.ts';
import { slackMessage } from './slack.ts';
import { createStandardNotifier } from './standard.ts';

function notifierOf(config: EscalationConfig, endpoint: Endpoint, clock: Clock): Notifier {
  switch (config.format) {
    case 'standard':
      return createStandardNotifier(endpoint, config.secret, clock);
    case 'slack':
      return new Groups(endpoint, slackMessage, config.group_interval, clock);
    case 'pagerduty':
      return new Groups(
        endpoint,
        (group) => pagerDutyEvent(group, config.routing_key),
        config.group_interval,
        clock,
      );
    case 'alertmanager':
      return new Alertmanager(endpoint, clock);
  }
}

export function createEscalation(config: EscalationConfig, clock: Clock, retrying: RetryOptions): Resolver {
  const endpoint = new Endpoint(config, retrying);
  const notifier = notifierOf(config, endpoint, clock);
  return {
    async attempt({ detection, isDryRun }) {
      if (isDryRun) return { outcome: 'dry_run', detail: `the ${config.format} endpoint would be called` };
      const first = await notifier.raise(detection);
      if (first.kind === 'delivered')
        return { outcome: 'succeeded', detail: `the ${config.format} endpoint has been told` };
      return {
        outcome: 'failed',
        detail: `${first.problem}${first.kind === 'retry' ? '; retries go on' : ''}`,
      };
    },
    resolved: (detection) => notifier.clear(detection),
    async close() {
      notifier.stop?.();
      await endpoint.close();
    },
  };
}
