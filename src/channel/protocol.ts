// The messages on a client's stream, as docs/actions.md describes them.
import * as z from 'zod';
import type { ClientWait } from '../detect/standing.ts';
import type { Detection } from '../detections/detection.ts';

export type WaitReference = Pick<ClientWait, 'agent' | 'target' | 'sequence'>;

export const referenceOf = ({ agent, target, sequence }: ClientWait): WaitReference => ({
  agent,
  target,
  sequence,
});

interface About {
  workflow_id: string;
  detection_id: string;
}

export type Request =
  | { type: 'check'; workflow_id: string; waits: WaitReference[] }
  | { type: 'alert'; detection: Detection }
  | ({ type: 'cancel'; agents: string[]; waits: WaitReference[]; reason: string; may_queue: boolean } & About)
  | ({ type: 'tiebreaker'; agents: string[]; message: string } & About)
  | ({ type: 'resolved' } & About);

/** A closed list, so that nothing that an application says is logged or passed on. */
const ANSWERS = [
  'done',
  'queued',
  'wait_over',
  'not_hosted',
  'uninterruptible',
  'no_handler',
  'failed',
] as const;

export const acknowledgement = z.object({
  id: z.string(),
  outcome: z.enum(ANSWERS),
  /** For a check, whether each wait is still open. */
  open: z.array(z.boolean()).optional(),
});

export interface Answer {
  outcome: (typeof ANSWERS)[number] | 'not_connected' | 'timed_out' | 'withdrawn' | 'overflowed';
  open?: boolean[] | undefined;
}
