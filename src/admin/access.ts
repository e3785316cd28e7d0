import type { IncomingHttpHeaders } from 'node:http';
import type { Config } from '../config/schema.ts';
import type { Refusal } from '../otlp/outcome.ts';
import { createGuard, tokensOf, UNAUTHENTICATED } from '../receiver/auth.ts';
import { addressOf, isLoopback } from '../support/address.ts';

export type Privilege = 'send' | 'read' | 'act';
type Check = (headers: IncomingHttpHeaders) => Refusal | undefined;

const forbidden = (message: string): Refusal => ({ kind: 'forbidden', message });
const CLOSED = forbidden('beyond loopback, the API needs auth.token or "auth: none"');
const NO_ADMIN_TOKEN = forbidden('actions need auth.admin_token, since applications hold auth.token');
const NOT_AN_OPERATOR: Refusal = {
  kind: 'unauthenticated',
  message: 'send auth.admin_token as "Authorization: Bearer <token>"',
};
const FOREIGN_HOST = forbidden('with no auth.admin_token, actions must be addressed to localhost');

/** A web page can point a name of its own at loopback, and then post to us as its own origin. */
function isAddressedToLoopback({ host }: IncomingHttpHeaders): boolean {
  const url = URL.parse(`http://${host}`);
  return url !== null && isLoopback(addressOf(url).host);
}

function needing(token: string, refusal = UNAUTHENTICATED): Check {
  const guard = createGuard(token);
  return ({ authorization }) => (guard(authorization) ? undefined : refusal);
}

/** For each use of the admin port, why a request is refused, if it is. */
export function accessOf({ auth, admin }: Config): Record<Privilege, Check> {
  const { token, admin_token } = tokensOf(auth);
  const withoutToken: Check = () => (auth === 'none' || isLoopback(admin.endpoint.host) ? undefined : CLOSED);
  const asSender = token === undefined ? withoutToken : needing(token);
  if (admin_token !== undefined) {
    const asOperator = needing(admin_token, NOT_AN_OPERATOR);
    return { send: (headers) => asOperator(headers) && asSender(headers), read: asOperator, act: asOperator };
  }
  const act: Check = (headers) => {
    if (token !== undefined) return NO_ADMIN_TOKEN;
    return (
      withoutToken(headers) ?? (auth === 'none' || isAddressedToLoopback(headers) ? undefined : FOREIGN_HOST)
    );
  };
  return { send: asSender, read: asSender, act };
}
