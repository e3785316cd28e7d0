import { compareEvents, type Event } from '../event.ts';

/**
 * What a silent workflow is provably in the middle of: its open waits and the tool calls that it has
 * asked for, or failing those the last step of each agent whose own span has not come.
 */
export function pendingOf(
  waits: readonly Event[],
  requests: readonly Event[],
  orphans: Iterable<readonly Event[]>,
  endedAt: number,
): Event[] {
  const stated = waits.filter(({ link }) => link === undefined);
  const awaited = [...stated, ...requests.filter(({ time }) => time > endedAt)];
  const pending = awaited.length > 0 ? awaited : unfinishedSteps(orphans, endedAt);
  const keyOf = ({ agent, label, target, link }: Event): string =>
    JSON.stringify([agent, label, target, link?.lane]);
  return [...new Map(pending.map((event) => [keyOf(event), event])).values()].sort(compareEvents);
}

function unfinishedSteps(orphans: Iterable<readonly Event[]>, endedAt: number): Event[] {
  return [...orphans].flatMap((events) => {
    const last = events
      .filter(({ type, link, time }) => type === 'step' && link?.isEnclosed && time > endedAt)
      .sort(compareEvents)
      .at(-1);
    // A model call that fails takes its run down with it.
    return last === undefined || (last.step?.kind === 'model' && last.step.outcome === 'failed')
      ? []
      : [last];
  });
}
