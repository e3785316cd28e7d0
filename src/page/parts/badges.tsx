import type { Severity } from '../../detect/finding.ts';
import type { Detection } from '../../detections/detection.ts';
import { SEVERITY_NAMES } from '../text/terms.ts';

const STATUS_NAMES = { suspected: 'Suspected', confirmed: 'Open', resolved: 'Resolved' };

/** What is over has no colour, so that the eye goes to what is not. */
export const SeverityBadge = ({ severity, isOver }: { severity: Severity; isOver: boolean }) => (
  <span class={`badge marked ${isOver ? 'quiet' : severity}`} data-severity={severity}>
    {SEVERITY_NAMES[severity]}
  </span>
);

export const StatusBadge = ({ status }: Pick<Detection, 'status'>) => (
  <span class={`badge ${status === 'resolved' ? 'good' : 'outlined'}`}>{STATUS_NAMES[status]}</span>
);
