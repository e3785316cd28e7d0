import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { DETECTION_TYPES, SEVERITIES } from '../detect/finding.ts';
import type { BlindSpots } from '../detections/blind-spots.ts';
import { type Detection, STATUSES } from '../detections/detection.ts';
import type { Links } from '../detections/links.ts';
import type { DetectionStore } from '../detections/store.ts';
import type { Metrics } from '../export/metrics.ts';
import type { Pool } from '../pool/pool.ts';
import { ApiError, parseOrRefuse } from './errors.ts';

const paging = {
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  offset: z.coerce.number().int().min(0).default(0),
};

const groupsQuery = z.strictObject({
  type: z.enum(DETECTION_TYPES).optional(),
  service: z.string().optional(),
  environment: z.string().optional(),
  ...paging,
});

const detectionsQuery = z.strictObject({
  workflow_id: z.string().optional(),
  group_id: z.string().optional(),
  type: z.enum(DETECTION_TYPES).optional(),
  severity: z.enum(SEVERITIES).optional(),
  status: z.enum([...STATUSES, 'all']).default('confirmed'),
  ...paging,
});

/** Each figure of /v1/stats that is the sum of a metric. */
const STATS = {
  spans_received: 'tangle_spans_received_total',
  events_duplicate: 'tangle_events_duplicate_total',
  spans_shed: 'tangle_spans_shed_total',
  events_processed: 'tangle_events_total',
  events_rejected: 'tangle_events_rejected_total',
  active_workflows: 'tangle_active_workflows',
  active_detections: 'tangle_active_detections',
  detections_total: 'tangle_detections_total',
  suspicions_dropped: 'tangle_suspicions_dropped_total',
};

export interface QueryRouteOptions {
  pool: Pool;
  store: DetectionStore;
  blindSpots: BlindSpots;
  links: Links;
  metrics: Metrics;
}

/** A form sends its blank fields too. */
const givenIn = ({ query }: FastifyRequest): object =>
  Object.fromEntries(Object.entries(query as object).filter(([, value]) => value !== ''));

export function detectionOrRefuse(store: DetectionStore, id: string): Detection {
  const detection = store.get(id);
  if (detection) return detection;
  throw new ApiError({ kind: 'not_found', message: 'no such detection' });
}

export function addQueryRoutes(
  app: FastifyInstance,
  { pool, store, blindSpots, links, metrics }: QueryRouteOptions,
): void {
  app.get('/v1/detections', (request) => {
    const { limit, offset, status, ...filter } = parseOrRefuse(detectionsQuery, givenIn(request));
    const found = store.find({ ...filter, status: status === 'all' ? undefined : status }, { limit, offset });
    return { items: found.items.map((item) => links.addTo(item)), total: found.total, limit, offset };
  });

  app.get('/v1/groups', (request) => {
    const { limit, offset, ...query } = parseOrRefuse(groupsQuery, givenIn(request));
    return { ...store.history.groups.find(query, { limit, offset }), limit, offset };
  });

  app.get<{ Params: { id: string } }>('/v1/detections/:id', ({ params }) =>
    links.addTo(detectionOrRefuse(store, params.id)),
  );

  app.get<{ Params: { '*': string } }>('/v1/graph/*', async ({ params }) => {
    const graph = await pool.graphOf(params['*']);
    if (graph) return { workflow_id: params['*'], ...graph };
    throw new ApiError({
      kind: 'not_found',
      message: 'no such workflow: it has not been seen, or has been forgotten',
    });
  });

  app.get('/v1/stats', async () => {
    const { agents, waits } = await pool.census();
    const totals = Object.entries(STATS).map(async ([key, metric]) => [key, await metrics.total(metric)]);
    return {
      ...Object.fromEntries(await Promise.all(totals)),
      graph_nodes: agents,
      graph_edges: waits,
      blind_spots: blindSpots.list(),
    };
  });
}
