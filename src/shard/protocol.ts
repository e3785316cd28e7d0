import type { DetectorSettings } from '../detect/context.ts';
import type { Event } from '../detect/event.ts';
import type { Legacy, Report } from '../detect/finding.ts';
import type { GraphView } from '../detect/graph-view.ts';
import type { ClientWait, Inquiry, Standing } from '../detect/standing.ts';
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
  shards: number;
  /** Its replies carry what must be stored. */
  isJournaled: boolean;
  settings: ShardSettings;
  counters: SharedArrayBuffer;
  processes: SharedArrayBuffer;
}

/** A request's bytes and its scan, in memory that every shard can read. */
export interface SpanBatch {
  kind: 'spans';
  bytes: Uint8Array;
  rows: Int32Array;
  /** The offsets of the rows to read: a large request comes in slices. */
  first: number;
  end: number;
  /** The ids that the rows' `Workflow` column points into. */
  workflows: string[];
}

/** The end of a trace whose root came before any span of interest, or that has moved to another workflow. */
export interface EarlyEnd {
  workflow: string;
  time: number;
}

export interface AddressedEvent {
  workflow: string;
  event: Event;
}

export interface StoredPage {
  generation: number;
  entries: Uint8Array;
}

export interface RestoredTrace {
  /** Of its id. */
  words: [number, number, number, number];
  workflow: string;
  /** A framework's spans have been seen in it. */
  isFollowed: boolean;
}

export type Command =
  | SpanBatch
  | { kind: 'ends'; earlyEnds: EarlyEnd[] }
  | { kind: 'events'; events: AddressedEvent[] }
  /** Spans of these workflows were shed. With no list, any may have lost some. */
  | { kind: 'gap'; workflows: string[] | undefined }
  | { kind: 'tick' }
  | { kind: 'graph'; workflow: string }
  /** Their clients say that these waits were all open at one moment. */
  | { kind: 'vouch'; workflow: string; waits: ClientWait[] }
  | { kind: 'standing'; workflow: string; detectionId: string; agents: string[] }
  | { kind: 'census' }
  /** Save more of the workflows that the journal's present generation lacks. */
  | { kind: 'carry'; isWhole: boolean }
  /** To start from the journal: the open detections, its pages from the newest to the oldest, and the end. */
  | { kind: 'inherit'; legacies: Legacy[] }
  | { kind: 'restore'; pages: StoredPage[] }
  | { kind: 'resume' }
  | { kind: 'collect_garbage'; shrinks: boolean };

/** The detectors' time stands still while we are down, and goes on from there. */
export interface Timing {
  now: number;
  /** Until when senders may be working off a backlog. */
  backlogUntil: number;
  /** When we last came back. */
  resumedAt: number;
  /** When we last came back after longer than senders retry. */
  outageAt: number;
}

export interface Message extends Timing {
  command: Command;
  /** Of the journal. */
  generation: number;
  /** The part of its share of memory that a shard may use just now. */
  room: number;
  /** There is no room for new workflows. Those that are known still get their events, releases above all. */
  onlyKnown?: boolean;
}

/** What could be read of one service's framework spans. */
export interface Tally extends Record<Legibility, number> {
  spans: number;
  /** Spans that lost attributes at their SDK's limit. */
  trimmed: number;
  /** Model and tool calls that are a whole trace. */
  alone: number;
  /** A bit for each dialect that has read a span, that of explicit events too. */
  dialects: number;
}

export const createTally = (): Tally => ({
  spans: 0,
  readable: 0,
  absent: 0,
  cut: 0,
  trimmed: 0,
  alone: 0,
  dialects: 0,
});

/** A shard answers every message, in order. */
export interface Reply {
  reports: Report[];
  /** Pages for the journal, to be stored together with the reports. */
  pages?: Uint8Array[];
  /** A tick or a carry has more to do, and should be sent again. */
  hasMore?: boolean;
  /** Until this time, a tick would find nothing to do. */
  restsUntil?: number;
  /** Events were left out under `onlyKnown`. */
  hasTurnedAway?: boolean;
  traces?: RestoredTrace[];
  /** How many events were malformed, by reason. */
  rejections?: Map<string, number>;
  /** By service, with '' for one that has no name. */
  tallies?: Map<string, Tally>;
  inquiries?: Inquiry[];
  graph?: GraphView;
  standing?: Standing;
  census?: { agents: number; waits: number };
}
