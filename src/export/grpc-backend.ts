import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import {
  type ChannelCredentials,
  Client,
  type ClientUnaryCall,
  compressionAlgorithms,
  credentials,
  Metadata,
  type ServiceError,
  status,
} from '@grpc/grpc-js';
import type { ExporterConfig } from '../config/schema.ts';
import type { Tls } from '../config/tls.ts';
import { asIs, retryAfterOf } from '../otlp/grpc.ts';
import { decodeAcceptance, type Refusal, refusalKindOf } from '../otlp/outcome.ts';
import { exportPath } from '../otlp/schema.ts';
import { addressOf, formatAddress } from '../support/address.ts';
import { joined } from '../support/chunks.ts';
import { BACKEND_TIMEOUT_MS, type Backend } from './backend.ts';

/** https://opentelemetry.io/docs/specs/otlp/#failures */
const RETRYABLE = new Set([
  status.CANCELLED,
  status.DEADLINE_EXCEEDED,
  status.ABORTED,
  status.OUT_OF_RANGE,
  status.UNAVAILABLE,
  status.DATA_LOSS,
]);
/** By default gRPC waits up to two minutes to reconnect, and fails every call until then. */
const RECONNECT_MS = { 'grpc.initial_reconnect_backoff_ms': 200, 'grpc.max_reconnect_backoff_ms': 2000 };

export function createGrpcBackend({ endpoint, headers, compression, tls }: ExporterConfig): Backend {
  const address = addressOf(endpoint);
  const isSecure = endpoint.protocol === 'https:';
  const security = isSecure ? credentialsOf(address.host, tls) : credentials.createInsecure();
  const client = new Client(`dns:${formatAddress(address)}`, security, {
    ...RECONNECT_MS,
    // gRPC would give the address as the TLS server name, which Node refuses to send.
    ...(isSecure &&
      isIP(address.host) !== 0 && {
        'grpc.ssl_target_name_override': 'unnamed.invalid',
        'grpc.default_authority': formatAddress(address),
      }),
    'grpc.enable_channelz': 0,
    'grpc.service_config_disable_resolution': 1,
    'grpc.default_compression_algorithm': compressionAlgorithms[compression === 'gzip' ? 'gzip' : 'identity'],
  });
  const metadata = new Metadata();
  for (const [name, value] of Object.entries(headers)) metadata.set(name, value);
  const calls = new Set<ClientUnaryCall>();
  return {
    send: ({ signal, protobuf }) =>
      new Promise((settle) => {
        const options = { deadline: Date.now() + BACKEND_TIMEOUT_MS };
        const call = client.makeUnaryRequest(
          exportPath(signal),
          asIs,
          asIs,
          joined(protobuf),
          metadata,
          options,
          (error, reply) => {
            calls.delete(call);
            settle(error ? refusalOf(error) : decodeAcceptance(reply as Buffer, signal, 'protobuf'));
          },
        );
        calls.add(call);
      }),
    async close() {
      // Closing the client would leave them to run until their deadline.
      for (const call of calls) call.cancel();
      client.close();
    },
  };
}

function credentialsOf(host: string, { ca, key, cert }: Tls = {}): ChannelCredentials {
  const bytesOf = (pem: string | undefined): Buffer | null => (pem === undefined ? null : Buffer.from(pem));
  return credentials.createSsl(bytesOf(ca?.join('\n')), bytesOf(key), bytesOf(cert), {
    checkServerIdentity: (_name, certificate) => checkServerIdentity(host, certificate),
  });
}

function refusalOf({ code, details, metadata }: ServiceError): Refusal {
  const retryAfterSeconds = retryAfterOf(metadata);
  const isRetryable =
    RETRYABLE.has(code) || (code === status.RESOURCE_EXHAUSTED && retryAfterSeconds !== undefined);
  return {
    kind: isRetryable ? 'unavailable' : refusalKindOf('grpc', code),
    message: `the call to the backend ended with ${status[code]}`,
    detail: details,
    retryAfterSeconds,
  };
}
