import xxhash from 'xxhash-addon';
import { NO_DIGEST } from '../../detect/event.ts';
import { hashText, joinHashes, SECOND_SEED } from '../../support/hash.ts';

/** Below this, the call into the addon costs more than the hashing. */
const MIN_NATIVE_LENGTH = 256;

export function digestOf(content: string | undefined): number {
  if (content === undefined) return NO_DIGEST;
  if (content.length < MIN_NATIVE_LENGTH)
    return joinHashes(hashText(content), hashText(content, SECOND_SEED));
  // Only ever a Buffer: given a string, the addon crashes the process.
  const hash = xxhash.XXHash3.hash(Buffer.from(content));
  return joinHashes(hash.readInt32BE(0), hash.readInt32BE(4));
}
