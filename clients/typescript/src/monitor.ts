import { hash } from 'node:crypto';
import type { SpanProcessor } from '@opentelemetry/sdk-trace';
import { Host, type MonitorOptions } from './host.ts';

export type { MonitorOptions };

const ANNOUNCE_AFTER_MS = 30_000;

/**
 * An application's link to the sidecar. One serves a whole process. No method waits for the network,
 * apart from `close`.
 *
 * @example
 * const monitor = new TangleMonitor({ endpoint: 'http://127.0.0.1:4318' });
 * const review = await monitor.waiting('order-17', 'writer', 'reviewer', (signal) => inbox.next(signal));
 */
export class TangleMonitor {
  /** @internal */
  readonly host: Host;
  private closing: Promise<void> | undefined;

  constructor(options: MonitorOptions = {}) {
    this.host = new Host(options);
  }

  /** The order of joining decides who is youngest. */
  register(workflowId: string, agent: string): void {
    this.host.agentOf(workflowId, agent).emit('register');
  }

  waitFor(workflowId: string, from: string, to: string, resource?: string): void {
    this.host.agentOf(workflowId, from).waits.add(to, resource, true);
  }

  release(workflowId: string, from: string, to: string): void {
    this.host.agentOf(workflowId, from).waits.release(to);
  }

  /** Only a hash of the body leaves the process. With no body, nothing is compared. */
  send(workflowId: string, from: string, to: string, body?: string | Uint8Array): void {
    const digest = body?.length ? hash('sha256', body, 'base64url') : undefined;
    this.host
      .agentOf(workflowId, from)
      .emit('send', { 'tangle.target.agent': to, 'tangle.message.hash': digest });
  }

  handoff(workflowId: string, from: string, to: string): void {
    this.host.agentOf(workflowId, from).emit('handoff', { 'tangle.target.agent': to });
  }

  complete(workflowId: string, agent: string): void {
    this.host.agentOf(workflowId, agent).finish('complete');
  }

  /** Says that the agent has given up. It interrupts nothing. */
  cancel(workflowId: string, agent: string): void {
    this.host.agentOf(workflowId, agent).finish('cancel');
  }

  /** The workflow has advanced, and its repeats so far are forgotten. */
  progress(workflowId: string): void {
    this.host.agentOf(workflowId, '').emit('progress');
  }

  /**
   * Runs `work` as a wait that is always released. A cancel aborts its signal and rejects at once with
   * a `TangleCancelledError`, whether or not `work` heeds the signal.
   */
  async waiting<T>(
    workflowId: string,
    from: string,
    to: string,
    work: (signal: AbortSignal) => T | PromiseLike<T>,
    resource?: string,
  ): Promise<T> {
    const controller = new AbortController();
    const { promise, resolve, reject } = Promise.withResolvers<T>();
    const interrupt = (error: Error): void => {
      reject(error);
      controller.abort(error);
    };
    const leave = this.host.enter(
      this.host.agentOf(workflowId, from),
      { kind: 'wait', interrupt },
      [to],
      resource,
    );
    Promise.try(work, controller.signal).then(resolve, reject);
    return promise.finally(leave);
  }

  /** The message that a tiebreaker has left for the agent, once. A decorated node takes its own. */
  takeTiebreaker(workflowId: string, agent: string): string | undefined {
    return this.host.workflows.find(workflowId)?.agents.get(agent)?.takeTiebreaker();
  }

  /** For the application's tracer provider. It stamps spans with their workflow and announces hung calls. */
  spanProcessor({ announceAfterMs = ANNOUNCE_AFTER_MS } = {}): SpanProcessor {
    return this.host.spanProcessor(announceAfterMs);
  }

  /** Sends what is left, and takes no more actions. It never rejects. */
  close(): Promise<void> {
    this.closing ??= this.host.close();
    return this.closing;
  }
}
