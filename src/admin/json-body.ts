import type { IncomingMessage } from 'node:http';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Refusal } from '../otlp/outcome.ts';
import type { Reading } from '../receiver/body.ts';
import type { BodyBudget, Claim } from '../receiver/body-budget.ts';
import { readHttpBody } from '../receiver/http-body.ts';
import { joined } from '../support/chunks.ts';
import { ApiError } from './errors.ts';
import { weigh } from './json-weight.ts';

/** Reads JSON under the budget, which a request keeps until it is answered. No other type is taken. */
export function addJsonBodies(app: FastifyInstance, budget: BodyBudget, onNoRoom: () => void): void {
  const claims = new WeakMap<FastifyRequest, Claim>();
  const parse = app.getDefaultJsonParser('error', 'error');
  app.addContentTypeParser('application/json', (request, _stream, done) => {
    const claim = budget.open();
    claims.set(request, claim);
    readText(request.raw, { budget, claim })
      .then((text) => {
        if (typeof text === 'string') return parse(request, text, done);
        if (text.kind === 'unavailable') onNoRoom();
        done(new ApiError(text));
      })
      .catch(done);
  });
  app.addHook('onSend', (request, _reply, _payload, done) => {
    const claim = claims.get(request);
    if (claim) budget.release(claim);
    request.body = undefined;
    done();
  });
}

async function readText(request: IncomingMessage, reading: Reading): Promise<string | Refusal> {
  const body = await readHttpBody(request, reading);
  if (body.kind !== 'body') return body;
  const { budget, claim } = reading;
  const parsedBytes = weigh(body.decompressed);
  if (typeof parsedBytes !== 'number') return parsedBytes;
  return budget.grow(claim, parsedBytes) ? joined(body.decompressed).toString() : (claim.refusal as Refusal);
}
