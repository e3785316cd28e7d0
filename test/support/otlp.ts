import { randomBytes } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import protobuf from 'protobufjs';

const protos = ['trace', 'metrics', 'logs', 'failure'].map((name) =>
  fileURLToPath(new URL(`../../proto/${name}.proto`, import.meta.url)),
);
const root = protobuf.loadSync(protos);

/** A full decoder and encoder for a message, by its short name. */
export const typeOf = (name) => root.lookupType(name);
export const encode = (name, object) =>
  Buffer.from(typeOf(name).encode(typeOf(name).fromObject(object)).finish());
export const decode = (name, bytes) =>
  typeOf(name).toObject(typeOf(name).decode(bytes), { longs: String, arrays: true });

export const START = Date.UTC(2027, 0, 1);
export const newId = (bytes) => randomBytes(bytes).toString('hex');

const attributesOf = (values) =>
  Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({
      key,
      value: typeof value === 'number' ? { intValue: value } : { stringValue: value },
    }));

const nanos = (ms) => String(BigInt(START) * 1_000_000n + BigInt(Math.round(ms * 1e6)));

/** A span as OTLP/JSON has it. Times are milliseconds from START. */
export function span({
  trace = newId(16),
  id = newId(8),
  parent,
  name = 'span',
  at = 0,
  end = at,
  attributes = {},
  events = [],
  error,
}) {
  return {
    traceId: trace,
    spanId: id,
    parentSpanId: parent,
    name,
    startTimeUnixNano: nanos(at),
    endTimeUnixNano: nanos(end),
    attributes: attributesOf(attributes),
    events: events.map((each) => ({
      name: each.name ?? 'event',
      timeUnixNano: nanos(each.at ?? at),
      attributes: attributesOf(each.attributes),
    })),
    status: error === undefined ? undefined : { code: 2, message: error },
  };
}

export const eventAttributes = ({ workflow, agent, type, target, hash, resource, sequence }) => ({
  'tangle.workflow.id': workflow,
  'tangle.agent.id': agent,
  'tangle.event.type': type,
  'tangle.target.agent': target,
  'tangle.message.hash': hash,
  'tangle.resource': resource,
  'tangle.event.sequence': sequence,
});

export const eventSpan = (event) => span({ ...event, attributes: eventAttributes(event) });

/** Spans for lines such as "a wait_for b" or "a send b hash", 10 ms apart unless a line ends in "@time". */
export function script(lines, { workflow = 'w', from = 0, ...rest } = {}) {
  return lines.map((line, index) => {
    const [words, time] = line.split(' @');
    const [agent, type, target, hash] = words.split(' ');
    const at = time === undefined ? from + 10 * index : Number(time);
    return eventSpan({ workflow: workflow ?? undefined, agent, type, target, hash, at, ...rest });
  });
}

export const rounds = (count, lines) =>
  Array.from({ length: count }, (_, round) => (typeof lines === 'function' ? lines(round) : lines)).flat();

export const DEADLOCK = ['a wait_for b', 'b wait_for a'];
export const EXCHANGE = ['writer send reviewer draft', 'reviewer send writer no'];

export const jsonRequest = (spans, resource = {}) => ({
  resourceSpans: [{ resource: { attributes: attributesOf(resource) }, scopeSpans: [{ spans }] }],
});

export function protobufRequest(spans, resource) {
  const bytesOf = (hex) => hex && Buffer.from(hex, 'hex');
  const withBytes = spans.map((each) => ({
    ...each,
    traceId: bytesOf(each.traceId),
    spanId: bytesOf(each.spanId),
    parentSpanId: bytesOf(each.parentSpanId),
  }));
  return encode('TraceRequest', jsonRequest(withBytes, resource));
}

export const spansIn = ({ resourceSpans }) =>
  resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans));

export const spansOf = (request) => spansIn(decode('TraceRequest', request));

export const attributeOf = ({ attributes }, name) => attributes.find(({ key }) => key === name)?.value;

export const inWorkflows = (count, lines, name = 'w') =>
  rounds(count, (at) => script(lines, { workflow: `${name}${at}` }));
