import { LRUCache } from 'lru-cache';
import type { ConfigOf } from '../../config/resolvers.ts';
import { listNames } from '../../detect/finding.ts';
import type { Detection } from '../../detections/detection.ts';
import { digestOf } from '../../dialects/content/digest.ts';
import type { Clock } from '../../support/clock.ts';
import type { Resolver } from '../resolver.ts';
import { createIntervention, hosted, isLoop } from './intervention.ts';
import type { Reach } from './reach.ts';

const ADVICE =
  'Do not repeat what you said or did before. Take a different approach, accept the work as it stands, or say that you cannot go further.';
const MAX_LOOPS = 20_000;
/** A loop that is back within this time has only paused for its tiebreaker. */
const RELAPSE_MS = 60 * 60_000;

const loopOf = ({ workflow_id, signature }: Detection): number => digestOf(`${signature} ${workflow_id}`);

export function createTiebreaker(
  { timeout, patience, message = ADVICE }: ConfigOf<'tiebreaker'>,
  reach: Reach,
  clock: Clock,
): Resolver {
  const givenAt = new LRUCache<number, number>({ maxSize: MAX_LOOPS, sizeCalculation: () => 1 });
  return createIntervention(
    {
      timeout,
      patience,
      objection({ detection, by }) {
        if (!isLoop(detection)) return 'it is only for loops';
        const isRelapse =
          clock.now() - (givenAt.get(loopOf(detection)) ?? Number.NEGATIVE_INFINITY) < RELAPSE_MS;
        return isRelapse && by === 'chain' ? 'this loop has already had a tiebreaker' : undefined;
      },
      choose: hosted,
      requestFor: (detection, agents) => ({
        type: 'tiebreaker',
        workflow_id: detection.workflow_id,
        detection_id: detection.id,
        agents,
        message: `This workflow is stuck in a loop. ${detection.summary} ${patternOf(detection)}${message}`,
      }),
      judge: (answers) => (answers.includes('queued') ? 'queued' : (answers[0] ?? 'not_hosted')),
      onSuccess: (detection) => givenAt.set(loopOf(detection), clock.now()),
    },
    reach,
  );
}

function patternOf({ agents, evidence }: Detection): string {
  const tools = [...new Set(evidence.flatMap(({ tool }) => (tool ? String(tool) : [])))];
  const turns = agents.length > 1 ? [[...agents, agents[0]].join(' -> ')] : [];
  const parts = [...turns, ...(tools.length > 0 ? [`calls of ${listNames(tools)}`] : [])];
  return parts.length > 0 ? `The repeated pattern is ${parts.join(', with ')}. ` : '';
}
