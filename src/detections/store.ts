import type { DetectionType, Severity } from '../detect/finding.ts';
import type { Detection } from './detection.ts';

const LOW_WATER = 0.9;

export interface Query {
  workflow_id?: string | undefined;
  type?: DetectionType | undefined;
  severity?: Severity | undefined;
  status: Detection['status'] | 'all';
}

const bytesOf = ({ agents, evidence, attempts }: Detection): number =>
  1200 + 100 * agents.length + 200 * (evidence.length + attempts.length);

/** The first of these are the first to go when the store is full. */
const EXPENDABLE: ((detection: Detection) => boolean)[] = [
  ({ status, severity }) => status === 'resolved' && severity === 'info',
  ({ severity }) => severity === 'info',
  ({ status }) => status !== 'confirmed',
  () => true,
];

/** Recent detections, in memory and within a budget. */
export class DetectionStore {
  evicted = 0;
  private readonly detections = new Map<string, Detection>();
  private bytes = 0;
  private readonly maxBytes: number;

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  get(id: string): Detection | undefined {
    return this.detections.get(id);
  }

  put(detection: Detection): void {
    const earlier = this.detections.get(detection.id);
    this.bytes += bytesOf(detection) - (earlier ? bytesOf(earlier) : 0);
    this.detections.set(detection.id, detection);
    if (this.bytes > this.maxBytes) this.evict(detection);
  }

  delete(detection: Detection): void {
    this.detections.delete(detection.id);
    this.bytes -= bytesOf(detection);
  }

  /** Newest first. */
  find({ workflow_id, type, severity, status }: Query): Detection[] {
    const isWanted = (detection: Detection): boolean =>
      (status === 'all' || detection.status === status) &&
      (workflow_id === undefined || detection.workflow_id === workflow_id) &&
      (type === undefined || detection.type === type) &&
      (severity === undefined || detection.severity === severity);
    return [...this.detections.values()].filter(isWanted).reverse();
  }

  private evict(kept: Detection): void {
    for (const isExpendable of EXPENDABLE) {
      for (const detection of this.detections.values()) {
        if (this.bytes <= this.maxBytes * LOW_WATER) return;
        if (detection === kept || !isExpendable(detection)) continue;
        this.delete(detection);
        this.evicted++;
      }
    }
  }
}
