import { randomUUID } from 'node:crypto';
import type { Context } from './context.ts';
import type { Finding, Resolution } from './finding.ts';

/** One detection's life cycle: suspected, then either dropped or confirmed, then resolved. */
export class Case {
  readonly id = randomUUID();
  status: 'suspected' | 'confirmed' | 'closed' = 'suspected';
  private reported: Case['status'] | undefined;
  private readonly workflowId: string;
  private readonly context: Context;

  constructor(workflowId: string, context: Context) {
    this.workflowId = workflowId;
    this.context = context;
  }

  describe(finding: Finding): void {
    const { id, status, workflowId } = this;
    if (status === 'closed') return;
    this.context.report({ id, status, isUpdate: status === this.reported, workflowId, finding });
    this.reported = status;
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
}
