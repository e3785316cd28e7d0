import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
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
import { addActionStreams, type StreamOptions, shouldUpgradeCallback } from './action-streams.ts';
import { UNAUTHENTICATED } from './auth.ts';
import { foreignNameOf, isFromBrowser, isFromOtherOrigin, OTHER_ORIGIN } from './browser.ts';
import { readHttpBody } from './http-body.ts';
import { createHttpServer } from './http-server.ts';
import type { Listener, ReceiverOptions } from './listener.ts';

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

const encodingOf = ({ headers }: FastifyRequest): Encoding | undefined =>
  ENCODINGS.get(headers['content-type']?.split(';', 1)[0]?.trim().toLowerCase());

/** https://opentelemetry.io/docs/specs/otlp/#otlphttp */
export async function startHttpReceiver(options: StreamOptions): Promise<Listener> {
  const { app, listen } = createHttpServer(
    options,
    { shouldUpgradeCallback },
    { ignoreDuplicateSlashes: true },
  );
  // Handlers read their own bodies, as bytes.
  app.addContentTypeParser('*', (_request, _body, done) => done(null));
  app.setNotFoundHandler((request, reply) => {
    // An exporter whose endpoint lacks the path, unlike a probe or a person who looks in.
    if (request.method === 'POST') options.intake.count('traces', WRONG_PATH);
    return refuse(request, reply, WRONG_PATH);
  });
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
  await addActionStreams(app, options, refuse);
  return listen();
}

const isFromForeignPage = ({ raw }: FastifyRequest): boolean =>
  isFromBrowser(raw) && (isFromOtherOrigin(raw) || foreignNameOf(raw) !== undefined);

async function receive(signal: Signal, request: FastifyRequest, options: ReceiverOptions): Promise<Outcome> {
  const { guard, intake, budget } = options;
  const encoding = encodingOf(request);
  if (!guard(request.headers.authorization)) return intake.count(signal, UNAUTHENTICATED);
  if (isFromForeignPage(request)) return intake.count(signal, OTHER_ORIGIN);
  if (request.method !== 'POST') return intake.count(signal, WRONG_METHOD);
  if (encoding === undefined) return intake.count(signal, WRONG_TYPE);
  const claim = budget.open();
  try {
    const body = await readHttpBody(request.raw, { budget, claim });
    if (body.kind !== 'body') return intake.count(signal, body);
    const original = { chunks: body.sent, encoding, contentEncoding: body.contentEncoding };
    return await intake.admit({ signal, body: body.decompressed, original });
  } finally {
    budget.release(claim);
  }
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
