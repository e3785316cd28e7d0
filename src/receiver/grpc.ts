import type { Http2Session } from 'node:http2';
import { createServer, type Socket } from 'node:net';
import { createServer as createTlsServer } from 'node:tls';
import { promisify } from 'node:util';
import { type handleClientStreamingCall, Server, ServerCredentials } from '@grpc/grpc-js';
import { asIs, trailersOf } from '../otlp/grpc.ts';
import { type Acceptance, encodeAcceptance, explanationOf, REFUSALS } from '../otlp/outcome.ts';
import { exportPath, SIGNALS, type Signal } from '../otlp/schema.ts';
import { UNAUTHENTICATED } from './auth.ts';
import { CUT_OFF } from './body.ts';
import { type GrpcRefusal, readGrpcBody } from './grpc-body.ts';
import { type RawCall, takeOver } from './grpc-stream.ts';
import { type Listener, listen, type ReceiverOptions, tlsOptionsOf } from './listener.ts';

/** https://www.rfc-editor.org/rfc/rfc9113#section-3.4 */
const PREFACE_BYTES = 24;
const WINDOW_BYTES = 2 ** 21;

const widened = new WeakSet<Http2Session>();

/**
 * HTTP/2 begins with a window of 64 KiB, at which a large request costs a round trip and a write for every 32 KiB.
 * A wide one holds no memory, since bodies are read as they come, under the budget.
 */
function widen(session: Http2Session): void {
  if (widened.has(session)) return;
  widened.add(session);
  session.settings({ initialWindowSize: WINDOW_BYTES, maxFrameSize: WINDOW_BYTES });
  session.setLocalWindowSize(WINDOW_BYTES);
}

/** https://opentelemetry.io/docs/specs/otlp/#otlpgrpc */
export function startGrpcReceiver(options: ReceiverOptions): Promise<Listener> {
  const { limits, turnAway } = options;
  const server = new Server({
    'grpc.max_concurrent_streams': limits.requestsPerConnection,
    'grpc.max_connection_idle_ms': limits.idleMs,
    'grpc.enable_channelz': 0,
  });
  // A unary call is the same on the wire, but its handler would start only after the whole message.
  for (const signal of SIGNALS)
    server.register(exportPath(signal), handlerOf(signal, options), asIs, asIs, 'clientStream');

  // The sockets are ours, so that limits and certificates work as they do on the other ports.
  const injector = server.createConnectionInjector(ServerCredentials.createInsecure());
  function serve(socket: Socket): void {
    const timer = setTimeout(() => {
      if (socket.bytesRead >= PREFACE_BYTES) return;
      socket.destroy();
      turnAway('slow');
    }, limits.openingMs);
    socket.on('error', () => {}).once('close', () => clearTimeout(timer));
    injector.injectConnection(socket);
  }
  const tls = tlsOptionsOf(options);
  const port = tls ? createTlsServer({ ...tls, ALPNProtocols: ['h2'] }, serve) : createServer(serve);
  return listen(port, options, () => promisify(server.tryShutdown).call(server));
}

function handlerOf(signal: Signal, options: ReceiverOptions): handleClientStreamingCall<Buffer, Buffer> {
  const { guard, intake } = options;
  return async (request, answer) => {
    const call = takeOver(request);
    const { stream } = call;
    const outcome: Acceptance | GrpcRefusal = guard(request.metadata.get('authorization')[0])
      ? await receive(signal, call, options)
      : intake.count(signal, UNAUTHENTICATED);
    if (outcome.kind === 'accepted') return answer(null, encodeAcceptance(outcome, signal, 'protobuf'));
    answer({
      code: outcome.code ?? REFUSALS[outcome.kind].grpc,
      details: explanationOf(outcome),
      metadata: trailersOf(outcome),
    });
    // Tells a sender that is still at it to stop. Sent at once, that would overtake the answer.
    if (!stream.readableEnded) setImmediate(() => stream.close());
  };
}

async function receive(
  signal: Signal,
  call: RawCall,
  { budget, connections, intake, limits }: ReceiverOptions,
): Promise<Acceptance | GrpcRefusal> {
  const { session } = call.stream;
  const end = session?.socket && connections.begin(session.socket);
  if (session === undefined || end === undefined) return intake.count(signal, CUT_OFF);
  widen(session);
  const claim = budget.open();
  const timer = setTimeout(() => budget.cut(claim, 'slow'), limits.requestMs);
  try {
    const body = await readGrpcBody(call, { budget, claim });
    clearTimeout(timer);
    return Array.isArray(body) ? await intake.admit({ signal, body }) : intake.count(signal, body);
  } finally {
    budget.release(claim);
    end();
  }
}
