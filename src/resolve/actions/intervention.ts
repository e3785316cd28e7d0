// The steps that cancelling and tiebreaking share.
import { type Answer, type Request, referenceOf, type WaitReference } from '../../channel/protocol.ts';
import type { ClientWait, Member, Standing } from '../../detect/standing.ts';
import type { Detection } from '../../detections/detection.ts';
import type { Occasion, Pause, Resolver, Result } from '../resolver.ts';
import { DETAILS, NO_CLIENT, RESOLVED, type Reach } from './reach.ts';

export interface Intervention {
  timeout: number;
  /** How many more laps show that it has not worked. */
  patience: number;
  /** Why it is not for this detection, if it is not. */
  objection(occasion: Occasion): string | undefined;
  choose(members: readonly Member[]): readonly Member[];
  requestFor(detection: Detection, agents: string[], waits: WaitReference[]): Request;
  /** Given each chosen client's answer, the one that stands for all. */
  judge(answers: readonly Answer['outcome'][]): Answer['outcome'];
  onSuccess?(detection: Detection): void;
}

export const isLoop = ({ type }: Detection): boolean =>
  type === 'livelock' || type === 'coordination_deadlock';

export const hosted = (members: readonly Member[]): Member[] =>
  members.filter(({ client }) => client !== null);

export function createIntervention(intervention: Intervention, reach: Reach): Resolver {
  return {
    async attempt(occasion) {
      const objection = intervention.objection(occasion);
      if (objection !== undefined) return { outcome: 'skipped', detail: objection };
      const standing = await reach.standingOf(occasion.detection);
      if (standing === undefined) return NO_CLIENT;
      const result = await intervene(intervention, reach, occasion, standing);
      // There is nothing left to break, or to wake anyone for.
      return occasion.signal.aborted ? { ...result, next: 'end' } : result;
    },
    resolved: (detection) => reach.resolved(detection),
  };
}

async function intervene(
  intervention: Intervention,
  reach: Reach,
  occasion: Occasion,
  standing: Standing,
): Promise<Result> {
  const { timeout: timeoutMs, patience } = intervention;
  const { detection, signal, isDryRun } = occasion;
  if (signal.aborted) return RESOLVED;
  if (standing.isLeft) {
    const next = { laps: standing.laps + 1, from: 'this' } as const;
    return { outcome: 'skipped', detail: 'the loop seems to have been left', next };
  }
  const chosen = intervention.choose(standing.members);
  const agents = chosen.map(({ agent }) => agent);
  const failure = (detail: string): Result => ({ outcome: 'failed', detail, agents });
  if (chosen.length === 0 || chosen.some(({ client }) => client === null))
    return failure('no client hosts the agent');
  if (isDryRun) return { outcome: 'dry_run', detail: 'these agents would be acted on', agents };

  // A client that was frozen would otherwise wake to an action that is no longer wanted.
  const byClient = Map.groupBy(chosen, ({ client }) => client as string);
  const waits = waitsBehind(detection, standing);
  const { isAnyOver, silence } = await reach.witnesses.ask(
    detection.workflow_id,
    waits,
    [...byClient.keys()],
    { timeoutMs, signal },
  );
  if (signal.aborted) return RESOLVED;
  if (isAnyOver) return failure(DETAILS.wait_over);
  if (silence !== undefined) return failure(DETAILS[silence]);

  const answers = [...byClient].map(async ([client, members]) => {
    const own = new Set(members.map(({ agent }) => agent));
    const ownWaits = waits.filter((wait) => wait.client === client && own.has(wait.agent));
    const request = intervention.requestFor(detection, [...own], ownWaits.map(referenceOf));
    return (await reach.send(client, request, occasion, timeoutMs)).outcome;
  });
  const answer = intervention.judge(await Promise.all(answers));
  if (answer !== 'done' && answer !== 'queued') return failure(DETAILS[answer]);
  intervention.onSuccess?.(detection);
  const next: Pause | 'end' =
    answer === 'queued' ? { laps: standing.laps + patience, from: 'following' } : 'end';
  return { outcome: 'succeeded', detail: DETAILS[answer], agents, next };
}

/** The waits that the detection rests on. Those in a loop come and go. */
function waitsBehind({ type, agents }: Detection, { waits }: Standing): ClientWait[] {
  if (type !== 'deadlock') return type === 'stall' ? waits : [];
  const members = new Set(agents);
  return waits.filter(({ target }) => members.has(target));
}
