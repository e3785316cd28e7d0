// The yardstick: the same servers, decoding every span with protobufjs or JSON.parse and then doing nothing.
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { type handleUnaryCall, Server, ServerCredentials } from '@grpc/grpc-js';
import Fastify from 'fastify';
import { asIs, EXPORT_PATH, TraceRequest } from './protocol.ts';

const LIMIT = 64 * 2 ** 20;
const EMPTY = Buffer.alloc(0);

const app = Fastify({ bodyLimit: LIMIT });
app.removeAllContentTypeParsers();
app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
app.post<{ Body: Buffer }>('/v1/traces', async ({ headers, body: sent }) => {
  const body = headers['content-encoding'] === 'gzip' ? await promisify(gunzip)(sent) : sent;
  if (headers['content-type'] === 'application/json') JSON.parse(body.toString());
  else TraceRequest.decode(body);
  return EMPTY;
});
await app.listen({ host: '127.0.0.1', port: 0 });

const server = new Server({
  'grpc.max_receive_message_length': LIMIT,
  'grpc-node.flow_control_window': 4 * 2 ** 20,
  'grpc.enable_channelz': 0,
});
const handler: handleUnaryCall<unknown, Buffer> = (_call, answer) => answer(null, EMPTY);
server.register(EXPORT_PATH, handler, asIs, (bytes) => TraceRequest.decode(bytes), 'unary');
const grpcPort = await promisify(server.bindAsync).call(
  server,
  '127.0.0.1:0',
  ServerCredentials.createInsecure(),
);

const httpPort = (app.server.address() as AddressInfo).port;
console.log(JSON.stringify({ http: `127.0.0.1:${httpPort}`, grpc: `127.0.0.1:${grpcPort}` }));
