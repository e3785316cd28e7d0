// The requests that the fuzzers start from. Most are short, so that a mutation is likely to hit something that is read.
import { fileURLToPath } from 'node:url';
import { findCaptures, readCapture } from '../../bench/accuracy/captures.ts';
import { ATTRIBUTE_NAMES } from '../../src/dialects/registry.ts';
import { REQUEST_MESSAGES } from '../../src/otlp/schema.ts';
import { SPELLINGS, storyOf } from '../dialects/spellings.ts';
import { seeded } from '../simulation/random.ts';
import { AgentRun } from '../support/agent-run.ts';
import {
  DEADLOCK,
  decode,
  EXCHANGE,
  encode,
  eventAttributes,
  jsonRequest,
  newId,
  rounds,
  script,
  span,
} from '../support/otlp.ts';

const CAPTURES = fileURLToPath(new URL('../captures', import.meta.url));
const ITEMS_IN_A_PIECE = 3;
const RESOURCE = { 'service.name': 'shop', 'service.instance.id': 'one' };
const CLIENT = { ...RESOURCE, 'tangle.client.id': 'client' };
const PATHS = {
  traces: ['resourceSpans', 'scopeSpans', 'spans'],
  logs: ['resourceLogs', 'scopeLogs', 'logRecords'],
};
const isId = (key) => /^(?:trace|span|parentSpan)Id$/.test(key);
const json = JSON.stringify;

export function requestOf(signal, resource, items) {
  const [resources, scopes, list] = PATHS[signal];
  return { [resources]: [{ resource, [scopes]: [{ [list]: items }] }] };
}

function seedOf(signal, request) {
  const protobuf = encode(REQUEST_MESSAGES[signal], request);
  const text = json(request, function (key, value) {
    return Buffer.isBuffer(this[key]) ? this[key].toString(isId(key) ? 'hex' : 'base64') : value;
  });
  return { signal, protobuf, json: Buffer.from(text) };
}

const seedWith = (signal, resource, items) => ({
  ...seedOf(signal, requestOf(signal, resource, items)),
  resource,
  items,
});

const isRead = ({ key }) => ATTRIBUTE_NAMES.has(key);

async function captured() {
  const [wholes, pieces] = [[], []];
  for (const name of await findCaptures(CAPTURES)) {
    for (const { signal, body } of (await readCapture(CAPTURES, name)).requests) {
      const [resources, scopes, list] = PATHS[signal];
      const [group] = decode(REQUEST_MESSAGES[signal], body)[resources];
      const items = group[scopes].flatMap((scope) => scope[list]);
      wholes.push(seedWith(signal, group.resource, items));
      const lean = items.map((item) => ({ ...item, attributes: item.attributes.filter(isRead) }));
      const resource = { attributes: group.resource.attributes.filter(isRead) };
      for (let at = 0; at < lean.length; at += ITEMS_IN_A_PIECE)
        pieces.push(seedWith(signal, resource, lean.slice(at, at + ITEMS_IN_A_PIECE)));
    }
  }
  return { wholes, pieces };
}

function graphRun() {
  const [trace, parent] = [newId(16), newId(8)];
  const node = (name, step) => ({
    'openinference.span.kind': 'CHAIN',
    metadata: json({
      langgraph_node: name,
      langgraph_step: step,
      langgraph_checkpoint_ns: `${name}:${step}`,
    }),
    'input.value': json({ items: ['a', 'b'], iteration: step }),
    'output.value': json({ iteration: step, messages: [{ type: 'ai', name, content: 'No.' }] }),
  });
  const run = { 'openinference.span.kind': 'CHAIN', metadata: json({ ls_integration: 'langgraph' }) };
  return [
    ...rounds(5, ['writer', 'editor']).map((name, step) =>
      span({ trace, parent, name, at: 10 * step, end: 10 * step + 5, attributes: node(name, step) }),
    ),
    span({ trace, id: parent, name: 'LangGraph', end: 100, attributes: run, error: 'GraphRecursionError' }),
  ];
}

