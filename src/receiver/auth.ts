import { createHash, timingSafeEqual } from 'node:crypto';
import type { Config } from '../config/schema.ts';
import type { Refusal } from '../otlp/outcome.ts';

export const UNAUTHENTICATED: Refusal = {
  kind: 'unauthenticated',
  message: 'send the token as "Authorization: Bearer <token>"',
};

/** Says whether an Authorization header lets its sender in. */
export type Guard = (authorization: unknown) => boolean;

// Hashes are compared, since they are all of one length.
const hashOf = (token: string): Buffer => createHash('sha256').update(token).digest();

export function createGuard(auth: Config['auth']): Guard {
  if (typeof auth !== 'object') return () => true;
  const expected = hashOf(auth.token);
  return (authorization) => {
    const token = typeof authorization === 'string' ? /^bearer +(.+)$/i.exec(authorization)?.[1] : undefined;
    return token !== undefined && timingSafeEqual(hashOf(token), expected);
  };
}
