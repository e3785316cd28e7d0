import type { Detection } from '../detections/detection.ts';

export interface Resolver {
  /** Resolves to whether it succeeded, which ends the chain. It never rejects. */
  attempt(detection: Detection): Promise<boolean>;
  /** A detection that it was tried for is over. */
  resolved?(detection: Detection): void;
  /** Finishes what it has under way, and lets go of its connections. */
  close?(): Promise<void>;
}
