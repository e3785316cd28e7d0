import type { AddressInfo } from 'node:net';
import type { FastifyInstance, FastifyServerOptions } from 'fastify';
import type { Address } from '../support/address.ts';
import type { Guard } from './auth.ts';
import type { Intake } from './intake.ts';

export interface Listener {
  /** With the port that was chosen, if 0 was asked for. */
  address: Address;
  /** Takes no more requests, and finishes those that it has. */
  close(): Promise<void>;
}

export interface ReceiverOptions {
  endpoint: Address;
  maxRequestBytes: number;
  guard: Guard;
  intake: Intake;
}

/** Fastify's default is to wait for a slow sender for ever. */
export const SERVER_OPTIONS = { requestTimeout: 60_000 } satisfies FastifyServerOptions;

export async function listen(app: FastifyInstance, endpoint: Address): Promise<Listener> {
  let isClosing = false;
  // A connection that is busy when closing begins would otherwise be kept alive after its answer.
  app.addHook('onSend', (_request, reply, _payload, done) => {
    if (isClosing) reply.header('connection', 'close');
    done();
  });
  await app.listen(endpoint);
  return {
    address: { host: endpoint.host, port: (app.server.address() as AddressInfo).port },
    close() {
      isClosing = true;
      return app.close();
    },
  };
}
