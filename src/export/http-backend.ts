import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { ExporterConfig } from '../config/schema.ts';
import {
  CONTENT_TYPES,
  decodeAcceptance,
  decodeRefusalMessage,
  type Outcome,
  refusalKindOf,
} from '../otlp/outcome.ts';
import type { Signal } from '../otlp/schema.ts';
import { joined } from '../support/chunks.ts';
import { BACKEND_TIMEOUT_MS, type Backend } from './backend.ts';
import { codeOf, HttpClient, type HttpReply } from './http-client.ts';

const CONNECTIONS = 64;
/** https://opentelemetry.io/docs/specs/otlp/#retryable-response-codes */
const RETRYABLE = new Set([429, 502, 503, 504]);
const compress = promisify(gzip);

export function createHttpBackend({ endpoint, headers, compression, tls }: ExporterConfig): Backend {
  const client = new HttpClient(endpoint, CONNECTIONS, BACKEND_TIMEOUT_MS, tls);
  const base = endpoint.pathname.replace(/(?:\/v1\/traces)?\/*$/, '');
  return {
    async send({ signal, protobuf, original }) {
      const body = joined(original?.chunks ?? protobuf);
      const compresses = compression === 'gzip' && original?.contentEncoding === undefined;
      const contentEncoding = compresses ? 'gzip' : original?.contentEncoding;
      const described = {
        ...headers,
        'content-type': CONTENT_TYPES[original?.encoding ?? 'protobuf'],
        ...(contentEncoding && { 'content-encoding': contentEncoding }),
      };
      try {
        const path = `${base}/v1/${signal}${endpoint.search}`;
        return outcomeOf(
          await client.post(path, described, compresses ? await compress(body) : body),
          signal,
        );
      } catch (error) {
        return { kind: 'unavailable', message: `the backend cannot be reached (${codeOf(error)})` };
      }
    },
    close: () => client.close(),
  };
}

function outcomeOf({ status, contentType, retryAfterSeconds, body }: HttpReply, signal: Signal): Outcome {
  const encoding = contentType.includes('json') ? 'json' : 'protobuf';
  if (status >= 200 && status < 300) return decodeAcceptance(body, signal, encoding);
  const message = `the backend answered ${status}`;
  const detail = decodeRefusalMessage(body, encoding);
  return {
    kind: RETRYABLE.has(status) ? 'unavailable' : refusalKindOf('http', status),
    message,
    detail,
    retryAfterSeconds,
  };
}
