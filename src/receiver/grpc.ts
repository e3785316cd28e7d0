import { promisify } from 'node:util';
import { type handleUnaryCall, Server, ServerCredentials } from '@grpc/grpc-js';
import { asIs, trailersOf } from '../otlp/grpc.ts';
import { encodeAcceptance, explanationOf, REFUSALS } from '../otlp/outcome.ts';
import { exportPath, SIGNALS } from '../otlp/schema.ts';
import { formatAddress } from '../support/address.ts';
import { UNAUTHENTICATED } from './auth.ts';
import type { Listener, ReceiverOptions } from './listener.ts';

/** HTTP/2's default of 64 KiB makes a batch wait for several acknowledgements. */
const FLOW_CONTROL_WINDOW = 4 * 2 ** 20;

/** https://opentelemetry.io/docs/specs/otlp/#otlpgrpc */
export async function startGrpcReceiver({
  endpoint,
  maxRequestBytes,
  guard,
  intake,
}: ReceiverOptions): Promise<Listener> {
  const server = new Server({
    // It holds after decompression too.
    'grpc.max_receive_message_length': maxRequestBytes,
    'grpc-node.flow_control_window': FLOW_CONTROL_WINDOW,
    'grpc.enable_channelz': 0,
  });
  for (const signal of SIGNALS) {
    const handler: handleUnaryCall<Buffer[], Buffer> = async ({ request, metadata }, answer) => {
      // Taken out of the call, which often outlives its answer until the next major collection.
      const body = request.splice(0);
      const outcome = guard(metadata.get('authorization')[0])
        ? await intake.admit({ signal, body })
        : intake.count(signal, UNAUTHENTICATED);
      if (outcome.kind === 'accepted') answer(null, encodeAcceptance(outcome, signal, 'protobuf'));
      else
        answer({
          code: REFUSALS[outcome.kind].grpc,
          details: explanationOf(outcome),
          metadata: trailersOf(outcome),
        });
    };
    server.register(exportPath(signal), handler, asIs, (bytes) => [bytes], 'unary');
  }
  const port = await promisify(server.bindAsync).call(
    server,
    formatAddress(endpoint),
    ServerCredentials.createInsecure(),
  );
  return { address: { host: endpoint.host, port }, close: () => promisify(server.tryShutdown).call(server) };
}
