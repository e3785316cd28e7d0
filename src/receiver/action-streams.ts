import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import websocket, { type WebSocket } from '@fastify/websocket';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Channel } from '../channel/channel.ts';
import type { Refusal } from '../otlp/outcome.ts';
import { UNAUTHENTICATED } from './auth.ts';
import type { ReceiverOptions } from './listener.ts';

const PATH = '/v1/actions';
const CLIENT_ID = /^[\w-]{1,64}$/;
const MAX_ACKNOWLEDGEMENT_BYTES = 64 * 2 ** 10;
/** Of messages that have begun and not ended, on all streams together. */
const MAX_UNFINISHED_BYTES = 4 * 2 ** 20;
const MAX_FRAME_HEADER_BYTES = 14;
/** Each piece of a message is an object until the message ends. */
const MAX_PIECES = 256;

type Route = { Querystring: { client: string } };

export interface StreamOptions extends ReceiverOptions {
  channel: Channel;
}

// Some exporters offer an upgrade to HTTP/2 with an ordinary POST, which must be served as it is.
export const shouldUpgradeCallback = ({ method, url }: IncomingMessage): boolean =>
  method === 'GET' && url?.startsWith(PATH) === true;

/** The WebSockets on which clients get their actions. */
export async function addActionStreams(
  app: FastifyInstance,
  options: StreamOptions,
  refuse: (request: FastifyRequest, reply: FastifyReply, refusal: Refusal) => FastifyReply,
): Promise<void> {
  const limitUnfinished = unfinishedLimiter(() => options.turnAway('memory'));
  await app.register(websocket, {
    options: {
      maxPayload: MAX_ACKNOWLEDGEMENT_BYTES,
      maxFragments: MAX_PIECES,
      maxBufferedChunks: MAX_PIECES,
      autoPong: false,
    },
  });
  app.get<Route>(
    PATH,
    {
      websocket: true,
      // The response goes unused, and would keep the request for as long as the socket.
      async preHandler({ ws, socket }, reply) {
        if (ws) reply.raw.detachSocket(socket);
      },
      async onRequest(request, reply) {
        const refusal = refusalOf(request, options);
        if (refusal) await refuse(request, reply, refusal);
      },
    },
    (stream, { query, socket }) => {
      forgetHandshake(stream);
      options.connections.handOver(socket);
      limitUnfinished(stream, socket);
      answerPings(stream);
      options.channel.attach(query.client, stream);
    },
  );
}

function refusalOf(
  { headers, query }: FastifyRequest<Route>,
  { guard, channel, limits, turnAway }: StreamOptions,
): Refusal | undefined {
  if (!guard(headers.authorization)) return UNAUTHENTICATED;
  // A browser lets any page open a WebSocket to any address, and always says which page it is.
  if (headers.origin !== undefined) return { kind: 'forbidden', message: 'web pages may not take actions' };
  if (typeof query.client !== 'string' || !CLIENT_ID.test(query.client))
    return { kind: 'invalid', message: 'client must be 1 to 64 letters, digits, _ or -' };
  if (channel.isClosed) return { kind: 'unavailable', message: 'the sidecar is stopping' };
  if (channel.streamCount < limits.actionStreams) return undefined;
  turnAway('connections');
  return { kind: 'unavailable', message: 'too many clients are connected' };
}

/** The plugin's error listener would keep the request, headers and all, for as long as the stream. */
function forgetHandshake(stream: WebSocket): void {
  stream.removeAllListeners('error').on('error', () => stream.terminate());
}

/** An acknowledgement comes whole, so a stream that adds to the excess is not one of our clients. */
function unfinishedLimiter(onExcess: () => void): (stream: WebSocket, socket: Socket) => void {
  let total = 0;
  return (stream, socket) => {
    let own = 0;
    function change(bytes: number): void {
      const step = Math.max(bytes, -own);
      own += step;
      total += step;
    }
    const noteEnded = ({ length }: Buffer): void => change(-length - MAX_FRAME_HEADER_BYTES);
    // These two run before and after the library has taken what it can from the chunk.
    socket.prependListener('data', ({ length }: Buffer) => change(length));
    socket.on('data', () => {
      if (own === 0 || total <= MAX_UNFINISHED_BYTES) return;
      change(-own);
      stream.terminate();
      onExcess();
    });
    stream.on('message', noteEnded).on('ping', noteEnded).on('pong', noteEnded);
    stream.on('close', () => change(-own));
  };
}

/** One at a time, so that pongs cannot pile up for a peer that pings and never reads. */
function answerPings(stream: WebSocket): void {
  let isAnswering = false;
  stream.on('ping', (data: Buffer) => {
    if (isAnswering) return;
    isAnswering = true;
    stream.pong(data, false, () => {
      isAnswering = false;
    });
  });
}
