import type { EscalationConfig } from '../../config/resolvers.ts';
import type { Links } from '../../detections/links.ts';
import type { Clock } from '../../support/clock.ts';
import type { Resolver } from '../resolver.ts';
import { Alertmanager, expiringBy } from './alertmanager.ts';
import { Endpoint, type EndpointParts, type Seal } from './endpoint.ts';
import { Groups } from './groups.ts';
import type { Notifier } from './notifier.ts';
import { pagerDutyEvent, routedBy } from './pagerduty.ts';
import { slackMessage } from './slack.ts';
import { createStandardNotifier, signedWith } from './standard.ts';

function formatOf(config: EscalationConfig, clock: Clock): [Seal, (endpoint: Endpoint) => Notifier] {
  switch (config.format) {
    case 'standard':
      return [signedWith(config.secret, clock), createStandardNotifier];
    case 'slack':
      return [({ body }) => ({ body }), (to) => new Groups(to, slackMessage, config.group_interval, clock)];
    case 'pagerduty':
      return [
        routedBy(config.routing_key),
        (to) => new Groups(to, pagerDutyEvent, config.group_interval, clock),
      ];
    case 'alertmanager':
      return [expiringBy(clock), (to) => new Alertmanager(to, clock)];
  }
}

export interface EscalationParts extends EndpointParts {
  links: Links;
}

export function createEscalation(config: EscalationConfig, key: string, parts: EscalationParts): Resolver {
  const { links } = parts;
  const [seal, createNotifier] = formatOf(config, parts.clock);
  const endpoint = new Endpoint(config, key, seal, parts);
  const notifier = createNotifier(endpoint);
  return {
    async attempt({ detection, isDryRun }) {
      if (isDryRun) return { outcome: 'dry_run', detail: `the ${config.format} endpoint would be called` };
      const first = await notifier.raise(links.addTo(detection));
      const note = notifier.noteOf?.(detection.id);
      if (first.kind === 'delivered')
        return { outcome: 'succeeded', detail: `the ${config.format} endpoint has been told`, note };
      return {
        outcome: 'failed',
        note,
        detail: `${first.problem}${first.kind === 'retry' ? '; retries go on' : ''}`,
      };
    },
    resume: notifier.resume && ((detection, note) => notifier.resume?.(links.addTo(detection), note)),
    resolved: (detection) => notifier.clear(links.addTo(detection)),
    async close() {
      notifier.stop?.();
      await endpoint.close();
    },
  };
}
