/** A smaller body and its copies fit in what is always kept free. */
export const LARGE_BODY_BYTES = 8 * 2 ** 20;

/** The part of the memory limit that is for requests, from their first byte to their answer. */
export interface Allowance {
  /** The largest request: `limits.request`, or less if `limits.memory` could never hold that. */
  maxRequestBytes: number;
  /** How many bytes of bodies may be held at once. One request at a time may go beyond it, if `makeRoom` agrees. */
  sharedBytes: number;
  /** Whether this many more bytes fit in memory now. If not, room is made for a retry. */
  makeRoom(bytes: number): boolean;
}
