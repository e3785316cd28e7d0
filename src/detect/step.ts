/** JavaScript SDKs round a span's start to the millisecond, so consecutive steps can seem to overlap. */
export const CLOCK_SLACK_MS = 2;

/** What is kept of a text, for telling how alike two are. A dictionary would give its words away, so it is never stored. */
export interface Wording {
  /** Hashes of the words that carry its subject, sorted. The lowest bit is set for a word with a digit in it. */
  words: readonly number[];
  /** One hash for all the words with digits. */
  figures: number;
  /** One hash for the other words, in their order. A template keeps it when its blanks are filled anew. */
  frame: number;
  /** It has too many words for all to be kept. */
  isSample: boolean;
  /** It has no word that carries a subject. A pleasantry is small talk that thanks or takes leave. */
  isSmallTalk: boolean;
  isPleasantry: boolean;
}

/** What is stored in place of a wording. It is like no other, and so counts as new. */
export const WITHHELD: Wording = {
  words: [],
  figures: Number.NaN,
  frame: Number.NaN,
  isSample: true,
  isSmallTalk: false,
  isPleasantry: false,
};
export const isWithheld = ({ frame }: Wording): boolean => Number.isNaN(frame);

/**
 * How a step went. An `acknowledged` tool answered with a mere receipt, a `fruitless` one found nothing,
 * and a `pending` one says that something is still under way. A `transfer` hands control to another agent.
 */
export type Outcome = 'plain' | 'failed' | 'fruitless' | 'acknowledged' | 'pending' | 'transfer';

export interface Step {
  /**
   * A `node` wraps the calls that it makes, and a `tool_node` only runs tools for some agent. An `agent`'s
   * answer stands in for model calls that are not traced. The last two are what a model was given.
   */
  kind: 'model' | 'tool' | 'node' | 'tool_node' | 'agent' | 'prompt' | 'tool_prompt';
  start: number;
  /** Shared by the steps that a framework scheduled together. NaN where it does not say. */
  round: number;
  /** Shared by the same round of every invocation of one graph. */
  stage: number;
  outcome: Outcome;
  /** Its text or result. Undefined where that is not known, and for a node's update of plain state. */
  said: Wording | undefined;
  /** A tool's arguments, or those of the calls that a model asks for. */
  asked: Wording | undefined;
  /** Its digest, which stays as it is when the step is taken for a rewording of another. */
  ownDigest: number;
  /** A digest of a tool's result alone, or of the numbers in a node's update. */
  resultDigest: number;
  tokens: number;
  /** Another span tells of the same work, and is the one that counts. */
  isShadowed: boolean;
}

/** A span's place in its trace's tree. Spans go by hashes of their ids, and 0 is no span. */
export interface Link {
  id: number;
  parent: number;
  /** A `part` is any span between a step and its agent. */
  role: 'model' | 'tool' | 'agent' | 'part';
  start: number;
  /** Steps in one lane follow one another. For an agent, it is the tool or agent that it runs inside. */
  lane: number;
  /** A hash of the id that ties a tool call to its request, or 0. */
  call: number;
  /** Its framework always traces an agent or node around it, so that one's absence shows unfinished work. */
  isEnclosed: boolean;
  /** The name of the agent around it, once that is known. */
  owner: string;
  /** For a model call, the time of the event that gave it its content. The latest telling is the fullest. */
  toldAt: number;
}
