// A span that is sent again must count once.
import { areInOneTrace, type Event } from '../detect/event.ts';
import { hashText, mix, SECOND_SEED } from '../support/hash.ts';
import type { Recent } from '../support/recent.ts';

export const isTraced = (event: Event): boolean => (event.span0 | event.span1) !== 0;

/** One span may give an event of each type, and one for each of its span events. */
export const isSame = (a: Event, b: Event): boolean =>
  a.span1 === b.span1 &&
  a.span0 === b.span0 &&
  a.type === b.type &&
  a.sequence === b.sequence &&
  areInOneTrace(a, b);

function hashOf(event: Event, seed: number): number {
  const trace = mix(mix(mix(mix(seed, event.trace0), event.trace1), event.trace2), event.trace3);
  return mix(mix(mix(trace, event.span0), event.span1), event.sequence);
}

/** False if it was known. */
export function remember(seen: Recent, event: Event): boolean {
  const type = hashText(event.type);
  return seen.add(hashOf(event, type), hashOf(event, type ^ SECOND_SEED));
}
