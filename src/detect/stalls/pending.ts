import { compareEvents, type Event, isNamed } from '../event.ts';
import type { Lineage } from '../lineage.ts';

/**
 * What a silent workflow is provably in the middle of: its open waits and the tool calls that it has
 * asked for, or failing those the last step of each agent whose own span has not come, or the last
 * turn in a graph that has not ended.
 */
export function pendingOf(
  waits: readonly Event[],
  requests: readonly Event[],
  lineage: Lineage | undefined,
  endedAt: number,
): Event[] {
  const stated = waits.filter(({ link }) => link === undefined);
  const awaited = [...stated, ...requests.filter(({ time }) => time > endedAt)];
  const turn = lineage?.openTurn;
  const tiers = [
    awaited,
    unfinishedSteps(lineage?.orphans ?? [], endedAt),
    turn && turn.time > endedAt ? [turn] : [],
  ];
  const pending = tiers.find((tier) => tier.length > 0) ?? [];
  const keyOf = ({ agent, label, target, link }: Event): string =>
    JSON.stringify([agent, label, target, link?.lane]);
  return [...new Map(pending.map((event) => [keyOf(event), event])).values()].sort(compareEvents);
}

function unfinishedSteps(orphans: Iterable<readonly Event[]>, endedAt: number): Event[] {
  return [...orphans].flatMap((events) => {
    const steps = events
      .filter(({ type, link, time }) => type === 'step' && link?.isEnclosed && time > endedAt)
      .sort(compareEvents);
    const last = steps.at(-1);
    // A model call that fails takes its run down with it.
    if (last === undefined || (last.step?.kind === 'model' && last.step.outcome === 'failed')) return [];
    // A tool's span seldom names the agent that the call before it did.
    const named = steps.findLast(isNamed);
    return [{ ...last, agent: named?.agent ?? last.agent }];
  });
}
