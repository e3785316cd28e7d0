import { type Event, type EventType, EXPLICIT_TYPES } from '../detect/event.ts';
import { attributeKey } from '../otlp/rows.ts';
import { announcedName, CLIENT_KEYS, readClientDetails } from './client.ts';
import { type Dialect, MAX_NAME_LENGTH } from './dialect.ts';

export const EVENT_TYPE = attributeKey('tangle.event.type');
export const WORKFLOW_ID = attributeKey('tangle.workflow.id');
export const AGENT = attributeKey('tangle.agent.id');
const TARGET = attributeKey('tangle.target.agent');
const RESOURCE = attributeKey('tangle.resource');
const MESSAGE_HASH = attributeKey('tangle.message.hash');
const SEQUENCE = attributeKey('tangle.event.sequence');

const ANNOUNCEMENTS = ['span_open', 'span_close'] as const;
const TYPES = new Map<string | undefined, EventType>(
  [...EXPLICIT_TYPES, ...ANNOUNCEMENTS].map((type) => [type, type]),
);
const UNKNOWN_TYPE = `${EVENT_TYPE.name} must be one of ${EXPLICIT_TYPES.join(', ')}`;

export const takesTarget = (type: string): boolean =>
  type === 'send' || type === 'wait_for' || type === 'release' || type === 'handoff';

/** What is wrong with an explicit event, in the names that its sender uses for the two agents. */
export function problemWith(
  { type, agent, target }: Event,
  agentKey: string,
  targetKey: string,
): string | undefined {
  if (agent === '' && type !== 'progress' && !type.startsWith('span_')) return `${type} needs ${agentKey}`;
  if (target === '' && type !== 'send' && takesTarget(type)) return `${type} needs ${targetKey}`;
  if (agent.length <= MAX_NAME_LENGTH && target.length <= MAX_NAME_LENGTH) return undefined;
  return `${agent.length > MAX_NAME_LENGTH ? agentKey : targetKey} is longer than ${MAX_NAME_LENGTH} characters`;
}

/** Events that an application states itself, with the attributes of the Python library Tangle. */
export const explicit: Dialect = {
  name: 'explicit',
  markers: [EVENT_TYPE, WORKFLOW_ID],
  keys: [AGENT, TARGET, RESOURCE, MESSAGE_HASH, SEQUENCE, ...CLIENT_KEYS],

  read(span, sink) {
    const stated = span.text(EVENT_TYPE);
    if (stated === undefined && !span.has(EVENT_TYPE)) return false;
    const type = TYPES.get(stated) ?? TYPES.get(stated?.toLowerCase());
    if (type === undefined) {
      sink.reject(UNKNOWN_TYPE);
      return true;
    }
    const event = sink.create(type, span.startTime, span.inheritedText(AGENT) ?? '');
    if (takesTarget(type)) event.target = span.text(TARGET) ?? '';
    if (type === 'send') event.digest = span.fingerprint(MESSAGE_HASH);
    else if (type === 'wait_for') event.label = span.text(RESOURCE, MAX_NAME_LENGTH) ?? '';
    else if (type === 'span_open') event.label = announcedName(span, span.text(RESOURCE));
    const sequence = span.text(SEQUENCE);
    if (sequence !== undefined) event.sequence = Number.isFinite(+sequence) ? +sequence : 0;
    if (event.source.client !== null) readClientDetails(span, event);

    const problem = problemWith(event, AGENT.name, TARGET.name);
    if (problem === undefined) sink.emit(event);
    else sink.reject(problem);
    return true;
  },
};
