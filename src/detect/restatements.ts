import type { WaitGraph } from './deadlock/wait-graph.ts';
import type { Event } from './event.ts';
import type { Hosts } from './hosts.ts';
import type { OpenSpans } from './stalls/open-spans.ts';

/** Clients state all that is open again whenever any replica comes back. That is no new work. */
export function takeAsRestated(event: Event, hosts?: Hosts, waits?: WaitGraph, spans?: OpenSpans): boolean {
  const { type } = event;
  if (type === 'register') return hosts?.hasNoted(event) === true;
  const original = (type === 'wait_for' ? waits : type === 'span_open' ? spans : undefined)?.originalOf(
    event,
  );
  // It has not ended unseen in an outage of ours.
  if (original) original.arrivedAt = event.arrivedAt;
  return original !== undefined;
}
