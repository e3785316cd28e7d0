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
  /** Stored, and given to `resume`. */
  note?: string | undefined;
  /** What the chain does next. By default it ends at a success, and goes on otherwise. */
  next?: 'end' | Pause;
}

/** The chain rests, and goes on only if the loop reaches this many laps. */
export interface Pause {
  laps: number;
  from: 'this' | 'following';
}

export interface Resolver {
  /** It never rejects. */
  attempt(occasion: Occasion): Promise<Result>;
  /** It was tried for this detection before a restart or a reload. */
  resume?(detection: Detection, note: string | undefined): void;
  /** A detection that it was tried for is over. Any promise settles once what it has to send is in the outbox. */
  resolved?(detection: Detection): void | Promise<void>;
  /** Finishes what it has under way, and lets go of its connections. */
  close?(): Promise<void>;
}

export interface Link {
  /** Stands for its entry in the configuration, from one start to the next. */
  key: string;
  type: ResolverAttempt['resolver'];
  isDryRun: boolean;
  resolver: Resolver;
}
