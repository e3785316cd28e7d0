import type { Finding, Legacy, Report } from '../detect/finding.ts';
import type { WorkflowRecord } from './record.ts';

const NESTED = 2;

const isLoop = ({ type }: Legacy): boolean => type === 'livelock' || type === 'coordination_deadlock';

/** 0 if they are not one detection, and otherwise the more the surer. It may have grown, or gained its names. */
function likeness(legacy: Legacy, { type, agents, tool }: Finding): number {
  if (legacy.type !== type) return 0;
  const [before, after] = [new Set(legacy.agents), new Set(agents)];
  const nesting = +before.isSubsetOf(after) + +after.isSubsetOf(before);
  return NESTED * nesting + +(type === 'stall' || (tool !== null && tool === legacy.tool));
}

/** The detections that were open before a restart, until they have been found again or are over. */
export class Legacies {
  private readonly byWorkflow = new Map<string, Legacy[]>();
  private readonly report: (report: Report) => void;

  constructor(report: Legacies['report']) {
    this.report = report;
  }

  add(legacy: Legacy): void {
    this.byWorkflow.getOrInsert(legacy.workflowId, []).push(legacy);
  }

  of(workflowId: string): readonly Legacy[] {
    return this.byWorkflow.get(workflowId) ?? [];
  }

  inherit(workflowId: string, finding: Finding): Legacy | undefined {
    const legacies = this.byWorkflow.get(workflowId);
    if (legacies === undefined) return undefined;
    const scores = legacies.map((legacy) => likeness(legacy, finding));
    const best = scores.reduce((a, b) => Math.max(a, b), 1);
    const heir = legacies[scores.indexOf(best)];
    // No handoff cycle lasts beside one that is inside it.
    const isSuperseded = (at: number): boolean =>
      finding.type === 'coordination_deadlock' && scores[at] === NESTED;
    for (const [at, { id, isConfirmed }] of legacies.entries()) {
      if (id === heir?.id || !isSuperseded(at)) continue;
      this.report(isConfirmed ? { id, status: 'resolved', reason: 'superseded' } : { id, status: 'dropped' });
    }
    this.byWorkflow.set(
      workflowId,
      legacies.filter((legacy, at) => legacy !== heir && !isSuperseded(at)),
    );
    return heir;
  }

  /**
   * Closes those that can no longer be found again. A deadlock or a stall is found as its workflow is
   * restored, and a loop may take a few more laps.
   * @param isOverdue any loop that was still going would have sent something by now
   */
  review(recordOf: (workflowId: string) => WorkflowRecord | undefined, isOverdue: boolean): void {
    for (const [workflowId, legacies] of this.byWorkflow) {
      const record = recordOf(workflowId);
      const hasEnded = record?.isActive === false;
      const mayReturn = (legacy: Legacy): boolean =>
        isLoop(legacy) && legacy.isConfirmed && !isOverdue && !hasEnded;
      for (const legacy of legacies) if (!mayReturn(legacy)) this.report(endOf(legacy, record));
      if (legacies.some(mayReturn)) this.byWorkflow.set(workflowId, legacies.filter(mayReturn));
      else this.byWorkflow.delete(workflowId);
    }
  }
}

function endOf(legacy: Legacy, record: WorkflowRecord | undefined): Report {
  const { id, type, isConfirmed } = legacy;
  if (!isConfirmed) return { id, status: 'dropped' };
  if (record?.isActive === false) return { id, status: 'resolved', reason: 'workflow_ended' };
  if (isLoop(legacy)) return { id, status: 'resolved', reason: 'went_silent' };
  return record && type === 'deadlock'
    ? { id, status: 'resolved', reason: 'cycle_broken' }
    : { id, status: 'abandoned' };
}
