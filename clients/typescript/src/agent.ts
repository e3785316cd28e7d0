import type { Attributes } from '@opentelemetry/api';
import { TangleCancelledError } from './cancellation.ts';
import type { Stamp } from './events.ts';
import { Waits } from './waits.ts';
import type { Workflow } from './workflow.ts';

/** Work that a cancel can interrupt: a node's turn or a scoped wait. */
export interface Scope {
  /** A `waiting_turn` waits from start to end. */
  kind: 'turn' | 'waiting_turn' | 'wait';
  interrupt(error: TangleCancelledError, wasWaiting: boolean): void;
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
  readonly waits = new Waits((type, attributes, stamp) => this.emit(type, attributes, stamp));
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
    return this.scopes.size > 0 || this.waits.any;
  }

  emit(type: string, attributes: Attributes = {}, stamp = this.workflow.events.stamp()): Stamp {
    this.joined ??= stamp;
    attributes['tangle.agent.id'] = this.name;
    this.workflow.emit(type, attributes, stamp);
    return stamp;
  }

  /** Returns a function that leaves the scope, and releases its waits. */
  enter(scope: Scope, targets: readonly string[], resource?: string): () => void {
    const work = +(scope.kind === 'turn');
    const releases = targets.map((target) => this.waits.add(target, resource, scope.kind === 'wait'));
    this.scopes.add(scope);
    this.waits.changeWorking(work);
    return () => {
      this.scopes.delete(scope);
      for (const release of releases) release();
      this.waits.changeWorking(-work);
    };
  }

  finish(type: 'complete' | 'cancel'): void {
    this.waits.clear();
    this.queuedCancel = this.queuedTiebreaker = undefined;
    this.emit(type);
  }

  /** Interrupts its waits if it has any, and leaves the code around them to go on as it sees fit. */
  abort(reason: string): void {
    const error = this.cancellation(reason);
    const wasWaiting = this.waits.any;
    const waits = [...this.scopes].filter(({ kind }) => kind !== 'turn');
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
    if (this.waits.any) this.emit('register', {}, this.joined);
    this.waits.restate();
  }
}
