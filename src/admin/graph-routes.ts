import type { FastifyInstance, FastifyReply } from 'fastify';
import type { Diagram } from './diagram/diagram.ts';
import { NOTATIONS } from './diagram/notations.ts';
import { diagramOfDetection, drawsOnWorkflow } from './diagram/of-detection.ts';
import { diagramOfWorkflow } from './diagram/of-workflow.ts';
import { ApiError } from './errors.ts';
import { graphQuery, queryOf } from './queries.ts';
import { detectionOrRefuse, type QueryRouteOptions } from './query-routes.ts';

function sendAs(format: keyof typeof NOTATIONS, diagram: Diagram, reply: FastifyReply): FastifyReply {
  const { mediaType, write } = NOTATIONS[format];
  // Names are users' text, which no browser may take for HTML.
  return reply
    .type(`${mediaType}; charset=utf-8`)
    .header('x-content-type-options', 'nosniff')
    .send(write(diagram));
}

export function addGraphRoutes(app: FastifyInstance, { pool, store }: QueryRouteOptions): void {
  app.get<{ Params: { '*': string } }>('/v1/graph/*', async (request, reply) => {
    const { format } = queryOf(request, graphQuery);
    const workflowId = request.params['*'];
    const graph = await pool.graphOf(workflowId);
    if (graph === undefined)
      throw new ApiError({
        kind: 'not_found',
        message: 'no such workflow: it has not been seen, or has been forgotten',
      });
    return format === 'json'
      ? { workflow_id: workflowId, ...graph }
      : sendAs(format, diagramOfWorkflow(graph), reply);
  });

  app.get<{ Params: { id: string } }>('/v1/detections/:id/graph', async (request, reply) => {
    const { format } = queryOf(request, graphQuery);
    const detection = detectionOrRefuse(store, request.params.id);
    const workflow = drawsOnWorkflow(detection) ? await pool.graphOf(detection.workflow_id) : undefined;
    const diagram = diagramOfDetection(detection, workflow);
    return format === 'json' ? diagram : sendAs(format, diagram, reply);
  });
}
