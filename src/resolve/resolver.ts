import type { Detection, ResolverAttempt } from '../detections/detection.ts';

export interface Occasion {
  /** As it last was while confirmed. */
  detection: Detection;
  /** Aborts when the detection resolves. */
  signal: AbortSignal;
  by: ResolverAttempt['by'];
  isDryRun: boolean;
}

export interface Result extends Pick<ResolverAttempt, 'outcome' | 'detail'> {
  agents?: string[];
  /** What the chain does next. By default it ends at a success, and goes on otherwise. */
  next?: 'end' | Pause;
}

/** The chain rests, and goes on only if the loop reaches this many laps. */
export interface Pause {
  laps: number;
  from: 'this' | 'following';
  /** Laps are believed late, so they may all be from before an action that has since worked. */
  isStillOn(): Promise<boolean>;
}

export interface Resolver {
  /** It never rejects. */
  attempt(occasion: Occasion): Promise<Result>;
  /** A detection that it was tried for is over. */
  resolved?(detection: Detection): void;
  /** Finishes what it has under way, and lets go of its connections. */
  close?(): Promise<void>;
}

export interface Link {
  type: ResolverAttempt['resolver'];
  isDryRun: boolean;
  resolver: Resolver;
}
