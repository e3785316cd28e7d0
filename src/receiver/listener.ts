import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { type TLSSocket, type TlsOptions, Server as TlsServer } from 'node:tls';
import { promisify } from 'node:util';
import type { ListenerConfig } from '../config/listeners.ts';
import type { Tls } from '../config/tls.ts';
import type { Address } from '../support/address.ts';
import type { Guard } from './auth.ts';
import type { BodyBudget } from './body-budget.ts';
import type { Connections } from './connections.ts';
import type { Intake } from './intake.ts';
import type { ListenerLimits, TurnAway } from './limits.ts';

export interface Listener {
  /** With the port that was chosen, if 0 was asked for. */
  address: Address;
  /** Uses these for new connections. Returns whether it closed the others, as it does if an authority is gone. */
  renew(tls: Tls): boolean;
  /** Takes no more requests, and finishes those that it has. */
  close(): Promise<void>;
}

export interface ListenerOptions extends ListenerConfig {
  limits: ListenerLimits;
  connections: Connections;
  budget: BodyBudget;
  turnAway: TurnAway;
}

export interface ReceiverOptions extends ListenerOptions {
  guard: Guard;
  intake: Pick<Intake, 'admit' | 'count'>;
}

export const tlsOptionsOf = ({ tls, limits }: ListenerOptions): TlsOptions | undefined =>
  tls && { ...tls, requestCert: tls.ca !== undefined, handshakeTimeout: limits.openingMs };

/** @param finish asks the protocol's own server to wind down */
export async function listen(
  server: Server,
  options: ListenerOptions,
  finish: () => Promise<unknown>,
): Promise<Listener> {
  const { endpoint, connections, turnAway } = options;
  server.prependListener('connection', (socket: Socket) => connections.accept(socket));
  server.on('secureConnection', (socket: TLSSocket) => socket.disableRenegotiation());
  server.prependListener('tlsClientError', ({ code }: NodeJS.ErrnoException, socket: TLSSocket) => {
    if (code === 'ERR_TLS_HANDSHAKE_TIMEOUT') turnAway('slow');
    socket.destroy();
  });
  const servers = await bind(server, endpoint);
  let authorities = options.tls?.ca ?? [];
  return {
    address: { host: endpoint.host, port: (server.address() as AddressInfo).port },
    renew(tls) {
      if (server instanceof TlsServer) server.setSecureContext(tls);
      const isAnyGone = authorities.some((authority) => !tls.ca?.includes(authority));
      authorities = tls.ca ?? [];
      if (isAnyGone) connections.dropAll();
      return isAnyGone;
    },
    async close() {
      const closed = servers.map((each) => promisify(each.close).call(each));
      connections.wrapUp();
      await Promise.all([...closed, finish()]);
    },
  };
}

/** A name such as localhost may have several addresses. All lead to the one server, and the first must work. */
async function bind(server: Server, { host, port }: Address): Promise<Server[]> {
  const [first, ...others] = new Set((await lookup(host, { all: true })).map(({ address }) => address));
  await once(server.listen(port, first), 'listening');
  const servers = [server];
  for (const address of others) {
    const relay = createServer({ noDelay: true }, (socket) => server.emit('connection', socket));
    await once(relay.listen((server.address() as AddressInfo).port, address), 'listening').then(
      () => servers.push(relay),
      () => {},
    );
  }
  // A failed accept, as when descriptors run out, would otherwise end the process.
  for (const each of servers) each.on('error', () => {});
  return servers;
}
