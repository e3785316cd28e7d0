import Fastify, { type FastifyError } from 'fastify';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.ts';
import { DEFAULT_RETRY_AFTER_SECONDS, REFUSALS } from '../otlp/outcome.ts';
import { type Listener, listen, SERVER_OPTIONS } from '../receiver/listener.ts';
import { accessOf, type Privilege } from './access.ts';
import { type ActionRouteOptions, addActionRoutes } from './action-routes.ts';
import { ApiError } from './errors.ts';
import { addEventRoutes, type EventRouteOptions } from './event-routes.ts';
import { addQueryRoutes, type QueryRouteOptions } from './query-routes.ts';

export interface AdminOptions extends EventRouteOptions, QueryRouteOptions, ActionRouteOptions {
  config: Config;
  log: Logger;
  isReady: () => boolean;
}

export function startAdmin(options: AdminOptions): Promise<Listener> {
  const { config, metrics, log, isReady } = options;
  const { endpoint } = config.admin;
  const app = Fastify({ ...SERVER_OPTIONS, bodyLimit: config.limits.request });
  // A web page may post plain text to any address without asking first. It cannot post JSON.
  app.removeContentTypeParser('text/plain');
  app.setNotFoundHandler((_request, reply) => reply.code(404).send({ error: 'no such endpoint' }));
  app.setErrorHandler((error: FastifyError, _request, reply) => {
    const { statusCode, message } = error;
    if (statusCode === undefined) log.error({ err: error }, 'a request failed');
    if (statusCode === REFUSALS.unavailable.http) reply.header('retry-after', DEFAULT_RETRY_AFTER_SECONDS);
    return reply
      .code(statusCode ?? 500)
      .send({ error: statusCode === undefined ? 'internal error' : message });
  });

  app.get('/healthz', () => ({ status: 'ok' }));
  app.get('/readyz', (_request, reply) =>
    isReady() ? { status: 'ok' } : reply.code(503).send({ status: 'not ready' }),
  );
  app.get('/metrics', async (_request, reply) =>
    reply.type(metrics.contentType).send(await metrics.render()),
  );

  const access = accessOf(config);
  const routes = { send: addEventRoutes, read: addQueryRoutes, act: addActionRoutes };
  for (const privilege of Object.keys(routes) as Privilege[]) {
    app.register(async (api) => {
      api.addHook('onRequest', async ({ headers }) => {
        const refusal = access[privilege](headers);
        if (refusal) throw new ApiError(refusal);
      });
      routes[privilege](api, options);
    });
  }
  return listen(app, endpoint);
}
