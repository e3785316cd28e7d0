import type { Finding, Legacy, Report } from './finding.ts';
import type { Inquiry } from './standing.ts';

/** Durations are in milliseconds. */
export interface DetectorSettings {
  grace: number;
  minRepeats: number;
  window: number;
  minLaps: number;
  /** After this much silence, a loop is over and unfinished work is a stall. */
  silence: number;
}

/** Each thing that one workflow can have too many of. */
export const OVERFLOWS = [
  'agents',
  'waits',
  'handoffs',
  'loops',
  'late_events',
  'unattributed_steps',
] as const;
export type Overflow = (typeof OVERFLOWS)[number];

/** All that a detector knows of the world outside its workflow. */
export interface Context {
  readonly settings: DetectorSettings;
  /** Until this time, or -Infinity, we were down for longer than senders retry. */
  readonly outageAt: number;
  /** When something that arrived at this time will have stood long enough to be believed. */
  dueAt(arrivedAt: number): number;
  /** The same for an open wait, whose release may have been held up or lost while we were down. */
  standsAt(openSince: number): number;
  /** By its own clock, the latest time at which a process is known to have been alive. */
  lastHeardFrom(process: number): number;
  /** The detection from before a restart that this finding is. Each is given out once. */
  inherit(workflowId: string, finding: Finding): Legacy | undefined;
  report(report: Report): void;
  inquire(inquiry: Inquiry): void;
  overflow(what: Overflow): void;
}

/** With more than this to go through, a review waits for the next tick and so serves many requests. */
export const LARGE_WORKFLOW = 512;
