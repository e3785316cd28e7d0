import type { FastifyInstance } from 'fastify';
import type { Detection } from '../detections/detection.ts';
import type { DetectionStore } from '../detections/store.ts';
import { hosted } from '../resolve/actions/intervention.ts';
import { detectionOrRefuse, type QueryRouteOptions } from './query-routes.ts';

/** What an operator could do about a detection just now. */
export interface Prospects {
  /** How many of its members a client hosts. With none, no cancel or tiebreaker can work. */
  hosted_agents: number;
  /** Whom `cancel_youngest` would cancel, if a client hosts that one. */
  youngest: string | null;
  dismissible: boolean;
}

export const isDismissible = (store: DetectionStore, { id, status }: Detection): boolean =>
  status === 'confirmed' && !store.history.get(id)?.isFollowed;

export function addProspectRoutes(app: FastifyInstance, { pool, store }: QueryRouteOptions): void {
  app.get<{ Params: { id: string } }>(
    '/v1/detections/:id/prospects',
    async ({ params }): Promise<Prospects> => {
      const detection = detectionOrRefuse(store, params.id);
      const { id, status, workflow_id, agents } = detection;
      const standing = status === 'confirmed' ? await pool.standingOf(workflow_id, id, agents) : undefined;
      const members = standing?.members ?? [];
      return {
        hosted_agents: hosted(members).length,
        youngest: hosted(members.slice(-1))[0]?.agent ?? null,
        dismissible: isDismissible(store, detection),
      };
    },
  );
}
