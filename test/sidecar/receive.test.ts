import { Readable } from 'node:stream';
import { deflateSync, gzipSync } from 'node:zlib';
import { compressionAlgorithms, status } from '@grpc/grpc-js';
import { describe, expect, test } from 'vitest';
import {
  DEADLOCK,
  decode,
  encode,
  eventSpan,
  jsonRequest,
  protobufRequest,
  rounds,
  script,
  span,
} from '../support/otlp.ts';
import { bytesOf, JSON_TYPE, launch, PROTOBUF } from '../support/sidecar.ts';

const GARBAGE = Buffer.from('this is not OTLP');
const requestOf = (bytes) => protobufRequest([span({ name: 'x'.repeat(bytes) })]);

describe('answers', () => {
  test("success is empty, in the request's own type", async () => {
    const { post, send } = await launch();
    const json = await post('/v1/traces', '{}', { 'content-type': 'Application/JSON; charset=utf-8' });
    expect([json.status, json.headers.get('content-type'), await json.text()]).toEqual([
      200,
      'application/json',
      '{}',
    ]);
    const binary = await send([]);
    expect([binary.status, binary.headers.get('content-type'), await binary.text()]).toEqual([
      200,
      PROTOBUF['content-type'],
      '',
    ]);
  });

  test.each([
    ['gzip', gzipSync],
    ['deflate', deflateSync],
  ])('%s is read', async (encoding, compress) => {
    const { post, detections } = await launch();
    await post('/v1/traces', compress(protobufRequest(script(DEADLOCK))), {
      ...PROTOBUF,
      'content-encoding': encoding,
    });
    expect(await detections()).toMatchObject([{ status: 'suspected' }]);
  });

  test.each([
    [
      'metrics',
      'MetricsRequest',
      { resourceMetrics: [{ scopeMetrics: [{ metrics: [{ name: 'tokens' }] }] }] },
    ],
    ['logs', 'LogsRequest', { resourceLogs: [{ scopeLogs: [{ logRecords: [{ severityText: 'INFO' }] }] }] }],
  ])('%s are accepted on every transport', async (signal, message, request) => {
    const { post, grpc, metric } = await launch();
    await post(`/v1/${signal}`, encode(message, request));
    await post(`/v1/${signal}`, JSON.stringify(request), JSON_TYPE);
    await grpc(signal, encode(message, request));
    expect(await metric(`tangle_requests_total{signal="${signal}",outcome="accepted"}`)).toBe(3);
    expect((await post(`/v1/${signal}`, GARBAGE)).status).toBe(400);
  });

  test('workflows are spread over threads, and each is whole on one', async () => {
    const sidecar = await launch({ detectors: { workers: 3 } });
    for (const line of DEADLOCK)
      await sidecar.send(rounds(60, (at) => script([line], { workflow: `w${at}` })));
    await sidecar.wait();
    expect(await sidecar.get('/v1/stats')).toMatchObject({
      spans_received: 120,
      active_workflows: 60,
      active_detections: 60,
    });
  });
});

