import type { DetectorSettings } from '../context.ts';
import { type Event, shownName, UNNAMED } from '../event.ts';
import {
  anchorOf,
  type Course,
  type Evidence,
  type Finding,
  listNames,
  MAX_EVIDENCE,
  timestampOf,
} from '../finding.ts';
import type { Episode } from './episode.ts';
import type { NameHints } from './naming.ts';

const POLLING_PATIENCE = 10;
const LAPS_WITHOUT_CONTENT = 25;

export function describeLoop(
  episode: Episode,
  laps: number,
  hints: NameHints,
  settings: DetectorSettings,
): Finding {
  return episode.type === 'livelock'
    ? describeLivelock(episode, laps, hints, settings)
    : describeHandoffCycle(episode, laps);
}

function describeLivelock(
  episode: Episode,
  laps: number,
  hints: NameHints,
  settings: DetectorSettings,
): Finding {
  const { pattern, isExcused: isPoll } = episode;
  const calls = pattern.filter(({ step }) => step?.kind === 'tool' && step.outcome !== 'transfer');
  const tool = (calls.find(({ step }) => step?.outcome === 'pending') ?? calls[0])?.label ?? null;
  const { run: runName } = hints;
  const speakers = [...new Set(pattern.flatMap((event) => hints.speakerOf(event) ?? []))];
  const members = episode.members
    .filter((member) => member !== '' && !onlyRunsTools(member, pattern))
    .flatMap((member) => (member === UNNAMED && speakers.length > 0 ? speakers : member));
  const askedFor = pattern.find(({ step }) => step?.kind === 'model')?.label;
  const standIn = (members.length < 2 && (runName || tool || askedFor)) || shownName(UNNAMED);
  const nameOf = (agent: string): string => (agent === UNNAMED ? standIn : agent);
  const agents = members.length > 0 ? members.map(nameOf) : [standIn];
  const alone = agents.length === 1 ? agents[0] : undefined;
  const goesByTool =
    alone === standIn && !runName && !members.some((member) => member === alone && member !== UNNAMED);

  const describe = (event: Event): Evidence =>
    describeStep(event, hints.speakerOf(event) ?? (nameOf(event.agent) || (alone ?? null)));

  const same = episode.isSimilar ? 'much the same' : 'the same';
  const outcome = calls[0]?.step?.outcome === 'failed' ? 'error' : 'result';
  let deed = `went through ${same} exchange ${laps} times with nothing new`;
  if (isPoll) deed = `polled ${tool === null ? '' : `${tool} `}${laps} times with no change`;
  else if (alone && tool) deed = `called ${tool} ${laps} times with ${same} ${outcome}`;
  else if (alone && askedFor) deed = `asked for ${askedFor} in ${same} way ${laps} times`;
  else if (alone) deed = `produced ${same} output ${laps} times`;
  return {
    type: 'livelock',
    certainty: episode.isSimilar ? 'similar' : 'exact',
    severity: isPoll && laps <= POLLING_PATIENCE * settings.minRepeats ? 'info' : 'warning',
    agents,
    tool,
    laps,
    tokens: episode.tokens || null,
    summary: `${goesByTool ? 'An unnamed agent' : listNames(agents)} ${deed}.`,
    evidence: pattern.slice(0, MAX_EVIDENCE).map(describe),
    loop: courseOf(episode, episode.onset?.leadUp.map(describe)),
    anchor: anchorOf(episode.trigger),
  };
}

const describeStep = (event: Event, agent: string | null): Evidence => ({
  agent,
  step: event.step?.kind ?? 'send',
  target: event.target || null,
  tool: event.step?.kind === 'tool' || event.step?.kind === 'model' ? event.label || null : null,
  outcome: event.step?.kind === 'tool' ? event.step.outcome : null,
  digest: event.digest.toString(16),
  since: timestampOf(event),
});

const courseOf = ({ onset, startedAt, latest }: Episode, leadUp: Evidence[] = []): Course => ({
  lead_up: leadUp,
  started_at: timestampOf(onset ?? { time: startedAt }),
  last_step_at: timestampOf(latest),
});

function onlyRunsTools(member: string, pattern: readonly Event[]): boolean {
  const own = pattern.filter(({ agent }) => agent === member);
  const others = pattern.filter(({ agent }) => agent !== member);
  const isToolWork = ({ step }: Event): boolean => step?.kind === 'tool' || step?.kind === 'tool_node';
  return own.length > 0 && own.every(isToolWork) && !others.every(isToolWork);
}

function describeHandoffCycle(episode: Episode, laps: number): Finding {
  const { members, pattern, trigger, isExcused } = episode;
  const agents = members.map(shownName);
  const how = members.length === 2 ? 'back and forth' : 'round in a circle';
  return {
    type: 'coordination_deadlock',
    certainty: 'structural',
    severity: !isExcused && laps >= LAPS_WITHOUT_CONTENT ? 'warning' : 'info',
    agents,
    tool: null,
    laps,
    tokens: null,
    summary: `${listNames(agents)} handed control ${how} ${laps === 1 ? 'once' : `${laps} times`}.`,
    evidence: pattern.slice(0, MAX_EVIDENCE).map((handoff) => ({
      agent: shownName(handoff.agent),
      hands_off_to: shownName(handoff.target),
      since: timestampOf(handoff),
    })),
    loop: courseOf(episode),
    anchor: anchorOf(trigger),
  };
}
