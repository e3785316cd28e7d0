import type { Event } from '../event.ts';
import type { Step } from '../step.ts';
import { areConcurrent, follows } from './members.ts';

export const areTwins = (a: Event, b: Event): boolean =>
  a.digest === b.digest && a.agent === b.agent && a.target === b.target;

const isModelCall = ({ step }: Event): boolean => step?.kind === 'model';

/** The twins of `latest` that came one after another, oldest first. Those side by side are fan-out. */
export function sightingsOf(latest: Event, steps: readonly Event[]): Event[] {
  if (latest.step === undefined) return steps.filter((other) => areTwins(other, latest));
  // With several instances of an agent at work, their short steps fall one after another by chance.
  if (latest.step.kind !== 'model' && areConcurrent(latest.agent, latest.agent, steps)) return [];
  const areModelsTraced = steps.some(isModelCall);
  const sightings = [latest];
  let between: Event[] = [];
  for (const other of steps.slice(0, steps.lastIndexOf(latest)).reverse()) {
    const later = sightings.at(-1) as Event;
    if (
      other.step &&
      areTwins(other, latest) &&
      follows(later, other) &&
      !isPassedUp(other.step, between) &&
      isAnotherLap(other.step, later, between.filter(isModelCall), areModelsTraced)
    ) {
      sightings.push(other);
      between = [];
    } else between.push(other);
  }
  return sightings.reverse();
}

/** Agents that have called one another may each repeat the answer as they return, with nothing asked anew. */
function isPassedUp(answer: Step, since: readonly Event[]): boolean {
  const isAround = ({ step }: Event): boolean => step?.kind === 'tool' && step.start < answer.start;
  const mayAsk = ({ step }: Event): boolean =>
    step?.kind === 'model' && (!step.said || step.asked !== undefined);
  return answer.kind === 'model' && !answer.asked && since.some(isAround) && !since.some(mayAsk);
}

function isAnotherLap(
  earlier: Step,
  later: Event,
  modelCallsBetween: readonly Event[],
  areModelsTraced: boolean,
): boolean {
  // Calls that no model asked for again are one request's fan-out, or the application's own retries.
  if (Number.isNaN(earlier.stage))
    return earlier.kind !== 'tool' || modelCallsBetween.length > 0 || !areModelsTraced;
  if (earlier.stage !== later.step?.stage) return true;
  // Two invocations of a subgraph are a fan-out, however quick or throttled, unless someone answered the first.
  if (earlier.round !== later.step.round) return modelCallsBetween.some(({ agent }) => agent !== later.agent);
  // Within one round, only a model that asks for the same tool again is repeating itself. The rest is a
  // node working through a list, or retrying.
  return earlier.kind === 'tool' && modelCallsBetween.length > 0;
}