function clientRun() {
  const [trace, parent] = [newId(16), newId(8)];
  const details = (step) => ({
    'tangle.node.namespace': 'a:1',
    'tangle.node.step': step,
    'tangle.node.duration_us': 900,
    'tangle.node.figures': 'f',
    'tangle.span.kind': 'tool',
  });
  return ['register', ...rounds(4, ['send']), 'span_open', 'span_close', 'span_open'].map((type, step) => {
    const event = eventAttributes({
      workflow: 'client',
      agent: 'a',
      type,
      hash: 'h',
      resource: 'list',
      sequence: step,
    });
    return span({ trace, parent, at: 10 * step, attributes: { ...event, ...details(step) } });
  });
}

function writtenRuns() {
  const call = () => ({ input: { page: 1 }, result: 'Still pending (attempt 2).' });
  const events = ['a', 'b'].map((agent, at) => ({
    attributes: eventAttributes({ type: 'wait_for', agent, target: 'ba'[at] }),
  }));
  return [
    ...Object.values(SPELLINGS).flatMap((spelling) => [1, 5].map((laps) => [storyOf(spelling, laps, call)])),
    [script(['a register', ...DEADLOCK], { workflow: 'waits' })],
    [script([...DEADLOCK, 'a release b', 'a progress', 'a complete', 'b cancel'], { workflow: 'ends' })],
    [script(rounds(4, EXCHANGE), { workflow: 'talk' })],
    [script(rounds(4, ['a handoff b', 'b handoff a']), { workflow: 'handoffs' })],
    [[span({ attributes: { 'tangle.workflow.id': 'carried' }, events })]],
    [
      new AgentRun().ask('wait_for_agent', { agent: 'b' }, 'a').ask('wait_for_agent', { agent: 'a' }, 'b')
        .spans,
    ],
    [new AgentRun().use('fetch', {}, undefined, { error: 'Timeout\n  at fetch' }).add('GET', {}).end().spans],
    [graphRun()],
    [clientRun(), CLIENT],
  ];
}

/** The helpers make random ids, and a seed must give the same inputs each time. */
function written() {
  const random = seeded(1);
  const ids = new Map();
  const settle = (id) => ids.getOrInsertComputed(id, () => random.hex(id.length / 2));
  return writtenRuns().map(([spans, attributes = RESOURCE]) => {
    const text = json(jsonRequest(spans, attributes)).replace(
      /(?<=["_])(?:[0-9a-f]{32}|[0-9a-f]{16}|[0-9a-f]{12})(?=[\\"])/g,
      settle,
    );
    const request = JSON.parse(text, (key, value) => (isId(key) ? Buffer.from(value, 'hex') : value));
    const [{ resource, scopeSpans }] = request.resourceSpans;
    return seedWith('traces', resource, scopeSpans[0].spans);
  });
}

function metricsSeed() {
  const { resource } = jsonRequest([], RESOURCE).resourceSpans[0];
  const point = {
    timeUnixNano: '1798761600000000000',
    attributes: [{ key: 'k', value: { bytesValue: Buffer.of(1, 2) } }],
  };
  const metrics = [
    { name: 'up', gauge: { dataPoints: [{ ...point, asDouble: 0.5 }] } },
    {
      name: 'calls',
      sum: { isMonotonic: true, aggregationTemporality: 2, dataPoints: [{ ...point, asInt: '-7' }] },
    },
    {
      name: 'time',
      histogram: { dataPoints: [{ ...point, count: '3', bucketCounts: [0, 3], explicitBounds: [1.5] }] },
    },
    {
      name: 'size',
      exponentialHistogram: {
        dataPoints: [{ ...point, scale: -2, positive: { offset: -1, bucketCounts: [1] } }],
      },
    },
  ];
  return seedOf('metrics', { resourceMetrics: [{ resource, scopeMetrics: [{ metrics }] }] });
}

const { wholes, pieces } = await captured();
const stories = written();
const metrics = metricsSeed();

export const SEEDS = [...wholes, ...pieces, ...stories, metrics];

/** A seed of traces or logs. */
export const pickItems = (random) =>
  random.pick(random.chance(0.01) ? wholes : random.chance(0.5) ? pieces : stories);
export const pickSeed = (random) => (random.chance(0.05) ? metrics : pickItems(random));
