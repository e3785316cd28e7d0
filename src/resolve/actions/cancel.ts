import type { ConfigOf } from '../../config/resolvers.ts';
import type { Resolver } from '../resolver.ts';
import { createIntervention, hosted } from './intervention.ts';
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
      requestFor: ({ id, workflow_id, type, summary }, agents, waits) => ({
        type: 'cancel',
        workflow_id,
        detection_id: id,
        agents,
        waits,
        reason: `${type}: ${summary}`,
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
