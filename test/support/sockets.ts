// Clients that say exactly what a test wants, and as slowly as it wants.
import { once } from 'node:events';
import { request as plainRequest } from 'node:http';
import { connect as connectHttp2 } from 'node:http2';
import { request as secureRequest } from 'node:https';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { certificatesIn } from './certificates.ts';
import { newDirectory } from './processes.ts';
import { grpcPathOf } from './sidecar.ts';

export const newCertificates = (hosts) => certificatesIn(newDirectory(), hosts);

export const onEveryListener = (options) => {
  const listener = { endpoint: '127.0.0.1:0', ...options };
  return { receivers: { otlp: { protocols: { grpc: listener, http: listener } } }, admin: listener };
};

const onLoopback = (address) => address.replace('0.0.0.0', '127.0.0.1');

/** Begins a request on a connection of its own. `answer` has status 0 if none comes. */
export function beginHttp(address, path, { tls, ...options } = {}) {
  const url = `${tls ? 'https' : 'http'}://${onLoopback(address)}${path}`;
  const request = (tls ? secureRequest : plainRequest)(url, { agent: false, ...tls, ...options });
  onTestFinished(() => void request.destroy());
  const answer = new Promise((settle) => {
    request.on('error', () => settle({ status: 0 }));
    request.on('response', async (response) =>
      settle({ status: response.statusCode, headers: response.headers, body: await text(response) }),
    );
  });
  return { request, answer };
}

export async function statusOf(address, path, { body, ...options } = {}) {
  const { request, answer } = beginHttp(address, path, { method: body ? 'POST' : 'GET', ...options });
  request.end(body);
  return (await answer).status;
}

export function sessionTo(address, tls) {
  const session = connectHttp2(`${tls ? 'https' : 'http'}://${onLoopback(address)}`, tls);
  onTestFinished(() => session.destroy());
  return session.on('error', () => {});
}

/** `answer` has no status if none comes. */
export function beginGrpc(session, headers = {}) {
  const request = session.request({
    ':method': 'POST',
    ':path': grpcPathOf('traces'),
    'content-type': 'application/grpc',
    ...headers,
  });
  const answer = new Promise((settle) => {
    const take = (got) =>
      'grpc-status' in got && settle({ status: Number(got['grpc-status']), headers: got });
    request.on('response', take).on('trailers', take).resume();
    request.on('error', () => {}).on('close', () => settle({}));
  });
  return { request, answer };
}

export function framed(message, { isCompressed = false, length = message.length } = {}) {
  const prefix = Buffer.of(Number(isCompressed), 0, 0, 0, 0);
  prefix.writeUInt32BE(length, 1);
  return Buffer.concat([prefix, message]);
}

export async function grpcStatusOf(session, bytes = framed(Buffer.alloc(0)), headers = {}) {
  const { request, answer } = beginGrpc(session, headers);
  request.end(bytes);
  return (await answer).status;
}

/** It never hangs up by itself. `ended` resolves when the other side does. */
export async function socketTo(address, says = '') {
  const { hostname, port } = new URL(`http://${address}`);
  const socket = connect({ host: hostname, port, allowHalfOpen: true }).resume();
  onTestFinished(() => void socket.destroy());
  const ended = new Promise((settle) => socket.on('end', settle).on('error', settle));
  await once(socket, 'connect');
  socket.write(says);
  return Object.assign(socket, { ended });
}
