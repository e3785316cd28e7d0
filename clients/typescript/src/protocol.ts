// The messages on the action stream.

export interface Detection {
  id: string;
  type: 'deadlock' | 'livelock' | 'coordination_deadlock' | 'stall';
  severity: 'info' | 'warning' | 'critical';
  certainty: 'structural' | 'exact' | 'similar' | 'timeout';
  signature: string;
  workflow_id: string;
  agents: string[];
  summary: string;
  [field: string]: unknown;
}

export interface WaitReference {
  agent: string;
  target: string;
  sequence: number;
}

interface About {
  workflow_id: string;
  detection_id: string;
}

export type CancelRequest = {
  type: 'cancel';
  agents: string[];
  waits: WaitReference[];
  reason: string;
  may_queue: boolean;
} & About;

export type Request = { id: string } & (
  | { type: 'check'; workflow_id: string; waits: WaitReference[] }
  | { type: 'alert'; detection: Detection }
  | CancelRequest
  | ({ type: 'tiebreaker'; agents: string[]; message: string } & About)
  | ({ type: 'resolved' } & About)
);

export interface Answer {
  outcome: 'done' | 'queued' | 'wait_over' | 'not_hosted' | 'uninterruptible' | 'no_handler' | 'failed';
  open?: boolean[];
}
