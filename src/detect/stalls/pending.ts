import { areInOneTrace, compareEvents, type Event, isNamed } from '../event.ts';
import type { Lineage } from '../lineage.ts';
import { isSameTool } from '../tool-name.ts';

export interface Unfinished {
  waits: readonly Event[];
  announced: readonly Event[];
  requests: readonly Event[];
  lineage: Lineage | undefined;
  traceEnds: readonly Event[];
}

/**
 * What a silent workflow is provably in the middle of: its open waits, with the spans announced as open
 * or else the tool calls that it has asked for. Failing those, it is the last step of each agent whose
 * own span has not come, or the last turn in a graph that has not ended.
 * @param doubtedUpTo what arrived by this time may have been finished by a span that we missed
 */
export function pendingOf(
  { waits, announced, requests, lineage, traceEnds }: Unfinished,
  endedAt: number,
  doubtedUpTo: number,
): Event[] {
  const isLive = (event: Event): boolean =>
    event.time > endedAt &&
    event.arrivedAt > doubtedUpTo &&
    !traceEnds.some((end) => event.time <= end.time && areInOneTrace(event, end));
  const stated = waits.filter(({ link, arrivedAt }) => link === undefined && arrivedAt > doubtedUpTo);
  const asked = requests.filter(isLive);
  const steps = unfinishedSteps(lineage?.orphans ?? [], isLive);
  const open = announced.filter(isLive).map((span) => withAgent(span, asked, steps));
  const turn = lineage?.openTurn;
  const tiers = [[...stated, ...(open.length > 0 ? open : asked)], steps, turn && isLive(turn) ? [turn] : []];
  const pending = tiers.find((tier) => tier.length > 0) ?? [];
  const keyOf = ({ agent, label, target, link }: Event): string =>
    JSON.stringify([agent, label, target, link?.lane]);
  return [...new Map(pending.map((event) => [keyOf(event), event])).values()].sort(compareEvents);
}

/** An open span seldom names its agent. The request for it does, or else the only agent that is at work. */
function withAgent(span: Event, requests: readonly Event[], steps: readonly Event[]): Event {
  if (isNamed(span)) return span;
  const request = requests.find(({ label }) => isSameTool(label, span.label));
  return { ...span, agent: (request ?? (steps.length === 1 ? steps[0] : undefined))?.agent ?? '' };
}

function unfinishedSteps(orphans: Iterable<readonly Event[]>, isLive: (event: Event) => boolean): Event[] {
  return [...orphans].flatMap((events) => {
    const steps = events
      .filter((event) => event.type === 'step' && event.link?.isEnclosed && isLive(event))
      .sort(compareEvents);
    const last = steps.at(-1);
    // A model call that fails takes its run down with it.
    if (last === undefined || (last.step?.kind === 'model' && last.step.outcome === 'failed')) return [];
    // A tool's span seldom names the agent that the call before it did.
    const named = steps.findLast(isNamed);
    return [{ ...last, agent: named?.agent ?? last.agent }];
  });
}
