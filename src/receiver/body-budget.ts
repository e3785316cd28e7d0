import type { Refusal } from '../otlp/outcome.ts';
import { type Allowance, LARGE_BODY_BYTES } from '../support/allowance.ts';
import type { Clock } from '../support/clock.ts';
import type { TurnAway } from './limits.ts';

/** What an open request costs before its body, so that the budget bounds their number too. */
const REQUEST_BYTES = 16 * 2 ** 10;
/** A body that has been on its way for this long keeps its room only while nobody else needs it. */
const SLOW_MS = 2000;
/** One that is this many times the size of another gives way to it, so that a flood starves no ordinary request. */
const GIVE_WAY_RATIO = 2;

const REFUSALS = {
  memory: { kind: 'unavailable', message: 'there is no room for this request now; try again' },
  slow: { kind: 'unavailable', message: 'the request took too long to arrive; try again' },
} satisfies Record<string, Refusal>;

/** One request's part of the budget, from its first byte to its answer. */
export interface Claim {
  bytes: number;
  /** The size at which it was last allowed beyond the shared bytes. */
  allowedBytes: number;
  readonly since: number;
  /** Set while its body is being read, which is when it can be cut off. */
  onCut: ((refusal: Refusal) => void) | undefined;
  /** Why it was cut off, if it was. */
  refusal: Refusal | undefined;
}

/** The bytes of all bodies on all listeners. They fit in the shared bytes, but for the largest. */
export class BodyBudget {
  readonly maxRequestBytes: number;
  private heldBytes = 0;
  /** Oldest first. */
  private readonly claims = new Set<Claim>();
  private readonly allowance: Allowance;
  private readonly clock: Clock;
  private readonly turnAway: TurnAway;

  constructor(allowance: Allowance, clock: Clock, turnAway: TurnAway) {
    this.maxRequestBytes = allowance.maxRequestBytes;
    this.allowance = allowance;
    this.clock = clock;
    this.turnAway = turnAway;
  }

  /** It may be refused from the start. Release it in either case. */
  open(): Claim {
    const since = this.clock.now();
    const claim: Claim = { bytes: 0, allowedBytes: 0, since, onCut: undefined, refusal: undefined };
    this.claims.add(claim);
    this.grow(claim, REQUEST_BYTES);
    return claim;
  }

  /** False if there is no room. The claim has then been cut off. */
  grow(claim: Claim, bytes: number): boolean {
    if (!this.claims.has(claim)) return false;
    claim.bytes += bytes;
    this.heldBytes += bytes;
    if (bytes > 0 && claim.bytes > LARGE_BODY_BYTES && !this.hasRoomForLarge(claim, bytes)) {
      this.cut(claim, 'memory');
      return false;
    }
    while (bytes > 0 && !this.allFit(bytes)) {
      const slow = this.slowerThan(claim);
      const loser = slow ?? this.muchLargerThan(claim) ?? claim;
      this.cut(loser, slow ? 'slow' : 'memory');
      if (loser === claim) return false;
    }
    return true;
  }

  release(claim: Claim): void {
    if (this.claims.delete(claim)) this.heldBytes -= claim.bytes;
  }

  cut(claim: Claim, reason: keyof typeof REFUSALS): void {
    this.release(claim);
    this.turnAway(reason);
    claim.refusal = REFUSALS[reason];
    claim.onCut?.(claim.refusal);
  }

  /** For shutdown. Bodies that have arrived are left to be answered. */
  cutUnfinished(): void {
    for (const claim of this.claims) if (claim.onCut) this.cut(claim, 'slow');
  }

  /** Beside a larger one, it must leave room for that to finish. Or they would all be cut off half-way, every time. */
  private hasRoomForLarge(claim: Claim, newBytes: number): boolean {
    const isLargest = this.claims.values().every(({ bytes }) => bytes <= claim.bytes);
    return this.allowance.makeRoom(newBytes + (isLargest ? 0 : this.maxRequestBytes));
  }

  private allFit(newBytes: number): boolean {
    const { allowance, heldBytes } = this;
    if (heldBytes <= allowance.sharedBytes) return true;
    const largest = this.claims.values().reduce(larger);
    if (heldBytes - largest.bytes > allowance.sharedBytes) return false;
    if (largest.bytes > largest.allowedBytes && !allowance.makeRoom(newBytes)) return false;
    largest.allowedBytes = largest.bytes;
    return true;
  }

  private slowerThan(claim: Claim): Claim | undefined {
    const oldest = this.claims.values().find(({ onCut }) => onCut !== undefined);
    return oldest && oldest !== claim && this.clock.now() - oldest.since >= SLOW_MS ? oldest : undefined;
  }

  /** The largest of all is spared if another will do: some request must get to its end, and its verdict. */
  private muchLargerThan({ bytes }: Claim): Claim | undefined {
    const [largest, next] = [...this.claims]
      .filter((other) => other.onCut !== undefined && other.bytes > GIVE_WAY_RATIO * bytes)
      .sort((a, b) => b.bytes - a.bytes);
    return next ?? (largest && largest.bytes > largest.allowedBytes ? largest : undefined);
  }
}

const larger = (a: Claim, b: Claim): Claim => (b.bytes > a.bytes ? b : a);
