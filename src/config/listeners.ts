import type * as z from 'zod';
import { type Address, addressOf, isLoopback } from '../support/address.ts';
import { type Auth, tokensOf } from './auth.ts';
import type { Config } from './schema.ts';
import type { Tls } from './tls.ts';

export interface ListenerConfig {
  endpoint: Address;
  tls?: Tls | undefined;
}

/** Beyond loopback, that takes a token, client certificates, or a word that none is wanted. */
export const mayServe = ({ endpoint, tls }: ListenerConfig, auth: Auth): boolean =>
  isLoopback(endpoint.host) || auth === 'none' || tokensOf(auth).token !== undefined || tls?.ca !== undefined;

function hears({ host, port }: Address, other: Address): boolean {
  if (port === 0 || other.port !== port) return false;
  const hearsLoopback = host === 'localhost' || host === '0.0.0.0' || host === '::';
  return (
    other.host === host ||
    (hearsLoopback && isLoopback(other.host)) ||
    (other.host === 'localhost' && isLoopback(host))
  );
}

/** The mistakes in which each address is right by itself. */
export function checkListeners(
  { receivers, admin, auth, exporters }: Config,
  context: z.RefinementCtx,
): void {
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: key.split('.'), message });
  const backend = exporters?.otlp && addressOf(exporters.otlp.endpoint);
  const taken = new Map([['admin.endpoint', admin.endpoint]]);
  for (const [protocol, receiver] of Object.entries(receivers.otlp.protocols)) {
    const { endpoint } = receiver;
    const key = `receivers.otlp.protocols.${protocol}.endpoint`;
    if (!mayServe(receiver, auth))
      refuse(key, 'beyond loopback, set auth.token, tls.client_ca_file or "auth: none"');
    if (backend && hears(endpoint, backend))
      refuse('exporters.otlp.endpoint', 'this is our own receiver, so spans would go round for ever');
    for (const [otherKey, other] of taken) {
      if (hears(endpoint, other) || hears(other, endpoint)) refuse(otherKey, `${key} has this address too`);
    }
    taken.set(key, endpoint);
  }
}
