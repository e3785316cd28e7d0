import type { FastifyInstance, FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { Rejections } from '../detections/rejections.ts';
import { digestOf } from '../dialects/content/digest.ts';
import type { Metrics } from '../export/metrics.ts';
import { refusalKindOf } from '../otlp/outcome.ts';
import type { Pool } from '../pool/pool.ts';
import { refusalFor } from '../receiver/intake.ts';
import type { AddressedEvent } from '../shard/protocol.ts';
import type { Clock } from '../support/clock.ts';
import { ApiError, parseOrRefuse } from './errors.ts';
import { RestEventReader } from './rest-event.ts';

const MAX_IDEMPOTENCY_KEYS = 50_000;
export const MAX_BATCH = 100_000;
const MAX_PROBLEMS = 8;
const batch = z.object({ events: z.array(z.unknown()).max(MAX_BATCH) });

export interface EventRouteOptions {
  pool: Pool;
  metrics: Metrics;
  rejections: Rejections;
  clock: Clock;
}

function noteRefusals(app: FastifyInstance, rejections: Rejections): void {
  app.addHook('onError', async (_request, _reply, { statusCode = 500 }) => {
    const kind = refusalKindOf('http', statusCode);
    if (kind === 'invalid' || kind === 'unsupported') rejections.note('rest_event', 1);
    else rejections.noteRefusal(kind);
  });
}

export function addEventRoutes(
  app: FastifyInstance,
  { pool, metrics, rejections, clock }: EventRouteOptions,
): void {
  noteRefusals(app, rejections);
  const reader = new RestEventReader(clock);
  const answers = new LRUCache<number, Promise<object>>({ max: MAX_IDEMPOTENCY_KEYS });

  async function submit(events: AddressedEvent[]): Promise<{ accepted: true; detection: boolean }> {
    const submission = await pool.submitEvents(events);
    if (submission.kind === 'refused') throw new ApiError(refusalFor(submission.obstacle));
    return { accepted: true, detection: submission.raisedSuspicion };
  }

  /** The same key with the same body is answered as before, even while the first is still under way. */
  function route(path: string, handle: (body: unknown) => Promise<object>): void {
    app.post(path, async ({ body, headers }: FastifyRequest, reply) => {
      const key = headers['idempotency-key'];
      const id = key ? digestOf(JSON.stringify([path, key, body])) : undefined;
      const earlier = id === undefined ? undefined : answers.get(id);
      const answer = earlier ?? handle(body);
      if (id !== undefined) {
        answers.set(id, answer);
        answer.catch(() => answers.delete(id));
      }
      const result = { ...(await answer), idempotent_replay: earlier !== undefined };
      return reply.code(202).send(result);
    });
  }

  route('/v1/events', async (body) => {
    const event = reader.read(body, 0);
    if (typeof event !== 'function') return submit([event]);
    metrics.eventsRejected.inc();
    throw new ApiError({ kind: 'invalid', message: event() });
  });

  route('/v1/events/batch', async (body) => {
    const results = parseOrRefuse(batch, body).events.map((input, at) => reader.read(input, at));
    const events = results.filter((result) => typeof result !== 'function');
    const problems = results.flatMap((result, at) =>
      typeof result === 'function' ? [() => `events[${at}]: ${result()}`] : [],
    );
    metrics.eventsRejected.inc(problems.length);
    if (problems.length > 0) rejections.note('rest_event', problems.length);
    const partial = {
      rejected_events: problems.length,
      error_message: problems
        .slice(0, MAX_PROBLEMS)
        .map((describe) => describe())
        .join('; '),
    };
    return {
      ...(await submit(events)),
      events_count: events.length,
      ...(problems.length > 0 && { partial_success: partial }),
    };
  });
}
