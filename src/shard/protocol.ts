import type { DetectorSettings } from '../detect/context.ts';
import type { Event } from '../detect/event.ts';
import type { Report } from '../detect/finding.ts';
import type { ClientWait, Inquiry, Standing } from '../detect/standing.ts';
import type { GraphView } from '../detect/workflow.ts';
import type { Legibility } from '../dialects/dialect.ts';

export interface ShardSettings extends DetectorSettings {
  scanInterval: number;
  idle: number;
  /** For each tool that blocks on another agent, the argument that names it. */
  waitTools: ReadonlyMap<string, string>;
  /** This shard's part of the memory limit, in bytes. */
  memory: number;
}

export interface ShardSetup {
  index: number;
  settings: ShardSettings;
  counters: SharedArrayBuffer;
  processes: SharedArrayBuffer;
}

/** A request's bytes and its scan, in memory that every shard can read. */
export interface SpanBatch {
  kind: 'spans';
  bytes: Uint8Array;
  rows: Int32Array;
  /** The ids that the rows' `Workflow` column points into. */
  workflows: string[];
  /** The end times of this shard's traces whose root came before any span of interest, or that have moved to another workflow. */
  earlyEnds: { workflow: string; time: number }[];
}

export interface AddressedEvent {
  workflow: string;
  event: Event;
}

export type Command =
  | SpanBatch
  | { kind: 'events'; events: AddressedEvent[] }
  /** Spans of these workflows were shed. With no list, any may have lost some. */
  | { kind: 'gap'; workflows: string[] | undefined }
  | { kind: 'tick' }
  | { kind: 'graph'; workflow: string }
  /** Their clients say that these waits were all open at one moment. */
  | { kind: 'vouch'; workflow: string; waits: ClientWait[] }
  | { kind: 'standing'; workflow: string; detectionId: string; agents: string[] }
  | { kind: 'census' };

export interface Message {
  command: Command;
  now: number;
  /** Until when senders may be working off a backlog. */
  backlogUntil: number;
}

/** What could be read of one service's framework spans. */
export interface Tally extends Record<Legibility, number> {
  spans: number;
  /** Spans that lost attributes at their SDK's limit. */
  trimmed: number;
  /** Model and tool calls that are a whole trace. */
  alone: number;
}

export const createTally = (): Tally => ({ spans: 0, readable: 0, absent: 0, cut: 0, trimmed: 0, alone: 0 });

/** A shard answers every message, in order. */
export interface Reply {
  reports: Report[];
  /** How many events were malformed, by reason. */
  rejections?: Map<string, number>;
  /** By service, with '' for one that has no name. */
  tallies?: Map<string, Tally>;
  inquiries?: Inquiry[];
  graph?: GraphView;
  standing?: Standing;
  census?: { agents: number; waits: number };
}
