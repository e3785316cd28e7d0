// What the OTLP/HTTP port and the admin port have in common.
import type { Server, ServerOptions } from 'node:http';
import Fastify, { type FastifyInstance, type FastifyServerOptions } from 'fastify';
import { type Listener, type ListenerOptions, listen, tlsOptionsOf } from './listener.ts';

const MAX_HEADER_BYTES = 16 * 2 ** 10;
const CHECKS_PER_OPENING = 10;

declare module 'fastify' {
  interface FastifyRequest {
    /** Tells its connection that it has been answered. */
    end: (() => void) | undefined;
  }
}

export interface HttpServer {
  app: FastifyInstance;
  /** Call once the routes are in place. */
  listen(): Promise<Listener>;
}

/** In place of Fastify's compilers, whose loading would be a tenth of a start. */
function withoutSchemas(): never {
  throw new Error('a route checks its input with zod, and has no schema');
}

export function createHttpServer(
  options: ListenerOptions,
  ownNodeOptions: ServerOptions & { rejectUnauthorized?: boolean },
  routerOptions: FastifyServerOptions['routerOptions'] = {},
): HttpServer {
  const { limits, connections, turnAway } = options;
  const tls = tlsOptionsOf(options);
  const nodeOptions = {
    ...tls,
    ...ownNodeOptions,
    maxHeaderSize: MAX_HEADER_BYTES,
    headersTimeout: limits.openingMs,
    requestTimeout: limits.requestMs,
    connectionsCheckingInterval: Math.ceil(limits.openingMs / CHECKS_PER_OPENING),
  };
  const app = Fastify<Server>({
    [tls ? 'https' : 'http']: nodeOptions,
    requestTimeout: limits.requestMs,
    keepAliveTimeout: limits.idleMs,
    routerOptions,
    schemaController: {
      compilersFactory: { buildValidator: withoutSchemas, buildSerializer: withoutSchemas },
    },
  });
  app.server.prependListener('clientError', ({ code }: NodeJS.ErrnoException) => {
    if (code === 'ERR_HTTP_REQUEST_TIMEOUT') turnAway('slow');
  });
  // Bodies are read under the budget, and never by Fastify.
  app.removeAllContentTypeParsers();

  let isClosing = false;
  app.decorateRequest('end', undefined);
  app.addHook('onRequest', (request, reply, done) => {
    request.end = connections.begin(request.raw.socket);
    // Its connection is gone, though requests that had been read from it still come.
    if (request.end === undefined) reply.hijack();
    done();
  });
  app.addHook('onSend', (request, reply, _payload, done) => {
    request.end?.();
    request.end = undefined;
    // A connection that is busy when closing begins would otherwise be kept alive after its answer.
    if (isClosing) reply.header('connection', 'close');
    done();
  });
  return {
    app,
    async listen() {
      await app.ready();
      return listen(app.server, options, () => {
        isClosing = true;
        return app.close();
      });
    },
  };
}
