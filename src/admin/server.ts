import type { FastifyError, FastifyInstance } from 'fastify';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.ts';
import { DEFAULT_RETRY_AFTER_SECONDS, REFUSALS } from '../otlp/outcome.ts';
import { isFromOtherOrigin, isNavigation, OTHER_ORIGIN } from '../receiver/browser.ts';
import { createHttpServer } from '../receiver/http-server.ts';
import type { Listener, ListenerOptions } from '../receiver/listener.ts';
import type { Access, Privilege } from './access.ts';
import { type ActionRouteOptions, addActionRoutes } from './action-routes.ts';
import { ApiError } from './errors.ts';
import { addEventRoutes, type EventRouteOptions } from './event-routes.ts';
import { addGraphRoutes } from './graph-routes.ts';
import { addJsonBodies } from './json-body.ts';
import { addOverviewRoutes, type OverviewRouteOptions } from './overview-routes.ts';
import { addPageRoutes } from './page-routes.ts';
import { addProspectRoutes, type ProspectRouteOptions } from './prospect-routes.ts';
import { addQueryRoutes, type QueryRouteOptions } from './query-routes.ts';

export interface AdminOptions
  extends EventRouteOptions,
    QueryRouteOptions,
    OverviewRouteOptions,
    ProspectRouteOptions,
    ActionRouteOptions {
  config: Config;
  log: Logger;
  isReady: () => boolean;
}

function addMetricsRoute(app: FastifyInstance, { metrics }: AdminOptions): void {
  app.get('/metrics', async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.render()),
  );
}

const ROUTES: Record<Privilege, (app: FastifyInstance, options: AdminOptions) => void> = {
  scrape: addMetricsRoute,
  view(app) {
    addPageRoutes(app);
    // Built when it is first asked for, which spares every start the work.
    app.get('/openapi.json', async () => (await import('./openapi/document.ts')).document);
  },
  send: addEventRoutes,
  read(app, options) {
    addQueryRoutes(app, options);
    addGraphRoutes(app, options);
    addOverviewRoutes(app, options);
    addProspectRoutes(app, options);
  },
  act: addActionRoutes,
};

/** @param access gives the rules that hold at the moment */
export function startAdmin(
  options: AdminOptions,
  listening: ListenerOptions,
  access: () => Access,
): Promise<Listener> {
  const { pool, log, isReady } = options;
  // Probes and Prometheus have no certificate, so the handshake lets everyone in and the API checks.
  const { app, listen } = createHttpServer(listening, { rejectUnauthorized: false });
  app.addHook('onRequest', async ({ raw }) => {
    if (isFromOtherOrigin(raw) && !isNavigation(raw)) throw new ApiError(OTHER_ORIGIN);
  });
  app.setNotFoundHandler((_request, reply) => reply.code(404).send({ error: 'no such endpoint' }));
  app.setErrorHandler((error: FastifyError, _request, reply) => {
    const { statusCode, message } = error;
    if (statusCode === undefined) log.error({ err: error }, 'a request failed');
    if (statusCode === REFUSALS.unavailable.http) reply.header('retry-after', DEFAULT_RETRY_AFTER_SECONDS);
    // Fastify would hang up on a refused body, and its sender would get a broken pipe in place of the answer.
    reply.removeHeader('connection');
    return reply
      .code(statusCode ?? 500)
      .send({ error: statusCode === undefined ? 'internal error' : message });
  });

  app.get('/healthz', () => ({ status: 'ok' }));
  app.get('/readyz', (_request, reply) =>
    isReady() ? { status: 'ok' } : reply.code(503).send({ status: 'not ready' }),
  );
  for (const privilege of Object.keys(ROUTES) as Privilege[]) {
    app.register(async (api) => {
      api.addHook('onRequest', async ({ raw }) => {
        const refusal = access()[privilege](raw);
        if (refusal) throw new ApiError(refusal);
      });
      // Only here, so that a caller who is not let in can take none of the budget.
      addJsonBodies(api, listening.budget, () => pool.noteBacklog());
      ROUTES[privilege](api, options);
    });
  }
  return listen();
}
