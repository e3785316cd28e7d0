import type { Detection } from '../detections/detection.ts';
import type { LinkedDetection, Links } from '../detections/links.ts';
import { groupIdOf } from '../storage/groups.ts';

/** As the API gives it. */
export interface ShownDetection extends LinkedDetection {
  /** The group that it is in, or will be in once it is confirmed. */
  group_id: string;
}

export const shown = (detection: Detection, links: Links): ShownDetection => ({
  ...links.addTo(detection),
  group_id: groupIdOf(detection),
});
