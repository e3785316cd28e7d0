import { randomBytes, randomInt } from 'node:crypto';

/** Stands in a trace or workflow id for the number of a copy, so that each copy is new. */
export const SERIAL = '~#serial';
const SERIAL_HEX = Buffer.from(SERIAL).toString('hex');
const TEAM = ['researcher', 'writer', 'reviewer', 'editor'];

/** As OTLP/JSON has it. */
export interface Span {
  traceId: string;
  spanId: string;
  parentSpanId?: string | undefined;
  [field: string]: unknown;
}

export type Act = [type: string, agent: string, target?: string, hash?: string];

const hex = (bytes: number): string => randomBytes(bytes).toString('hex');
export const newTrace = (): string => SERIAL_HEX + hex(8);

function span(traceId: string, parent: string | undefined, name: string, at: number, values: object): Span {
  const attributes = Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({
      key,
      value: typeof value === 'number' ? { intValue: value } : { stringValue: value },
    }));
  const [startTimeUnixNano, endTimeUnixNano] = [`${1.8e12 + at}000000`, `${1.8e12 + at + 1}000000`];
  return {
    traceId,
    spanId: hex(8),
    parentSpanId: parent,
    name,
    kind: 1,
    startTimeUnixNano,
    endTimeUnixNano,
    attributes,
  };
}

export type Fate = 'healthy' | 'deadlock' | 'livelock';

/** Each agent waits for the next one's message. */
export function actsOf(fate: Fate): Act[] {
  const next = (at: number): string => TEAM[(at + 1) % TEAM.length] as string;
  const joins = TEAM.map((agent): Act => ['register', agent]);
  if (fate === 'deadlock') return [...joins, ...TEAM.map((agent, at): Act => ['wait_for', agent, next(at)])];
  const isStuck = fate === 'livelock';
  const lap = (): Act[] =>
    TEAM.flatMap((agent, at): Act[] => [
      ['wait_for', next(at), agent],
      ['send', agent, next(at), isStuck ? agent.padEnd(32) : hex(16)],
      ['release', next(at), agent],
    ]);
  const laps = Array.from({ length: isStuck ? 5 : randomInt(1, 4) }, lap);
  return [...joins, ...laps.flat(), ...TEAM.map((agent): Act => ['complete', agent])];
}

/** A trace of explicit events, 10 ms apart. */
export function eventSpans(workflow: string, acts: readonly Act[], from = 0, trace = newTrace()): Span[] {
  const parent = hex(8);
  return acts.map(([type, agent, target, hash], at) =>
    span(trace, parent, type, from + 10 * at, {
      'tangle.workflow.id': workflow,
      'tangle.agent.id': agent,
      'tangle.event.type': type,
      'tangle.target.agent': target,
      'tangle.message.hash': hash,
    }),
  );
}

export function webTrace(): Span[] {
  const [trace, root] = [newTrace(), hex(8)];
  return Array.from({ length: 5 }, (_, at) => {
    const call = span(trace, at === 4 ? undefined : root, 'GET /orders/:id', at, {
      'http.request.method': 'GET',
      'http.route': '/orders/:id',
      'http.response.status_code': 200,
      'url.full': `https://shop.example.com/orders/${hex(6)}`,
      'server.address': 'shop.example.com',
      'server.port': 443,
      'network.protocol.version': '1.1',
      'user_agent.original': 'checkout-service/4.2 (linux; x64)',
    });
    return at === 4 ? { ...call, spanId: root } : call;
  });
}
