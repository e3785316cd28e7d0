import { createHash, timingSafeEqual } from 'node:crypto';
import type { Refusal } from '../otlp/outcome.ts';

export const UNAUTHENTICATED: Refusal = {
  kind: 'unauthenticated',
  message: 'send the token as "Authorization: Bearer <token>"',
};

/** Says whether an Authorization header lets its sender in. */
export type Guard = (authorization: unknown) => boolean;

// Hashes are compared, since they are all of one length.
const hashOf = (token: string): Buffer => createHash('sha256').update(token).digest();

/** With no token, it lets everyone in. */
export function createGuard(wanted: string | undefined): Guard {
  if (wanted === undefined) return () => true;
  const expected = hashOf(wanted);
  return (authorization) => {
    const token = typeof authorization === 'string' ? /^bearer +(.+)$/i.exec(authorization)?.[1] : undefined;
    return token !== undefined && timingSafeEqual(hashOf(token), expected);
  };
}
