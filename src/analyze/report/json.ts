import type { Outcome } from '../outcome.ts';
import { printable } from './words.ts';

export function jsonReport({ spans, files, detections, blindSpots, passedOver, problems }: Outcome): string {
  const report = { spans, files, detections, blind_spots: blindSpots, passed_over: passedOver, problems };
  // JSON.stringify leaves the controls above ASCII as they are, and terminals obey some of them.
  return `${JSON.stringify(report, null, 2).replace(/[^\n -~]+/g, printable)}\n`;
}
