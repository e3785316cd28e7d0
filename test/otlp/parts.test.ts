import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { partsOf } from '../../src/otlp/parts.ts';
import { SEEDED, traceRequest } from '../support/arbitraries.ts';
import { DEADLOCK, decode, encode, protobufRequest, rounds, script, span } from '../support/otlp.ts';
import { launch } from '../support/sidecar.ts';

const cutEvery = (bytes, size) =>
  rounds(Math.ceil(bytes.length / size), (at) => [bytes.subarray(at * size, (at + 1) * size)]);
/** A first part has its resource twice, which means the same. */
const lastOfEach = (attributes = []) => new Map(attributes.map(({ key, value }) => [key, value]));
const spansWithResources = (bytes) =>
  decode('TraceRequest', bytes).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ spans }) => spans.map((each) => [lastOfEach(resource?.attributes), each])),
  );

test('the parts of a request hold its spans in order, each with its resource', async () => {
  let cut = 0;
  const property = fc.property(
    traceRequest,
    fc.integer({ min: 1, max: 200 }),
    fc.integer({ min: 50, max: 3000 }),
    (request, chunkBytes, partBytes) => {
      const bytes = encode('TraceRequest', request);
      const parts = partsOf(cutEvery(bytes, chunkBytes), partBytes);
      cut += +(parts.length > request.resourceSpans.length);
      expect(parts.flatMap((part) => spansWithResources(Buffer.concat(part)))).toEqual(
        spansWithResources(bytes),
      );
    },
  );
  await fc.assert(property, SEEDED);
  expect(cut).toBeGreaterThan(10);
});

test('a large request counts whole, or not at all if its last part is damaged', async () => {
  const sidecar = await launch();
  const [first, last] = script(DEADLOCK);
  const body = protobufRequest([first, ...rounds(10, () => span({ name: 'x'.repeat(2 ** 20) })), last], {
    'service.name': 'shop',
  });
  const damaged = Buffer.from(body);
  damaged[body.lastIndexOf(Buffer.from(last.traceId, 'hex')) - 2] = 0x0f;
  expect((await sidecar.post('/v1/traces', damaged)).status).toBe(400);
  expect((await sidecar.get('/v1/stats')).events_processed).toBe(0);
  expect((await sidecar.post('/v1/traces', body)).status).toBe(200);
  expect(await sidecar.detections()).toMatchObject([{ service: 'shop' }]);
  expect(await sidecar.metric('tangle_spans_received_total')).toBe(12);
});
