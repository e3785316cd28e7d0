import { randomUUIDv7 } from 'node:crypto';
import type { Context } from './context.ts';
import type { Finding, Legacy, Resolution } from './finding.ts';

/** One detection's life cycle: suspected, then either dropped or confirmed, then resolved. */
export class Case {
  readonly id: string;
  /** What it was before a restart, if it was found then. */
  readonly legacy: Legacy | undefined;
  status: 'suspected' | 'confirmed' | 'closed';
  /** As it was last described, it is above `info`. */
  isAlarming = false;
  private reported: Case['status'] | undefined;
  private readonly workflowId: string;
  private readonly context: Context;

  /** @param finding only tells it from the workflow's others. Nothing is reported yet. */
  constructor(workflowId: string, finding: Finding, context: Context) {
    this.workflowId = workflowId;
    this.context = context;
    this.legacy = context.inherit(workflowId, finding);
    // Ids in order of time keep the store's index compact.
    this.id = this.legacy?.id ?? randomUUIDv7();
    this.status = this.legacy?.isConfirmed ? 'confirmed' : 'suspected';
  }

  describe(finding: Finding): void {
    const { id, status, workflowId } = this;
    if (status === 'closed') return;
    this.context.report({ id, status, isUpdate: status === this.reported, workflowId, finding });
    this.reported = status;
    this.isAlarming = finding.severity !== 'info';
  }

  confirm(finding: Finding): void {
    this.status = 'confirmed';
    this.describe(finding);
  }

  close(reason: Resolution): void {
    if (this.status === 'confirmed') this.context.report({ id: this.id, status: 'resolved', reason });
    else if (this.status === 'suspected') this.context.report({ id: this.id, status: 'dropped' });
    this.status = 'closed';
  }

  /** It stays confirmed, and nothing more will be learnt of it. */
  abandon(): void {
    this.context.report({ id: this.id, status: 'abandoned' });
  }
}
