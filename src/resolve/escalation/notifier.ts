import type { LinkedDetection } from '../../detections/links.ts';
import type { Attempt } from '../../export/outbox.ts';

/** One format's way of telling an endpoint of detections. */
export interface Notifier {
  /** Resolves to how the first attempt went. */
  raise(detection: LinkedDetection): Promise<Attempt>;
  /** One was raised before a restart or a reload. */
  resume?(detection: LinkedDetection, note: string | undefined): void;
  /** What `resume` will need to know of one that has been raised. */
  noteOf?(id: string): string | undefined;
  /** One that was raised is over. Any promise settles once that is in the outbox. */
  clear(detection: LinkedDetection): void | Promise<void>;
  /** Sends now whatever it was holding back, and stops its timers. */
  stop?(): void;
}

export const linksOf = ({ url, trace_url }: LinkedDetection): { href: string; text: string }[] => [
  { href: url, text: 'Open the detection' },
  ...(trace_url ? [{ href: trace_url, text: 'Open the trace' }] : []),
];

/** Cuts between characters, to a length in UTF-16 units. */
export const shorten = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
