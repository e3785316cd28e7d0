import type { FastifyInstance } from 'fastify';
import * as z from 'zod';
import { RESOLVER_TYPES } from '../detections/detection.ts';
import type { Ledger } from '../detections/ledger.ts';
import type { Links } from '../detections/links.ts';
import type { DetectionStore } from '../detections/store.ts';
import type { ResolverChain } from '../resolve/chain.ts';
import type { Resolvers } from '../resolve/resolvers.ts';
import { ApiError, parseOrRefuse } from './errors.ts';
import { detectionOrRefuse } from './query-routes.ts';
import { shown } from './shown-detection.ts';

const CONFLICT = 409;
export const action = z.strictObject({ type: z.enum(RESOLVER_TYPES), dry_run: z.boolean().default(false) });

export interface ActionRouteOptions {
  store: DetectionStore;
  resolvers: Resolvers;
  chain: ResolverChain;
  ledger: Ledger;
  links: Links;
}

export function addActionRoutes(
  app: FastifyInstance,
  { store, resolvers, chain, ledger, links }: ActionRouteOptions,
): void {
  app.post<{ Params: { id: string } }>('/v1/detections/:id/actions', ({ params, body }, reply) => {
    const { type, dry_run } = parseOrRefuse(action, body);
    const detection = detectionOrRefuse(store, params.id);
    if (detection.status !== 'confirmed')
      return reply
        .code(CONFLICT)
        .send({ error: `the detection is ${detection.status}, and only a confirmed one is acted on` });
    const link = resolvers.find(detection, type);
    if (link === undefined)
      throw new ApiError({ kind: 'invalid', message: `no ${type} resolver is configured` });
    return chain.trigger(detection, { ...link, isDryRun: dry_run });
  });

  app.post<{ Params: { id: string } }>('/v1/detections/:id/dismiss', ({ params: { id } }, reply) => {
    const { status } = detectionOrRefuse(store, id);
    if (status !== 'confirmed')
      return reply
        .code(CONFLICT)
        .send({ error: `the detection is ${status}, and only a confirmed one is dismissed` });
    ledger.take({ id, status: 'resolved', reason: 'dismissed' });
    return shown(detectionOrRefuse(store, id), links);
  });
}
