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
  consequence: 'It is marked as resolved, also where it was escalated. Nothing is sent to its agents.',
};

/** The buttons for an open detection, the gentlest first. */
export function offersFor(
  { type, agents }: Detection,
  { hosted_agents, youngest, dismissible }: Prospects,
): Offer[] {
  if (dismissible) return [DISMISS];
  const isLoop = type === 'livelock' || type === 'coordination_deadlock';
  const isPossible = hosted_agents > 0;
  const tiebreaker: Offer = { action: 'tiebreaker', label: 'Break the tie', isPossible };
  const cancelOne: Offer = {
    action: 'cancel_youngest',
    label: `Cancel ${youngest === null ? 'the youngest' : shortened(youngest, 24)}`,
    isPossible: youngest !== null,
    consequence: 'The member that joined last is stopped, and what it is working on is lost.',
  };
  const cancelAll: Offer = {
    action: 'cancel_all',
    label: 'Cancel all',
    isPossible,
    consequence: `This stops ${counted(hosted_agents, 'agent')}, and what they are working on is lost.`,
  };
  return [...(isLoop ? [tiebreaker] : []), cancelOne, ...(agents.length > 1 ? [cancelAll] : [])];
}
