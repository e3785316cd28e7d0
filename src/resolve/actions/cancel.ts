import type { ConfigOf } from '../../config/resolvers.ts';
import type { Resolver } from '../resolver.ts';
import { createIntervention, hosted, isLoop } from './intervention.ts';
import type { Reach } from './reach.ts';

export function createCancel(
  { type, certainty, timeout, patience }: ConfigOf<'cancel_youngest' | 'cancel_all'>,
  reach: Reach,
): Resolver {
  return createIntervention(
    {
      timeout,
      patience,
      objection: ({ detection, by }) =>
        by === 'operator' || certainty.includes(detection.certainty)
          ? undefined
          : `it is not set to act on the certainty ${detection.certainty}`,
      choose: (members) => (type === 'cancel_all' ? hosted(members) : members.slice(-1)),
      requestFor: (detection, agents, waits) => ({
        type: 'cancel',
        workflow_id: detection.workflow_id,
        detection_id: detection.id,
        agents,
        waits,
        reason: `${detection.type}: ${detection.summary}`,
        // Outside a loop, a next turn would mean that the agent has recovered.
        may_queue: isLoop(detection),
      }),
      judge(answers) {
        // The first agent to be cancelled may free the others before their own cancels come.
        const unfreed = answers.includes('done')
          ? answers.filter((answer) => answer !== 'wait_over')
          : answers;
        const refusal = unfreed.find((answer) => answer !== 'done' && answer !== 'queued');
        return refusal ?? (unfreed.includes('queued') ? 'queued' : 'done');
      },
    },
    reach,
  );
}
