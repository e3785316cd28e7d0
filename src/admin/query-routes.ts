import type { FastifyInstance } from 'fastify';
import type { BlindSpots } from '../detections/blind-spots.ts';
import type { Detection } from '../detections/detection.ts';
import type { Links } from '../detections/links.ts';
import type { DetectionStore } from '../detections/store.ts';
import type { Metrics } from '../export/metrics.ts';
import type { Pool } from '../pool/pool.ts';
import { ApiError } from './errors.ts';
import { detectionsQuery, groupsQuery, queryOf } from './queries.ts';
import { shown } from './shown-detection.ts';

/** Each figure of /v1/stats that is the sum of a metric. */
export const STATS = {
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
    const { limit, offset, status, ...filter } = queryOf(request, detectionsQuery);
    const found = store.find({ ...filter, status: status === 'all' ? undefined : status }, { limit, offset });
    return { items: found.items.map((item) => shown(item, links)), total: found.total, limit, offset };
  });

  app.get('/v1/groups', (request) => {
    const { limit, offset, sort, ...query } = queryOf(request, groupsQuery);
    return { ...store.history.groups.find(query, sort, { limit, offset }), limit, offset };
  });

  app.get<{ Params: { id: string } }>('/v1/groups/:id', ({ params }) => {
    const group = store.history.groups.get(params.id);
    if (group) return group;
    throw new ApiError({ kind: 'not_found', message: 'no such group' });
  });

  app.get<{ Params: { id: string } }>('/v1/detections/:id', ({ params }) =>
    shown(detectionOrRefuse(store, params.id), links),
  );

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
