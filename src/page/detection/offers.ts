import type { Prospects } from '../../admin/prospect-routes.ts';
import type { Detection } from '../../detections/detection.ts';
import { counted, shortened } from '../text/format.ts';

export interface Offer {
  action: 'tiebreaker' | 'cancel_youngest' | 'cancel_all' | 'dismiss';
  label: string;
  isPossible: boolean;
  /** For one that cannot be undone, which is asked about first. */
  consequence?: string;
}

const DISMISS: Offer = {
  action: 'dismiss',
  label: 'Dismiss',
  isPossible: true,
  consequence:
    'It is marked as resolved, also where it was escalated, and is not reported again unless it ends and recurs. Its agents are left as they are.',
};

/** The buttons for an open detection, the gentlest first. */
export function offersFor(
  { type, agents }: Detection,
  { hosted_agents, disconnected_agents, youngest, forgotten }: Prospects,
): Offer[] {
  if (forgotten) return [DISMISS];
  const isLoop = type === 'livelock' || type === 'coordination_deadlock';
  // An action fails unless each client that it concerns answers. Outside a loop, that is every one with a wait.
  const isPossible = hosted_agents > 0 && disconnected_agents === 0;
  const tiebreaker: Offer = { action: 'tiebreaker', label: 'Break the tie', isPossible };
  const cancelOne: Offer = {
    action: 'cancel_youngest',
    label: `Cancel ${youngest === null ? 'the youngest' : shortened(youngest, 24)}`,
    isPossible: youngest !== null && (isLoop || isPossible),
    consequence: 'The member that joined last is stopped, and what it is working on is lost.',
  };
  const cancelAll: Offer = {
    action: 'cancel_all',
    label: 'Cancel all',
    isPossible,
    consequence: `This stops ${counted(hosted_agents, 'agent')}, and what they are working on is lost.`,
  };
  return [...(isLoop ? [tiebreaker] : []), cancelOne, ...(agents.length > 1 ? [cancelAll] : []), DISMISS];
}

/** Why some of the buttons are off. */
export function obstacleOf({
  hosted_agents,
  disconnected_agents,
  youngest,
  forgotten,
}: Prospects): string | undefined {
  if (forgotten) return undefined;
  if (disconnected_agents > 0)
    return `The client of ${counted(disconnected_agents, 'agent')} is not connected, so its process may have ended. If the run is gone, dismiss this.`;
  if (hosted_agents === 0)
    return 'These agents have no client in their application, so step in where they run. To add one, see docs/clients.md in the package.';
  return youngest === null ? 'The member that joined last has no client in its application.' : undefined;
}
