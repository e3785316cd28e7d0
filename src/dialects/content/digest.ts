import xxhash from 'xxhash-addon';
import { NO_DIGEST } from '../../detect/event.ts';
import { joinHashes } from '../../support/hash.ts';

export function digestOf(content: string | undefined): number {
  if (content === undefined) return NO_DIGEST;
  // Only ever a Buffer: given a string, the addon crashes the process.
  const hash = xxhash.XXHash3.hash(Buffer.from(content));
  return joinHashes(hash.readInt32BE(0), hash.readInt32BE(4));
}
