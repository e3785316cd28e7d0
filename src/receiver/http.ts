import type { IncomingMessage } from 'node:http';
import websocket from '@fastify/websocket';
import Fastify, { type FastifyError, type FastifyReply, type FastifyRequest } from 'fastify';
import type { Channel } from '../channel/channel.ts';
import {
  CONTENT_TYPES,
  DEFAULT_RETRY_AFTER_SECONDS,
  type Encoding,
  encodeAcceptance,
  encodeRefusal,
  type Outcome,
  REFUSALS,
  type Refusal,
  refusalKindOf,
} from '../otlp/outcome.ts';
import { SIGNALS, type Signal } from '../otlp/schema.ts';
import { type Guard, UNAUTHENTICATED } from './auth.ts';
import { readBody } from './http-body.ts';
import { type Listener, listen, type ReceiverOptions, SERVER_OPTIONS } from './listener.ts';

const ENCODINGS = new Map<string | undefined, Encoding>([
  [CONTENT_TYPES.protobuf, 'protobuf'],
  [CONTENT_TYPES.json, 'json'],
]);
const WRONG_METHOD: Refusal = { kind: 'wrong_method', message: 'use POST' };
const WRONG_TYPE: Refusal = {
  kind: 'unsupported',
  message: `Content-Type must be ${[...ENCODINGS.keys()].join(' or ')}`,
};
const WRONG_PATH: Refusal = {
  kind: 'not_found',
  message: `this is the OTLP/HTTP port: POST to ${SIGNALS.map((signal) => `/v1/${signal}`).join(', ')}`,
};

const ACTIONS_PATH = '/v1/actions';
const CLIENT_ID = /^[\w-]{1,64}$/;
const MAX_ACKNOWLEDGEMENT_BYTES = 64 * 1024;

type StreamRoute = { Querystring: { client: string } };

// Some exporters offer an upgrade to HTTP/2 with an ordinary POST, which must be served as it is.
const shouldUpgradeCallback = ({ method, url }: IncomingMessage): boolean =>
  method === 'GET' && url?.startsWith(ACTIONS_PATH) === true;

const encodingOf = ({ headers }: FastifyRequest): Encoding | undefined =>
  ENCODINGS.get(headers['content-type']?.split(';', 1)[0]?.trim().toLowerCase());

/** https://opentelemetry.io/docs/specs/otlp/#otlphttp */
export async function startHttpReceiver(options: ReceiverOptions, channel: Channel): Promise<Listener> {
  const app = Fastify({
    ...SERVER_OPTIONS,
    http: { shouldUpgradeCallback },
    routerOptions: { ignoreDuplicateSlashes: true },
  });
  // Handlers read their own bodies, as bytes.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _body, done) => done(null));
  app.setNotFoundHandler((request, reply) => refuse(request, reply, WRONG_PATH));
  app.setErrorHandler(({ statusCode, message }: FastifyError, request, reply) =>
    refuse(request, reply, { kind: refusalKindOf('http', statusCode ?? 500), message }),
  );
  for (const signal of SIGNALS) {
    app.all(`/v1/${signal}`, async (request, reply) => {
      const outcome = await receive(signal, request, options);
      if (outcome.kind !== 'accepted') return refuse(request, reply, outcome);
      const encoding = encodingOf(request) as Encoding;
      return reply
        .header('content-type', CONTENT_TYPES[encoding])
        .send(encodeAcceptance(outcome, signal, encoding));
    });
  }
  await app.register(websocket, { options: { maxPayload: MAX_ACKNOWLEDGEMENT_BYTES } });
  app.get<StreamRoute>(
    ACTIONS_PATH,
    {
      websocket: true,
      async onRequest(request, reply) {
        const refusal = refusalOfStream(request, options.guard, channel);
        if (refusal) await refuse(request, reply, refusal);
      },
    },
    (stream, { query }) => channel.attach(query.client, stream),
  );
  return listen(app, options.endpoint);
}

function refusalOfStream(
  { headers, query }: FastifyRequest<StreamRoute>,
  guard: Guard,
  channel: Channel,
): Refusal | undefined {
  if (!guard(headers.authorization)) return UNAUTHENTICATED;
  // A browser lets any page open a WebSocket to any address, and always says which page it is.
  if (headers.origin !== undefined) return { kind: 'forbidden', message: 'web pages may not take actions' };
  if (typeof query.client !== 'string' || !CLIENT_ID.test(query.client))
    return { kind: 'invalid', message: 'client must be 1 to 64 letters, digits, _ or -' };
  return channel.isFull ? { kind: 'unavailable', message: 'too many clients are connected' } : undefined;
}

async function receive(signal: Signal, request: FastifyRequest, options: ReceiverOptions): Promise<Outcome> {
  const { guard, intake, maxRequestBytes } = options;
  const encoding = encodingOf(request);
  if (!guard(request.headers.authorization)) return intake.count(signal, UNAUTHENTICATED);
  if (request.method !== 'POST') return intake.count(signal, WRONG_METHOD);
  if (encoding === undefined) return intake.count(signal, WRONG_TYPE);
  const body = await readBody(request.raw, maxRequestBytes);
  if (body.kind !== 'body') return intake.count(signal, body);
  const original = { chunks: body.sent, encoding, contentEncoding: body.contentEncoding };
  return intake.admit({ signal, body: body.decompressed, original });
}

function refuse(request: FastifyRequest, reply: FastifyReply, refusal: Refusal): FastifyReply {
  const encoding = encodingOf(request) ?? 'json';
  if (refusal.kind === 'unavailable')
    reply.header('retry-after', refusal.retryAfterSeconds ?? DEFAULT_RETRY_AFTER_SECONDS);
  else if (refusal.kind === 'wrong_method') reply.header('allow', 'POST');
  return reply
    .code(REFUSALS[refusal.kind].http)
    .header('content-type', CONTENT_TYPES[encoding])
    .send(encodeRefusal(refusal, encoding));
}
