// The shapes of the API's answers. Each is held to the type that its route returns.
import * as z from 'zod';
import { CERTAINTIES, DETECTION_TYPES, RESOLUTIONS, SEVERITIES } from '../../detect/finding.ts';
import type { GraphView } from '../../detect/graph-view.ts';
import { type Blindness, type BlindSpot, REMEDIES } from '../../detections/blind-spots.ts';
import {
  ATTEMPT_OUTCOMES,
  RESOLVER_TYPES,
  type ResolverAttempt,
  STATUSES,
} from '../../detections/detection.ts';
import { REJECTION_REMEDIES, type Rejection, type RejectionReason } from '../../detections/rejections.ts';
import type { Group } from '../../storage/groups.ts';
import type { Diagram } from '../diagram/diagram.ts';
import type { Overview, SourceListing } from '../overview-routes.ts';
import type { Prospects } from '../prospect-routes.ts';
import { STATS } from '../query-routes.ts';
import type { ShownDetection } from '../shown-detection.ts';

const text = z.string();
const textOrNull = text.nullable();
const count = z.number().min(0).meta({ type: 'integer' });
const time = text.meta({ format: 'date-time' });
const severity = z.enum(SEVERITIES);
const evidence = z.array(z.record(text, z.union([text, z.number()]).nullable()));

const attempt = z.object({
  resolver: z.enum(RESOLVER_TYPES),
  by: z.enum(['chain', 'operator']),
  outcome: z.enum(ATTEMPT_OUTCOMES),
  detail: text,
  agents: z.array(text).describe('Those that it acted on, or would have.'),
  at: time,
}) satisfies z.ZodType<ResolverAttempt>;

const detection = z.object({
  id: text,
  type: z.enum(DETECTION_TYPES),
  status: z.enum(STATUSES),
  severity,
  certainty: z.enum(CERTAINTIES),
  signature: text.describe('The type and the sorted members.'),
  group_id: text,
  workflow_id: text,
  trace_id: textOrNull,
  span_id: textOrNull.describe('The span that closed the cycle.'),
  service: textOrNull,
  environment: textOrNull,
  agents: z.array(text).describe('The members, in execution order.'),
  tool: textOrNull,
  laps: count,
  tokens: count.nullable(),
  summary: text,
  evidence: evidence.describe('The waits, steps or handoffs of one lap, or what a stall has pending.'),
  loop: z.object({ lead_up: evidence, started_at: time, last_step_at: time }).optional(),
  detected_at: time,
  resolved_at: time.nullable(),
  resolution: z.enum(RESOLUTIONS).nullable(),
  attempts: z.array(attempt),
  url: text.describe('Its page on this replica.'),
  trace_url: textOrNull,
}) satisfies z.ZodType<ShownDetection>;

const group = z.object({
  ...detection.pick({ id: true, type: true, signature: true, service: true, environment: true }).shape,
  severity: severity.describe('The highest so far.'),
  count,
  open: count,
  tokens: count,
  first_seen: time,
  last_seen: time,
  examples: z.array(
    detection.pick({
      id: true,
      workflow_id: true,
      trace_id: true,
      status: true,
      summary: true,
      detected_at: true,
    }),
  ),
}) satisfies z.ZodType<Group>;

const blindSpot = z.object({
  reason: z.enum(Object.keys(REMEDIES) as Blindness[]),
  service: textOrNull,
  spans: count,
  remedy: text,
}) satisfies z.ZodType<BlindSpot>;

const rejection = z.object({
  reason: z.enum(Object.keys(REJECTION_REMEDIES) as RejectionReason[]),
  problem: textOrNull.describe('What is wrong with a malformed event.'),
  count: count.describe('Of requests, or of events.'),
  last_seen: time,
  remedy: text,
}) satisfies z.ZodType<Rejection>;

const receiver = z.object({
  endpoint: text,
  tls: z.boolean(),
  needs_token: z.boolean(),
  needs_certificate: z.boolean(),
});
const receipt = z.object({
  accepted: z.literal(true),
  detection: z.boolean().describe('The request raised a suspicion.'),
  idempotent_replay: z.boolean(),
});
const listingOf = (item: z.ZodType) =>
  z.object({ items: z.array(item), total: count, limit: count, offset: count });

export const ANSWERS = {
  Attempt: attempt,
  Detection: detection,
  Detections: listingOf(detection),
  Group: group,
  Groups: listingOf(group),
  BlindSpot: blindSpot,
  Receipt: receipt,
  BatchReceipt: receipt.extend({
    events_count: count,
    partial_success: z.object({ rejected_events: count, error_message: text }).optional(),
  }),
  WorkflowGraph: z.object({
    workflow_id: text,
    nodes: z.array(text),
    edges: z.array(z.object({ from_agent: text, to_agent: text, resource: text })).describe('Open waits.'),
    states: z.record(text, z.enum(['active', 'waiting', 'completed'])),
  }) satisfies z.ZodType<GraphView>,
  Diagram: z.object({
    nodes: z.array(
      z.object({
        id: text,
        name: text,
        kind: z.enum(['agent', 'tool', 'model', 'span', 'others']),
        stuck: z.boolean(),
      }),
    ),
    edges: z.array(z.object({ from: text, to: text, label: text, stuck: z.boolean() })),
  }) satisfies z.ZodType<Diagram>,
  Prospects: z.object({
    hosted_agents: count.describe('Members that a connected client hosts.'),
    disconnected_agents: count.describe('Members whose client is not connected.'),
    youngest: textOrNull,
    forgotten: z.boolean().describe('Nothing but a dismissal can resolve it.'),
    dismissible: z.boolean(),
  }) satisfies z.ZodType<Prospects>,
  Overview: z.object({
    version: text,
    open: z.object({ critical: count, warning: count, info: count }),
    suspected: count.describe('Findings at warning or above that await confirmation.'),
    resolved: count,
    spans_received: count,
    events_processed: count,
    active_workflows: count,
    blind_spot_count: count,
    rejected: count,
  }) satisfies z.ZodType<Overview>,
  Sources: z.object({
    receivers: z.object({ grpc: receiver, http: receiver }),
    services: z.array(z.object({ service: textOrNull, dialects: z.array(text), last_seen: time })),
    blind_spots: z.array(blindSpot),
    rejections: z.array(rejection),
  }) satisfies z.ZodType<SourceListing>,
  Stats: z.object({
    ...Object.fromEntries(Object.keys(STATS).map((key) => [key, count])),
    graph_nodes: count,
    graph_edges: count,
    blind_spots: z.array(blindSpot),
  }),
  Health: z.object({ status: text }),
  Error: z.object({ error: text }),
};
