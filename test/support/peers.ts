// What the sidecar sends to: an OTLP backend on either transport, and a webhook.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { onTestFinished } from 'vitest';
import { spansOf } from './otlp.ts';
import { asIs, grpcPathOf } from './sidecar.ts';

function recorder() {
  const arrivals = new EventEmitter();
  const requests = [];
  return {
    requests,
    record(request) {
      requests.push(request);
      arrivals.emit('request');
    },
    async received(count) {
      while (requests.length < count) await once(arrivals, 'request');
      return requests;
    },
    spans: () => requests.flatMap(({ body }) => spansOf(body)),
  };
}

/** `answer` is given each request's number, from 1, and may return `{ status, headers, body }`. */
export async function httpPeer(answer = () => ({})) {
  const peer = recorder();
  const server = createServer(async (request, response) => {
    peer.record({ path: request.url, headers: request.headers, body: await buffer(request) });
    const { status = 200, headers, body } = await answer(peer.requests.length);
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { ...peer, stop, url: `http://127.0.0.1:${server.address().port}` };
}

/** `answer` may return a gRPC error. */
export async function grpcPeer(answer = () => null) {
  const peer = recorder();
  const server = new Server();
  for (const signal of ['traces', 'metrics', 'logs']) {
    const handler = async ({ request, metadata }, reply) => {
      peer.record({ path: `/v1/${signal}`, headers: metadata.getMap(), body: request });
      reply(await answer(peer.requests.length), Buffer.alloc(0));
    };
    server.register(grpcPathOf(signal), handler, asIs, asIs, 'unary');
  }
  const port = await promisify(server.bindAsync).call(
    server,
    '127.0.0.1:0',
    ServerCredentials.createInsecure(),
  );
  onTestFinished(() => server.forceShutdown());
  return { ...peer, url: `http://127.0.0.1:${port}` };
}

export async function freeAddress() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return `127.0.0.1:${port}`;
}

export const PEERS = { 'http/protobuf': httpPeer, grpc: grpcPeer };
export const SECRET = `whsec_${Buffer.from('a key of twenty-four bytes').toString('base64')}`;
