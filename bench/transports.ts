import { gzipSync } from 'node:zlib';
import { Client, compressionAlgorithms, credentials } from '@grpc/grpc-js';
import { Pool } from 'undici';
import { asIs, EXPORT_PATH } from './protocol.ts';
import type { Encoding } from './requests.ts';
import type { Addresses } from './servers.ts';

export interface Sender {
  /** Rejects unless the request was accepted. */
  send(body: Buffer): Promise<void>;
  close(): unknown;
}

export interface Transport {
  encoding: Encoding;
  connect(addresses: Addresses): Sender;
}

function overHttp(encoding: Encoding, compression?: 'gzip'): Transport {
  const headers = {
    'content-type': encoding === 'protobuf' ? 'application/x-protobuf' : 'application/json',
    ...(compression && { 'content-encoding': compression }),
  };
  const path = encoding === 'rest' ? '/v1/events/batch' : '/v1/traces';
  return {
    encoding,
    connect({ http, admin }) {
      const pool = new Pool(`http://${encoding === 'rest' ? admin : http}`);
      return {
        async send(plain) {
          const body = compression ? gzipSync(plain, { level: 1 }) : plain;
          const response = await pool.request({ path, method: 'POST', headers, body });
          const text = await response.body.text();
          if (response.statusCode >= 300) throw new Error(`answered ${response.statusCode}: ${text}`);
        },
        close: () => pool.close(),
      };
    },
  };
}

const overGrpc = (compression: 'identity' | 'gzip'): Transport => ({
  encoding: 'protobuf',
  connect({ grpc }) {
    const client = new Client(grpc, credentials.createInsecure(), {
      'grpc.default_compression_algorithm': compressionAlgorithms[compression],
    });
    return {
      send: (body) =>
        new Promise((resolve, reject) => {
          client.makeUnaryRequest(EXPORT_PATH, asIs, asIs, body, (error) =>
            error ? reject(error) : resolve(),
          );
        }),
      close: () => client.close(),
    };
  },
});

export const TRANSPORTS = {
  protobuf: overHttp('protobuf'),
  grpc: overGrpc('identity'),
  'protobuf+gzip': overHttp('protobuf', 'gzip'),
  'grpc+gzip': overGrpc('gzip'),
  json: overHttp('json'),
  'json+gzip': overHttp('json', 'gzip'),
  rest: overHttp('rest'),
};
