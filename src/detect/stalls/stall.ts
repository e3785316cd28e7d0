import { Case } from '../case.ts';
import type { Context } from '../context.ts';
import type { Event } from '../event.ts';
import type { Resolution } from '../finding.ts';
import { describeStall } from './describe.ts';

/** A workflow that has gone silent with work pending. A killed process leaves the same spans as a hung one. */
export class Stall {
  private isProcessAlive = false;
  private readonly case: Case;
  private readonly pending: readonly Event[];
  /** By its senders' clocks, when it had been silent for long enough. */
  private readonly stalledAt: number;
  private readonly context: Context;

  constructor(workflowId: string, pending: readonly Event[], silentSince: number, context: Context) {
    this.pending = pending;
    this.stalledAt = silentSince + context.settings.silence;
    this.context = context;
    // A client has just been asked whether it still waits, and has until the next review to deny it.
    const isInQuestion = pending.some(({ type, source }) => type === 'wait_for' && source.client !== null);
    this.isProcessAlive = !isInQuestion && this.hasProcessLived();
    const finding = describeStall(pending, this.isProcessAlive);
    this.case = new Case(workflowId, finding, context);
    // Who is alive is not kept across a restart.
    this.isProcessAlive ||= this.case.legacy?.isAlarming === true;
    this.case.confirm(describeStall(pending, this.isProcessAlive));
  }

  review(): void {
    if (this.isProcessAlive || !this.hasProcessLived()) return;
    this.isProcessAlive = true;
    this.case.describe(describeStall(this.pending, true));
  }

  close(reason: Resolution): void {
    this.case.close(reason);
  }

  /** Forgetting a hung run does not free it. One whose process has not been heard from is taken for dead. */
  abandon(): void {
    if (this.isProcessAlive) this.case.abandon();
    else this.close('went_silent');
  }

  private hasProcessLived(): boolean {
    return this.pending.some(({ source }) => this.context.lastHeardFrom(source.process) >= this.stalledAt);
  }
}
