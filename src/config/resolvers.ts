import * as z from 'zod';
import { CERTAINTIES } from '../detect/finding.ts';
import * as value from './values.ts';

const any = { dry_run: value.flag.prefault(false) };
const throughClient = { ...any, timeout: value.duration('1ms', '1h').prefault('5s') };
const breaking = { ...throughClient, patience: value.count(1000).prefault(3) };
const webhook = { ...any, type: z.literal('escalate'), url: value.webUrl, headers: value.headers };
const grouped = { ...webhook, group_interval: value.duration('1s', '1h').prefault('1m') };

const alertsUrl = value.webUrl.transform((url) =>
  url.pathname === '/' ? new URL(`/api/v2/alerts${url.search}`, url) : url,
);

const escalate = z.discriminatedUnion(
  'format',
  [
    z.strictObject({
      ...webhook,
      format: z.literal('standard').prefault('standard'),
      secret: value.webhookSecret.optional(),
    }),
    z.strictObject({ ...grouped, format: z.literal('slack') }),
    z.strictObject({ ...grouped, format: z.literal('pagerduty'), routing_key: value.headerValue }),
    z.strictObject({ ...webhook, format: z.literal('alertmanager'), url: alertsUrl }),
  ],
  { error: 'expected standard, slack, pagerduty or alertmanager' },
);

export const resolver = z.discriminatedUnion('type', [
  z.strictObject({ ...throughClient, type: z.literal('alert') }),
  z.strictObject({
    ...breaking,
    type: z.enum(['cancel_youngest', 'cancel_all']),
    certainty: z.array(z.enum(CERTAINTIES)).min(1).prefault(['structural', 'exact']),
  }),
  z.strictObject({ ...breaking, type: z.literal('tiebreaker'), message: value.text.optional() }),
  escalate,
]);

export type ResolverConfig = z.output<typeof resolver>;
export type ConfigOf<Type extends ResolverConfig['type']> = ResolverConfig & { type: Type };
export type EscalationConfig = z.output<typeof escalate>;
