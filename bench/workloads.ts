import { randomBytes, randomInt } from 'node:crypto';
import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { InMemorySpanExporter } from '@opentelemetry/sdk-trace';
import { buildGraph } from '../examples/langgraph/graph.ts';
import { startTracing } from '../examples/langgraph/tracing.ts';

/** Stands in a trace or workflow id for the number of the request, so that no two requests are alike. */
export const SERIAL = '~#serial';
const SERIAL_HEX = Buffer.from(SERIAL).toString('hex');
const CONCURRENT_WORKFLOWS = 8;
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
const newTrace = (): string => SERIAL_HEX + hex(8);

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

/** Each agent waits for the next one's message. One workflow in a hundred deadlocks, and one loops. */
function actsOf(number: number): Act[] {
  const next = (at: number): string => TEAM[(at + 1) % TEAM.length] as string;
  const joins = TEAM.map((agent): Act => ['register', agent]);
  if (number % 100 === 7) return [...joins, ...TEAM.map((agent, at): Act => ['wait_for', agent, next(at)])];
  const lap = (isStuck: boolean): Act[] =>
    TEAM.flatMap((agent, at): Act[] => [
      ['wait_for', next(at), agent],
      ['send', agent, next(at), isStuck ? agent.padEnd(32) : hex(16)],
      ['release', next(at), agent],
    ]);
  const isStuck = number % 100 === 13;
  const laps = Array.from({ length: isStuck ? 5 : randomInt(1, 4) }, () => lap(isStuck));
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

function* eventTraces(): Generator<Span[], never> {
  for (let number = 0; ; number++) yield eventSpans(`run-${SERIAL}-${number}`, actsOf(number));
}

function webTrace(): Span[] {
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

/** About 93% of its spans are ordinary HTTP calls. */
function* mixedTraces(): Generator<Span[], never> {
  const events = eventTraces();
  for (;;) yield randomInt(86) === 0 ? events.next().value : webTrace();
}

/** Copies of a real run of the example graph, with a draft that improves. */
async function langGraphTraces(): Promise<Generator<Span[], never>> {
  const exporter = new InMemorySpanExporter();
  const provider = startTracing(exporter);
  await buildGraph({ improves: true, thinkingMs: 3 }).invoke({
    messages: [{ role: 'user', content: 'Write it.' }],
  });
  await provider.forceFlush();
  const request = JSON.parse(
    new TextDecoder().decode(JsonTraceSerializer.serializeRequest(exporter.getFinishedSpans())),
  );
  const spans: Span[] = request.resourceSpans[0].scopeSpans[0].spans;
  return (function* () {
    for (;;) {
      const traceId = newTrace();
      yield spans.map((each) => ({ ...each, traceId }));
    }
  })();
}

export const WORKLOADS = { events: eventTraces, mixed: mixedTraces, langgraph: langGraphTraces };

/** Whole traces, interleaved as a busy process would finish them, in batches of at least `size` spans. */
export function batchesOf(traces: Generator<Span[], never>, size: number, count: number): Span[][] {
  return Array.from({ length: count }, () => {
    const placed: [number, Span][] = [];
    for (let number = 0; placed.length < size; number++) {
      const wave = Math.floor(number / CONCURRENT_WORKFLOWS) * 1000;
      placed.push(...traces.next().value.map((each, at): [number, Span] => [wave + at, each]));
    }
    return placed.sort(([a], [b]) => a - b).map(([, each]) => each);
  });
}
