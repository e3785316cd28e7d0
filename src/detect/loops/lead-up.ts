import type { Event } from '../event.ts';
import { areTwins } from './sightings.ts';

const MAX_LEAD_UP = 6;

export interface Onset {
  /** The last steps before the loop, by anyone in the workflow. */
  leadUp: Event[];
  /** The time of the first step of its first lap. */
  time: number;
}

const isPrompt = ({ step }: Event): boolean => step?.kind === 'prompt' || step?.kind === 'tool_prompt';

/**
 * Where a loop set in, for a person to read. Its proof begins at a sighting, which may be well into a lap.
 * @param before the steps ahead of `sighting`
 */
export function onsetOf(pattern: readonly Event[], before: readonly Event[], sighting: Event): Onset {
  const steps = before.filter((step) => !isPrompt(step));
  const start = steps.findLastIndex((step) => !pattern.some((other) => areTwins(other, step))) + 1;
  return {
    leadUp: steps.slice(Math.max(0, start - MAX_LEAD_UP), start),
    time: (steps[start] ?? sighting).time,
  };
}
