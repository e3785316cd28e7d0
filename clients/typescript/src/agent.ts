import type { Attributes } from '@opentelemetry/api';
import { TangleCancelledError } from './cancellation.ts';
import type { Stamp } from './events.ts';
import type { Workflow } from './workflow.ts';

/** Work that a cancel can interrupt: a node's turn or a scoped wait. */
export interface Scope {
  isWait: boolean;
  interrupt(error: TangleCancelledError, wasWaiting: boolean): void;
}

interface Wait {
  since: Stamp;
  resource: string | undefined;
  /** Several instances of an agent may wait for one target, which the sidecar sees as one wait. */
  holders: number;
}

/** What an agent is to be told at its next turn. */
interface Queued {
  detectionId: string;
  text: string;
}

export class Agent {
  readonly name: string;
  readonly workflow: Workflow;
  readonly scopes = new Set<Scope>();
  readonly waits = new Map<string, Wait>();
  /** It is a node, so between its turns it can be neither interrupted nor told. */
  takesTurns = false;
  queuedCancel: Queued | undefined;
  queuedTiebreaker: Queued | undefined;
  private joined: Stamp | undefined;

  constructor(name: string, workflow: Workflow) {
    this.name = name;
    this.workflow = workflow;
  }

  get isBusy(): boolean {
    return this.scopes.size + this.waits.size > 0;
  }

  emit(type: string, attributes: Attributes = {}, stamp = this.workflow.events.stamp()): Stamp {
    this.joined ??= stamp;
    attributes['tangle.agent.id'] = this.name;
    this.workflow.emit(type, attributes, stamp);
    return stamp;
  }

  /** Returns a function that ends this holder's part in the wait. */
  waitFor(target: string, resource?: string): () => void {
    const since = this.emit('wait_for', { 'tangle.target.agent': target, 'tangle.resource': resource });
    const wait = this.waits.get(target) ?? { since, resource, holders: 0 };
    this.waits.set(target, wait);
    wait.holders++;
    return () => {
      if (this.waits.get(target) === wait && --wait.holders === 0) this.release(target);
    };
  }

  release(target: string): void {
    this.waits.delete(target);
    this.emit('release', { 'tangle.target.agent': target });
  }

  /** Whether it has been waiting without a break since the event with this sequence number. */
  hasWaitedSince(target: string, sequence: number): boolean {
    return (this.waits.get(target)?.since.sequence ?? Number.POSITIVE_INFINITY) <= sequence;
  }

  finish(type: 'complete' | 'cancel'): void {
    this.waits.clear();
    this.queuedCancel = this.queuedTiebreaker = undefined;
    this.emit(type);
  }

  /** Interrupts its waits if it has any, and leaves the code around them to go on as it sees fit. */
  abort(reason: string): void {
    const error = this.cancellation(reason);
    const wasWaiting = this.waits.size > 0;
    const waits = [...this.scopes].filter(({ isWait }) => isWait);
    this.finish('cancel');
    for (const scope of waits.length > 0 ? waits : [...this.scopes]) scope.interrupt(error, wasWaiting);
  }

  cancellation(reason: string): TangleCancelledError {
    return new TangleCancelledError({ workflowId: this.workflow.id, agent: this.name, reason });
  }

  takeTiebreaker(): string | undefined {
    const message = this.queuedTiebreaker?.text;
    this.queuedTiebreaker = undefined;
    return message;
  }

  /** For a sidecar that may have missed it. A deadlocked agent would never say it again by itself. */
  restate(): void {
    if (this.waits.size > 0) this.emit('register', {}, this.joined);
    for (const [target, { since, resource }] of this.waits)
      this.emit('wait_for', { 'tangle.target.agent': target, 'tangle.resource': resource }, since);
  }
}
