import type { Detection } from '../../detections/detection.ts';
import type { Attempt } from '../../export/outbox.ts';

/** One format's way of telling an endpoint of detections. */
export interface Notifier {
  /** Resolves to how the first attempt went. */
  raise(detection: Detection): Promise<Attempt>;
  /** One that was raised is over. */
  clear(detection: Detection): void;
  /** Sends now whatever it was holding back, and stops its timers. */
  stop?(): void;
}

/** Cuts between characters, to a length in UTF-16 units. */
export const shorten = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
