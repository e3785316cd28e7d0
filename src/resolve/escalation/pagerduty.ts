// https://developer.pagerduty.com/docs/events-api-v2-overview
import { hostname } from 'node:os';
import type { Seal } from './endpoint.ts';
import type { GroupView } from './groups.ts';
import { linksOf, shorten } from './notifier.ts';

const MAX_SUMMARY_LENGTH = 1024;
const MAX_AGENTS = 128;

export const routedBy =
  (routingKey: string): Seal =>
  ({ body }) => ({ body: JSON.stringify({ routing_key: routingKey, ...JSON.parse(body) }) });

export function pagerDutyEvent({ key, latest, isMixed, severity, open, total }: GroupView): object {
  // Each replica has its own incident, or one's recovery would close another's.
  const event = { dedup_key: `tangle-${key}-${shorten(hostname(), 200)}` };
  if (open === 0) return { ...event, event_action: 'resolve' };
  const { id, type, service, environment, summary, workflow_id, agents, attempts } = latest;
  const count = open > 1 ? `${open} workflows are stuck${isMixed ? ' in various ways' : ''}. ` : '';
  return {
    ...event,
    event_action: 'trigger',
    links: linksOf(latest),
    payload: {
      summary: shorten(`${count}${type}: ${summary}`, MAX_SUMMARY_LENGTH),
      source: service ?? 'tangle-sidecar',
      severity,
      timestamp: latest.detected_at,
      class: type,
      ...(environment && { group: environment }),
      custom_details: {
        open,
        total,
        workflow_id,
        detection_id: id,
        agents: agents.slice(0, MAX_AGENTS),
        attempts,
      },
    },
  };
}