describe('bad input', () => {
  test.each([
    [400, 'invalid protobuf', GARBAGE, PROTOBUF],
    [400, 'invalid OTLP/JSON', '{"resourceSpans":', JSON_TYPE],
    [400, 'not valid gzip', GARBAGE, { ...PROTOBUF, 'content-encoding': 'gzip' }],
    [415, 'Content-Encoding must be', GARBAGE, { ...PROTOBUF, 'content-encoding': 'zstd' }],
    [415, 'Content-Type must be', GARBAGE, { 'content-type': 'text/plain' }],
    [415, 'Content-Type must be', GARBAGE, {}],
  ])('HTTP answers %i, "%s"', async (code, message, body, headers) => {
    const response = await (await launch()).post('/v1/traces', body, headers);
    const isJson = response.headers.get('content-type') === 'application/json';
    const failure = isJson ? await response.json() : decode('Failure', await bytesOf(response));
    expect([response.status, failure.message]).toEqual([code, expect.stringContaining(message)]);
  });

  test('a wrong method or path is named', async () => {
    const { addresses, post } = await launch();
    expect((await fetch(`http://${addresses.http}/v1/traces`)).status).toBe(405);
    expect(await (await post('/', '{}', JSON_TYPE)).json()).toMatchObject({
      message: expect.stringContaining('/v1/traces'),
    });
  });

  test('gRPC answers INVALID_ARGUMENT', async () => {
    expect(await (await launch()).grpc('traces', GARBAGE)).toMatchObject({ code: status.INVALID_ARGUMENT });
  });

  test('a request that is undecodable at its end changes nothing', async () => {
    const { post, get } = await launch();
    expect(
      (await post('/v1/traces', Buffer.concat([protobufRequest(script(DEADLOCK)), GARBAGE]))).status,
    ).toBe(400);
    expect(await get('/v1/stats')).toMatchObject({ spans_received: 0, events_processed: 0 });
  });

  test('the size limit is exact, and holds after decompression and with no Content-Length', async () => {
    const [fits, over] = [requestOf(5000), requestOf(5001)];
    const { post, grpc, addresses } = await launch({ limits: { request: `${fits.length}B` } });
    const gzipped = { ...PROTOBUF, 'content-encoding': 'gzip' };
    const options = { 'grpc.default_compression_algorithm': compressionAlgorithms.gzip };
    const answersTo = async (body) => [
      (await post('/v1/traces', body)).status,
      (await post('/v1/traces', gzipSync(body), gzipped)).status,
      (
        await fetch(`http://${addresses.http}/v1/traces`, {
          method: 'POST',
          headers: PROTOBUF,
          body: Readable.from([body]),
          duplex: 'half',
        })
      ).status,
      (await grpc('traces', body)).code,
      (await grpc('traces', body, { options })).code,
    ];
    expect(await answersTo(over)).toEqual([
      413,
      413,
      413,
      status.RESOURCE_EXHAUSTED,
      status.RESOURCE_EXHAUSTED,
    ]);
    expect(await answersTo(fits)).toEqual([200, 200, 200, undefined, undefined]);
  });

  test.each([
    [{ type: 'ponder', agent: 'a' }, 'tangle.event.type must be one of'],
    [{ type: 'wait_for', agent: 'a' }, 'wait_for needs tangle.target.agent'],
    [{ type: 'register' }, 'register needs tangle.agent.id'],
    [{ type: 'register', agent: 'a'.repeat(257) }, 'tangle.agent.id is longer than 256'],
    [{ type: 'register', agent: 'a', workflow: 'w'.repeat(257) }, 'tangle.workflow.id is longer than 256'],
    [{ type: 'register', agent: 'a', trace: '0'.repeat(32) }, 'a span needs a trace id'],
  ])('a malformed event is reported, and the rest of its batch counts: %#', async (event, reason) => {
    const { post, grpc, detections } = await launch();
    const spans = [eventSpan({ workflow: 'w', ...event }), ...script(DEADLOCK)];
    const errorMessage = expect.stringContaining(reason);
    const response = await post('/v1/traces', JSON.stringify(jsonRequest(spans)), JSON_TYPE);
    expect(await response.json()).toEqual({ partialSuccess: { rejectedSpans: '1', errorMessage } });
    expect(decode('ExportResponse', await grpc('traces', protobufRequest(spans)))).toEqual({
      partialSuccess: { rejected: '1', errorMessage },
    });
    expect(await detections()).toHaveLength(1);
  });
});

test('with a token, every listener needs it, but for health and metrics', async () => {
  const { post, grpc, admin } = await launch({ auth: { token: 'open sesame' } });
  const answersTo = async (headers) => [
    (await post('/v1/traces', '{}', { ...JSON_TYPE, ...headers })).status,
    (await grpc('traces', Buffer.alloc(0), { headers })).code,
    ...(await Promise.all(
      ['/v1/stats', '/healthz', '/readyz', '/metrics'].map(
        async (path) => (await admin(path, { headers })).status,
      ),
    )),
  ];
  const refused = [401, status.UNAUTHENTICATED, 401, 200, 200, 200];
  expect(await answersTo({})).toEqual(refused);
  expect(await answersTo({ authorization: 'Bearer open barley' })).toEqual(refused);
  expect(await answersTo({ authorization: 'Bearer open sesame' })).toEqual([
    200,
    undefined,
    200,
    200,
    200,
    200,
  ]);
});
