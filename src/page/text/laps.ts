import type { Detection } from '../../detections/detection.ts';

/** A lap counts only once no late span can undo it, so the count trails a loop until its detector sees the end. */
export const mayHaveMoreLaps = ({ loop, resolution }: Detection): boolean =>
  loop !== undefined && (resolution === null || resolution === 'dismissed');
