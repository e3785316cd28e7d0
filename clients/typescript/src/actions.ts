import type { Agent } from './agent.ts';
import type { Cancellation } from './cancellation.ts';
import type { Answer, CancelRequest, Detection, Request, WaitReference } from './protocol.ts';
import type { Workflow, Workflows } from './workflow.ts';

const MAX_REMEMBERED = 4096;

export interface Callbacks {
  /** Called by the `alert` resolver. If it is missing or throws, the chain moves on. */
  onDetection?: (detection: Detection) => unknown;
  /** Called for each agent that is cancelled. It must stop one that is in no decorated node or scoped wait. */
  onCancel?: (cancellation: Cancellation) => unknown;
}

const isOpen = ({ agents }: Workflow, { agent, target, sequence }: WaitReference): boolean =>
  agents.get(agent)?.waits.isOpenSince(target, sequence) === true;

/** Applies what the sidecar asks for, each thing once. */
export class Actions {
  private readonly answers = new Map<string, Promise<Answer>>();
  private readonly workflows: Workflows;
  private readonly callbacks: Callbacks;
  private readonly onError: (error: unknown) => void;

  constructor(workflows: Workflows, callbacks: Callbacks, onError: Actions['onError']) {
    this.workflows = workflows;
    this.callbacks = callbacks;
    this.onError = onError;
  }

  /** It never rejects. A request whose answer was lost comes again under the same id. */
  answer(request: Request): Promise<Answer> {
    const answer =
      this.answers.get(request.id) ??
      this.apply(request).catch((error): Answer => {
        this.onError(error);
        return { outcome: 'failed' };
      });
    if (request.type !== 'check') this.answers.set(request.id, answer);
    if (this.answers.size > MAX_REMEMBERED) this.answers.delete(this.answers.keys().next().value as string);
    return answer;
  }

  private async apply(request: Request): Promise<Answer> {
    if (request.type === 'alert') {
      await this.callbacks.onDetection?.(request.detection);
      return { outcome: this.callbacks.onDetection ? 'done' : 'no_handler' };
    }
    const workflow = this.workflows.find(request.workflow_id);
    if (workflow === undefined) return { outcome: 'not_hosted' };
    switch (request.type) {
      case 'check':
        return { outcome: 'done', open: request.waits.map((wait) => isOpen(workflow, wait)) };
      case 'cancel':
        return { outcome: await this.cancel(workflow, request) };
      case 'tiebreaker': {
        const agents = agentsOf(workflow, request.agents);
        for (const agent of agents)
          agent.queuedTiebreaker = { detectionId: request.detection_id, text: request.message };
        return { outcome: agents.length > 0 ? 'queued' : 'not_hosted' };
      }
      case 'resolved':
        for (const agent of workflow.agents.values()) {
          if (agent.queuedCancel?.detectionId === request.detection_id) agent.queuedCancel = undefined;
          if (agent.queuedTiebreaker?.detectionId === request.detection_id)
            agent.queuedTiebreaker = undefined;
        }
        return { outcome: 'done' };
      default:
        return { outcome: 'no_handler' };
    }
  }

  private async cancel(workflow: Workflow, request: CancelRequest): Promise<Answer['outcome']> {
    const { onCancel } = this.callbacks;
    const { reason, detection_id: detectionId } = request;
    const agents = agentsOf(workflow, request.agents);
    if (agents.length === 0) return 'not_hosted';
    if (!request.waits.every((wait) => isOpen(workflow, wait))) return 'wait_over';
    const resting = agents.filter(({ takesTurns, isBusy }) => takesTurns && !isBusy);
    const loose = agents.filter((agent) => agent.scopes.size === 0 && !resting.includes(agent));
    if (resting.length > 0 && !request.may_queue) return 'uninterruptible';
    if (loose.length > 0 && !onCancel) return 'no_handler';

    for (const agent of agents) {
      if (resting.includes(agent)) agent.queuedCancel = { detectionId, text: reason };
      else if (!loose.includes(agent)) agent.abort(reason);
    }
    const tell = async (agent: Agent): Promise<void> => {
      await onCancel?.({ workflowId: workflow.id, agent: agent.name, reason });
      // Only the callback can have stopped it, so it is not said to be cancelled if that throws.
      if (loose.includes(agent)) agent.finish('cancel');
    };
    await Promise.all(agents.map(tell));
    return resting.length > 0 ? 'queued' : 'done';
  }
}

const agentsOf = ({ agents }: Workflow, names: readonly string[]): Agent[] =>
  names.flatMap((name) => agents.get(name) ?? []);
