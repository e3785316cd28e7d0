/** The part of the memory limit that is for requests, from their first byte to their answer. */
export interface Allowance {
  /** The largest request: `limits.request`, or less if `limits.memory` could never hold that. */
  maxRequestBytes: number;
  /** How many bytes of bodies may be held at once. One request at a time may go beyond it, if `makeRoom` agrees. */
  sharedBytes: number;
  /** Whether a body of this size fits in memory now. If not, room is made for its retry. It costs microseconds. */
  makeRoom(bytes: number): boolean;
}
