import type { IncomingMessage } from 'node:http';
import { TLSSocket } from 'node:tls';
import { tokensOf } from '../config/auth.ts';
import { mayServe } from '../config/listeners.ts';
import type { Config } from '../config/schema.ts';
import type { Refusal } from '../otlp/outcome.ts';
import { createGuard, UNAUTHENTICATED } from '../receiver/auth.ts';
import { foreignNameOf, isFromBrowser, isPublicName } from '../receiver/browser.ts';
import { isLoopback } from '../support/address.ts';

export type Privilege = 'scrape' | 'view' | 'send' | 'read' | 'act';
type Check = (request: IncomingMessage) => Refusal | undefined;
export type Access = Record<Privilege, Check>;

const forbidden = (message: string): Refusal => ({ kind: 'forbidden', message });
const CLOSED = forbidden('beyond loopback, the API needs auth.token, tls.client_ca_file or "auth: none"');
const NO_ADMIN_TOKEN = forbidden('actions need auth.admin_token, which no application holds');
const FOREIGN_NAME = forbidden('address this port as localhost, or add its name to admin.allowed_hosts');
const NOT_AN_OPERATOR: Refusal = {
  kind: 'unauthenticated',
  message: 'send auth.admin_token as "Authorization: Bearer <token>"',
};
const NO_CERTIFICATE: Refusal = {
  kind: 'unauthenticated',
  message: 'the API needs a client certificate from an authority in admin.tls.client_ca_file',
};

function needing(token: string, refusal = UNAUTHENTICATED): Check {
  const guard = createGuard(token);
  return ({ headers }) => (guard(headers.authorization) ? undefined : refusal);
}

// OpenSSL finds no fault with a resumed TLS 1.3 session that had no certificate, and not every Node looks further.
const isCertified = ({ socket }: IncomingMessage): boolean =>
  socket instanceof TLSSocket && socket.authorized && socket.getPeerX509Certificate() !== undefined;

/** For each use of the admin port, why a request is refused, if it is. */
export function accessOf({ auth, admin }: Pick<Config, 'auth' | 'admin'>): Access {
  const { token, admin_token } = tokensOf(auth);
  const wantsCertificate = admin.tls?.ca !== undefined;

  const ownNames = [
    ...admin.allowed_hosts,
    ...(admin.external_url ? [new URL(admin.external_url).hostname] : []),
  ];

  // Prometheus comes under any name, so only what looks like a browser is held to ours.
  const scrape: Check = (request) =>
    isFromBrowser(request) && foreignNameOf(request, ownNames) !== undefined ? FOREIGN_NAME : undefined;
  const withoutToken: Check = (request) => {
    if (!mayServe(admin, auth)) return CLOSED;
    // No program needs a public name to reach loopback, so there we do not go by looks.
    const name = isLoopback(admin.endpoint.host) ? foreignNameOf(request, ownNames) : undefined;
    return name !== undefined && isPublicName(name) ? FOREIGN_NAME : scrape(request);
  };
  const asSender = token === undefined ? withoutToken : needing(token);
  const asOperator = admin_token === undefined ? undefined : needing(admin_token, NOT_AN_OPERATOR);
  const hasCredentials = token !== undefined || wantsCertificate;

  const api =
    (check: Check): Check =>
    (request) =>
      wantsCertificate && !isCertified(request) ? NO_CERTIFICATE : check(request);
  return {
    scrape,
    // The page's files hold no data, and it must load before it can ask for a token.
    view: () => (mayServe(admin, auth) || asOperator ? undefined : CLOSED),
    send: api(asOperator ? (request) => asOperator(request) && asSender(request) : asSender),
    read: api(asOperator ?? asSender),
    act: api(asOperator ?? (hasCredentials ? () => NO_ADMIN_TOKEN : withoutToken)),
  };
}
