import type { FastifyInstance } from 'fastify';
import type { Channel } from '../channel/channel.ts';
import type { Member } from '../detect/standing.ts';
import { hosted } from '../resolve/actions/intervention.ts';
import { detectionOrRefuse, type QueryRouteOptions } from './query-routes.ts';

/** What an operator could do about a detection just now. */
export interface Prospects {
  /** How many of its members a connected client hosts. With none, no cancel or tiebreaker can work. */
  hosted_agents: number;
  /** How many had a client that is not connected now. */
  disconnected_agents: number;
  /** Whom `cancel_youngest` would cancel, if a connected client hosts that one. */
  youngest: string | null;
  /** No detector follows it, so nothing but a dismissal can resolve it. */
  forgotten: boolean;
  dismissible: boolean;
}

export interface ProspectRouteOptions extends QueryRouteOptions {
  channel: Channel;
}

export function addProspectRoutes(
  app: FastifyInstance,
  { pool, store, channel }: ProspectRouteOptions,
): void {
  const reachable = (members: readonly Member[]): Member[] =>
    members.filter(({ client }) => client !== null && channel.isConnected(client));

  app.get<{ Params: { id: string } }>(
    '/v1/detections/:id/prospects',
    async ({ params }): Promise<Prospects> => {
      const { id, status, workflow_id, agents } = detectionOrRefuse(store, params.id);
      const isOpen = status === 'confirmed';
      const standing = isOpen ? await pool.standingOf(workflow_id, id, agents) : undefined;
      const members = standing?.members ?? [];
      const connected = reachable(members).length;
      return {
        hosted_agents: connected,
        disconnected_agents: hosted(members).length - connected,
        youngest: reachable(members.slice(-1))[0]?.agent ?? null,
        forgotten: isOpen && !store.history.get(id)?.isFollowed,
        dismissible: isOpen,
      };
    },
  );
}
