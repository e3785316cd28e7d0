import { styleText } from 'node:util';
import { type Evidence, listNames, SEVERITIES } from '../../detect/finding.ts';
import type { BlindSpot } from '../../detections/blind-spots.ts';
import type { Detection } from '../../detections/detection.ts';
import type { Outcome } from '../outcome.ts';
import { counted, printable } from './words.ts';

const MAX_GROUPS = 20;
const MAX_EVIDENCE_LINES = 6;
const MAX_EXAMPLES = 3;
const MAX_LINE_LENGTH = 400;
const COLOURS = { info: 'cyan', warning: 'yellow', critical: 'red' } as const;

/** Alike detections, the worst first. */
type Group = [Detection, ...Detection[]];

/** The lead is ours and the text may be anyone's, so no line begins with what a CI runner takes for a command. */
type Line = [lead: string, text: string, style?: Parameters<typeof styleText>[0]];

const isRoutine = ({ type, severity }: Detection): boolean =>
  type === 'coordination_deadlock' && severity === 'info';
const rankOf = ({ severity }: Detection): number => SEVERITIES.indexOf(severity);
const tokensOf = (detection: Detection): number =>
  'tokens' in detection && typeof detection.tokens === 'number' ? detection.tokens : 0;
const tokensIn = (group: Group): number => group.reduce((sum, each) => sum + tokensOf(each), 0);

export function readableReport(outcome: Outcome, hasColours: boolean): string {
  const groups = groupsOf(outcome.detections.filter((detection) => !isRoutine(detection)));
  const unlisted = groups.slice(MAX_GROUPS).flat().length;
  const paragraphs: Line[][] = [
    ...groups.slice(0, MAX_GROUPS).map(describeGroup),
    unlisted > 0 ? [['Not shown:', `${counted(unlisted, 'more detection')}, which --json lists.`]] : [],
    describeRoutine(outcome.detections.filter(isRoutine)),
    ...outcome.blindSpots.map(describeBlindSpot),
    [conclude(outcome)],
  ];
  const render = ([lead, text, style]: Line): string => {
    const shown = text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text;
    return `${hasColours && style ? styleText(style, lead) : lead} ${printable(shown)}\n`;
  };
  return paragraphs
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(render).join(''))
    .join('\n');
}

function groupsOf(detections: readonly Detection[]): Group[] {
  const groups = new Map<string, Group>();
  for (const detection of detections.toSorted((a, b) => tokensOf(b) - tokensOf(a) || b.laps - a.laps)) {
    const key = JSON.stringify([detection.severity, detection.service, detection.signature]);
    const group = groups.get(key);
    if (group) group.push(detection);
    else groups.set(key, [detection]);
  }
  return [...groups.values()].sort(
    (a, b) => rankOf(b[0]) - rankOf(a[0]) || tokensIn(b) - tokensIn(a) || b.length - a.length,
  );
}

function describeGroup(group: Group): Line[] {
  const [worst] = group;
  const { severity, type, summary, workflow_id, trace_id, service, resolution, evidence } = worst;
  const tokens = tokensOf(worst);
  const records = evidence.slice(0, MAX_EVIDENCE_LINES).map(describeEvidence);
  if (evidence.length > records.length) records.push(`and ${evidence.length - records.length} more`);
  const details: [string, string | null | false][] = [
    ['workflow', workflow_id !== trace_id && workflow_id],
    ['trace', trace_id],
    ['service', service],
    ['spent', tokens > 0 && `${counted(tokens, 'token')} since the loop began`],
    ['ended', resolution?.replaceAll('_', ' ') ?? null],
    ...records.map((record, at): [string, string] => [at === 0 ? 'evidence' : '', `- ${record}`]),
    ['also in', describeOthers(group)],
  ];
  const times = group.length > 1 ? ` (${counted(group.length, 'time')})` : '';
  return [
    [`${severity.toUpperCase()} ${type}${times}:`, summary, COLOURS[severity]],
    ...details.flatMap(([label, text]): Line[] => (text ? [[`  ${label.padEnd(9)}`, text, 'dim']] : [])),
  ];
}

function describeOthers(group: Group): string {
  const [worst, ...others] = group;
  const workflows = [...new Set(others.map((each) => each.workflow_id))];
  const rest = workflows.length > MAX_EXAMPLES ? ` and ${workflows.length - MAX_EXAMPLES} more` : '';
  const tokens = tokensIn(group) > tokensOf(worst) ? ` (${counted(tokensIn(group), 'token')} in all)` : '';
  return workflows.slice(0, MAX_EXAMPLES).join(', ') + rest + tokens;
}

function describeEvidence(record: Evidence): string {
  return Object.entries(record)
    .filter(([, value]) => value !== null)
    .map(([key, value]) => `${key.replaceAll('_', ' ')} ${value}`)
    .join(', ');
}

function describeRoutine(cycles: readonly Detection[]): Line[] {
  if (cycles.length === 0) return [];
  const agents = listNames([...new Set(cycles.flatMap((cycle) => cycle.agents))]);
  const text = `${counted(cycles.length, 'handoff cycle')} among ${agents}. Healthy review loops have these too.`;
  return [['INFO', text, COLOURS.info]];
}

function describeBlindSpot({ reason, service, spans, remedy }: BlindSpot): Line[] {
  const where = `${counted(spans, 'span')}${service === null ? '' : ` of ${service}`}`;
  return [
    ['BLIND SPOT', `${where}: ${reason.replaceAll('_', ' ')}`, 'magenta'],
    [`  ${'remedy'.padEnd(9)}`, remedy, 'dim'],
  ];
}

function conclude({ spans, files, detections, blindSpots, problems }: Outcome): Line {
  const counts = (['critical', 'warning'] as const)
    .map((severity) => [detections.filter((each) => each.severity === severity).length, severity] as const)
    .filter(([count]) => count > 0)
    .map(([count, severity]) => counted(count, severity === 'critical' ? 'critical finding' : severity));
  const found = counts.length > 0 ? counts.join(' and ') : 'nothing at warning or above';
  const caveats = [
    blindSpots.length > 0 ? `, with ${counted(blindSpots.length, 'blind spot')}` : '',
    problems.length > 0 ? '. Some of the input could not be read' : '',
  ].join('');
  const text = `${found} in ${counted(spans, 'span')} from ${counted(files.length, 'file')}${caveats}.`;
  if (counts.length > 0) return ['Stuck:', text, 'red'];
  if (problems.length > 0) return ['Incomplete:', spans > 0 ? text : 'no spans could be read.', 'yellow'];
  return ['Clean:', text, 'green'];
}
