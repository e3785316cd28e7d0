// The web page imports this too, so it must need nothing of Node.
import type { Evidence } from '../detect/finding.ts';

const BLANK = {
  agent: null,
  waits_for: null,
  resource: null,
  hands_off_to: null,
  step: null,
  target: null,
  tool: null,
  outcome: null,
  digest: null,
  pending: null,
  span: null,
};

/** A row of evidence with the fields of every type, of which each detector fills in a few. */
export type Fact = Record<keyof typeof BLANK, string | null> & { since: string };

export const factsOf = (evidence: readonly Evidence[]): Fact[] =>
  evidence.map((row) => ({ ...BLANK, ...row }) as Fact);
