import { type Event, isNamed, shownName, UNNAMED } from '../event.ts';
import { anchorOf, type Finding, listNames, MAX_EVIDENCE, timestampOf } from '../finding.ts';

const MAX_CLAUSES = 3;

function kindOf({ type, link }: Event): 'wait' | 'tool_call' | 'model_call' | 'span' | 'turn' {
  if (type !== 'span_open') return type === 'wait_for' ? 'wait' : type === 'request' ? 'tool_call' : 'turn';
  return link?.role === 'tool' ? 'tool_call' : link?.role === 'model' ? 'model_call' : 'span';
}

const toolOf = (event: Event): string | null => (kindOf(event) === 'tool_call' ? event.label : null);
const nameOf = (event: Event): string =>
  isNamed(event) ? event.agent : (toolOf(event) ?? shownName(UNNAMED));

/** @param pending oldest first */
export function describeStall(pending: readonly Event[], isProcessAlive: boolean): Finding {
  const last = pending.at(-1) as Event;
  const clauses = [...new Set(pending.map(clauseOf))];
  const shown =
    clauses.length > MAX_CLAUSES ? [...clauses.slice(0, MAX_CLAUSES), 'more is pending'] : clauses;
  const since = `${timestampOf(last).slice(0, 19)}Z`;
  return {
    type: 'stall',
    certainty: 'timeout',
    severity: isProcessAlive ? 'warning' : 'info',
    agents: [...new Set(pending.map(nameOf))],
    tool: pending.map(toolOf).findLast((tool) => tool !== null) ?? null,
    laps: 0,
    tokens: null,
    summary: `Since ${since}, ${listNames(shown)}.${isProcessAlive ? '' : doubtOf(last)}`,
    evidence: pending.slice(0, MAX_EVIDENCE).map((event) => ({
      agent: isNamed(event) ? event.agent : null,
      pending: kindOf(event),
      waits_for: event.target || null,
      tool: toolOf(event),
      resource: (event.type === 'wait_for' && event.label) || null,
      ...(event.type === 'span_open' && { span: event.label }),
      since: timestampOf(event),
    })),
    anchor: anchorOf(last),
  };
}

const doubtOf = ({ source }: Event): string =>
  source.process === 0
    ? ' It may have been stopped: without service.instance.id, nothing shows its process to be alive.'
    : ' Its process may have been stopped.';

function clauseOf(event: Event): string {
  const who = isNamed(event) ? event.agent : 'an unnamed agent';
  if (event.target !== '') return `${who} has been waiting for ${event.target}`;
  const kind = kindOf(event);
  if (kind === 'tool_call') return `${who} has been waiting for the tool ${event.label}`;
  if (kind === 'model_call') return `${who} has been waiting for the model call ${event.label}`;
  if (kind === 'span') return `${who} has been waiting for ${event.label}`;
  if (event.type === 'turn')
    return `a graph has not finished its next step${isNamed(event) ? ` after ${who}` : ''}`;
  return `${who} has not finished its turn`;
}
