import type { ClientWait } from '../standing.ts';
import type { Wait } from './wait.ts';

/** A larger cycle is confirmed only by standing for `grace`. */
export const MAX_INQUIRY = 1024;

/** Those of the waits that are open, and that a client can answer for. */
export function clientWaitsOf(waits: readonly Wait[]): ClientWait[] {
  return waits.flatMap(({ from, to, opening }) => {
    if (!opening?.source.client) return [];
    const { sequence, time, source } = opening;
    return { client: source.client as string, agent: from.name, target: to.name, sequence, time };
  });
}
