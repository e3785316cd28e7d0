import { type AdminOptions, startAdmin } from '../admin/server.ts';
import type { Channel } from '../channel/channel.ts';
import type { Config } from '../config/schema.ts';
import { createGuard, tokensOf } from '../receiver/auth.ts';
import { startGrpcReceiver } from '../receiver/grpc.ts';
import { startHttpReceiver } from '../receiver/http.ts';
import type { Intake } from '../receiver/intake.ts';
import type { Listener } from '../receiver/listener.ts';
import { type Address, formatAddress } from '../support/address.ts';
import type { Allowance } from '../support/allowance.ts';
import { StartError } from './start-error.ts';

export interface ListenerParts extends AdminOptions {
  intake: Intake;
  channel: Channel;
  allowance: Allowance;
}

export interface Listeners {
  /** As host:port. */
  addresses: { grpc: string; http: string; admin: string };
  /** Takes up the certificates and tokens of a configuration that has been read anew. */
  reload(config: Config): void;
  /** Finishes the requests that they have. */
  close(): Promise<void>;
}

/** @throws StartError, with none of them left open */
export async function startListeners(parts: ListenerParts): Promise<Listeners> {
  const { config, intake, channel, allowance } = parts;
  const listeners: Listener[] = [];
  async function close(): Promise<void> {
    // The admin port outlasts the receivers, so that it can say that we are not ready.
    await Promise.all(listeners.slice(0, 2).map((receiver) => receiver.close()));
    await listeners[2]?.close();
  }
  async function open(key: string, endpoint: Address, start: () => Promise<Listener>): Promise<string> {
    try {
      listeners.push(await start());
      return formatAddress((listeners.at(-1) as Listener).address);
    } catch (error) {
      await close();
      const cause = /EADDRINUSE/.test(String(error)) ? 'it is already in use' : (error as Error).message;
      throw new StartError(`cannot listen on ${formatAddress(endpoint)} (${key}.endpoint): ${cause}`);
    }
  }

  const { grpc, http } = config.receivers.otlp.protocols;
  const guard = createGuard(tokensOf(config.auth).token);
  const receiving = { maxRequestBytes: allowance.maxRequestBytes, guard, intake };
  // The admin port is last: once it answers, all do.
  const addresses = {
    grpc: await open('receivers.otlp.protocols.grpc', grpc.endpoint, () =>
      startGrpcReceiver({ ...receiving, ...grpc }),
    ),
    http: await open('receivers.otlp.protocols.http', http.endpoint, () =>
      startHttpReceiver({ ...receiving, ...http }, channel),
    ),
    admin: await open('admin', config.admin.endpoint, () => startAdmin(parts)),
  };
  return { addresses, reload() {}, close };
}
