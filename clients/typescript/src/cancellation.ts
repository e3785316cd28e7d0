export interface Cancellation {
  workflowId: string;
  agent: string;
  reason: string;
}

/** What a cancelled node or wait rejects with, and the reason of its signal. */
export class TangleCancelledError extends Error implements Cancellation {
  override readonly name = 'TangleCancelledError';
  readonly workflowId: string;
  readonly agent: string;
  readonly reason: string;

  constructor({ workflowId, agent, reason }: Cancellation) {
    // LangGraph does not retry an error whose message begins with "Cancel".
    super(`Cancelled ${agent} in ${workflowId}. ${reason}`);
    this.workflowId = workflowId;
    this.agent = agent;
    this.reason = reason;
  }
}
