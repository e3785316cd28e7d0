import { gzipSync } from 'node:zlib';
import { Client, credentials } from '@grpc/grpc-js';
import { Pool } from 'undici';
import { asIs, EXPORT_PATH } from './protocol.ts';
import type { Addresses } from './servers.ts';

export interface Sender {
  /** Rejects unless the request was accepted. */
  send(body: Buffer): Promise<void>;
  close(): unknown;
}

export interface Transport {
  encoding: 'protobuf' | 'json';
  connect(addresses: Addresses): Sender;
}

function overHttp(encoding: Transport['encoding'], compresses: boolean): Transport {
  const headers = {
    'content-type': encoding === 'json' ? 'application/json' : 'application/x-protobuf',
    ...(compresses && { 'content-encoding': 'gzip' }),
  };
  return {
    encoding,
    connect({ http }) {
      const pool = new Pool(`http://${http}`);
      return {
        async send(plain) {
          const body = compresses ? gzipSync(plain, { level: 1 }) : plain;
          const response = await pool.request({ path: '/v1/traces', method: 'POST', headers, body });
          const text = await response.body.text();
          if (response.statusCode !== 200) throw new Error(`answered ${response.statusCode}: ${text}`);
        },
        close: () => pool.close(),
      };
    },
  };
}

const overGrpc: Transport = {
  encoding: 'protobuf',
  connect({ grpc }) {
    const client = new Client(grpc, credentials.createInsecure());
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
};

export const TRANSPORTS = {
  grpc: overGrpc,
  'http/protobuf': overHttp('protobuf', false),
  'http/gzip': overHttp('protobuf', true),
  'http/json': overHttp('json', false),
};
