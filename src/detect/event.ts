import type { Link, Step } from './step.ts';

/** What an application can state itself. All but `handoff` are those of the Python library Tangle. */
export const EXPLICIT_TYPES = [
  'register',
  'wait_for',
  'release',
  'send',
  'handoff',
  'complete',
  'cancel',
  'progress',
] as const;
export type ExplicitType = (typeof EXPLICIT_TYPES)[number];

/** What dialects add. */
const DERIVED_TYPES = [
  /** An agent produced something. */
  'step',
  /** It had control of a graph. */
  'turn',
  /** The run is over. */
  'end',
  /** So is one trace of a workflow that may go on in others. */
  'trace_end',
  /** A span around steps has ended. */
  'scope',
  /** A model was given something. */
  'prompt',
  /** A model asked for a tool. */
  'request',
  /** What a model produced, sent apart from its span. */
  'content',
  /** A client says that a span has been open for a while, and that it has ended. */
  'span_open',
  'span_close',
] as const;
export const EVENT_TYPES = [...EXPLICIT_TYPES, ...DERIVED_TYPES] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** Its place in `EVENT_TYPES`. These few comparisons are inlined, where a Map or `indexOf` is a call. */
export function numberOf(type: EventType): number {
  let number = 0;
  while (EVENT_TYPES[number] !== type) number++;
  return number;
}

/** Stands in for an agent that its framework has not named. A real one may well be called "agent". */
export const UNNAMED = '\0agent';
export const shownName = (agent: string): string => (agent === UNNAMED ? 'agent' : agent);
export const NO_DIGEST = Number.NaN;

export interface Source {
  service: string | null;
  environment: string | null;
  /** Stands for the process that sent it, or is 0 if its resource does not tell one from another. */
  process: number;
  /** The id under which the client that sent it takes actions. */
  client: string | null;
}

/** A place in a sequence of turns. The agents at consecutive places handed off to each other. */
export interface Turn {
  sequence: string;
  place: number;
}

/** One shape for every type, which keeps the detectors' property reads monomorphic. */
export interface Event {
  type: EventType;
  /** Milliseconds since the epoch, by the sender's clock. */
  time: number;
  sequence: number;
  /** Milliseconds by our own clock. */
  arrivedAt: number;
  agent: string;
  target: string;
  /**
   * A wait's resource, or a tool's or open span's name. For a node or the end of a run, what it calls an
   * unnamed agent. For `register`, what the framework's own spans call the agent.
   */
  label: string;
  /** NaN when there is no content, so that it equals nothing, not even itself. */
  digest: number;
  step: Step | undefined;
  turn: Turn | undefined;
  link: Link | undefined;
  source: Source;
  // The ids of its span, as 32-bit words: few events ever need them as text.
  trace0: number;
  trace1: number;
  trace2: number;
  trace3: number;
  span0: number;
  span1: number;
}

export const UNKNOWN_SOURCE: Source = { service: null, environment: null, process: 0, client: null };

export function createEvent(type: EventType, time: number, agent: string): Event {
  return {
    type,
    time,
    sequence: 0,
    arrivedAt: 0,
    agent,
    target: '',
    label: '',
    digest: NO_DIGEST,
    step: undefined,
    turn: undefined,
    link: undefined,
    source: UNKNOWN_SOURCE,
    trace0: 0,
    trace1: 0,
    trace2: 0,
    trace3: 0,
    span0: 0,
    span1: 0,
  };
}

const BYTES = { link: 150, step: 150, wording: 130, word: 8 };

/** Roughly what a framework's event takes on the heap beyond an explicit one. */
export function extraBytesOf({ step, link }: Event): number {
  const bytesOf = (wording: Step['said']): number =>
    wording ? BYTES.wording + BYTES.word * wording.words.length : 0;
  return (link ? BYTES.link : 0) + (step ? BYTES.step + bytesOf(step.said) + bytesOf(step.asked) : 0);
}

export const isNamed = ({ agent }: Event): boolean => agent !== UNNAMED && agent !== '';

export const isEnding = ({ type }: Event): boolean =>
  type === 'complete' || type === 'cancel' || type === 'end';

export const areInOneTrace = (a: Event, b: Event): boolean =>
  ((a.trace0 ^ b.trace0) | (a.trace1 ^ b.trace1) | (a.trace2 ^ b.trace2) | (a.trace3 ^ b.trace3)) === 0;

/** Nothing says which of the two came first. */
export const areTied = (a: Event, b: Event): boolean => a.time === b.time && a.sequence === b.sequence;

/** Execution order. Arrival plays no part in it. */
export function compareEvents(a: Event, b: Event): number {
  return (
    a.time - b.time ||
    a.sequence - b.sequence ||
    +isEnding(a) - +isEnding(b) ||
    (a.span0 >>> 0) - (b.span0 >>> 0) ||
    (a.span1 >>> 0) - (b.span1 >>> 0)
  );
}
