import { afterEach, expect, test, vi } from 'vitest';
import { parseJson } from '../../src/dialects/content/json.ts';
import { productOf } from '../../src/dialects/content/product.ts';
import { MAX_CONTENT_BYTES } from '../../src/otlp/stand-in.ts';
import { AgentRun, alarmsOf } from '../support/agent-run.ts';
import { eventSpan, protobufRequest, span } from '../support/otlp.ts';
import { Pipeline } from '../support/pipeline.ts';
import { eventsIn, textsOf } from './events.ts';

afterEach(() => vi.restoreAllMocks());

const records = (count) => Array.from({ length: count }, (_, id) => ({ id, note: 'a "quoted" [word], \\' }));

test('megabytes of ordinary JSON are parsed', () => {
  expect(parseJson(JSON.stringify(records(80_000)))).toHaveLength(80_000);
  expect(parseJson(JSON.stringify(['\\"[{,'.repeat(400_000)]))).toHaveLength(1);
});

test.each([
  ['dense', `[${'{},'.repeat(300_000)}{}]`],
  ['deep', '['.repeat(100_000) + ']'.repeat(100_000)],
])('JSON that is too %s is compared as text, and never parsed', (_, json) => {
  const parse = vi.spyOn(JSON, 'parse');
  expect(productOf(json, 'result').text === json).toBe(true);
  expect(parse.mock.calls.length).toBe(0);
});

test.each([
  ['dense', `[${'{},'.repeat(1000)}{}]`, 300],
  ['malformed', '{"}', 100],
])('JSON in strings shares one allowance, where it is %s', (_, inner, most) => {
  const json = JSON.stringify(Array(1000).fill(inner));
  const parse = vi.spyOn(JSON, 'parse');
  productOf(json, 'result');
  expect(parse.mock.calls.length).toBeLessThan(most);
});

test('log lines and Python dictionaries do not use the allowance up', () => {
  const lines = Array(200).fill(['[INFO] Done.', "{'a': 1}"]).flat();
  const textAt = (time) => productOf(JSON.stringify([...lines, JSON.stringify({ time })]), 'result').text;
  expect(textAt(1)).toBe(textAt(2));
});

test('histories inside histories are read once', () => {
  let content = 'Why?';
  for (let level = 0; level < 15; level++) content = ['before', { role: 'user', content }];
  expect(productOf(JSON.stringify(content), 'result').said).toBe('Why?');
});

test.each([
  ['the same', () => 'a', ['livelock:clerk']],
  ['different', (lap) => `${lap}`, []],
])(
  'results that are too large to read are compared by their bytes, when they are %s',
  (_, endAt, verdicts) => {
    const body = 'a'.repeat(MAX_CONTENT_BYTES);
    const run = new AgentRun().agent('clerk', (run) =>
      run.times(6, (_, lap) => run.use('fetch', {}, body + endAt(lap))),
    );
    expect(alarmsOf(new Pipeline().send(run.spans).wait()).map(({ signature }) => signature)).toEqual(
      verdicts,
    );
  },
);

// A pattern that backtracks over these runs for minutes, and so into the time limit of the test.
test.each([
  [
    'an error of blank lines and dots',
    1,
    { 'exception.message': 'x', 'exception.type': `${'\n'.repeat(6000)}${'.'.repeat(6000)}` },
  ],
  ['prompts of backslashes', 10_000, { 'gen_ai.input.messages': '\\'.repeat(4096) }],
])('%s can be read', (_, count, attributes) => {
  const operation = count === 1 ? 'execute_tool' : 'chat';
  const request = protobufRequest([
    span({
      parent: 'ab'.repeat(8),
      attributes: { 'gen_ai.operation.name': operation },
      events: [{ attributes }],
    }),
  ]);
  const { events } = eventsIn([{ body: Buffer.alloc(count * request.length, request) }]);
  expect(events.filter(({ type }) => type === 'step')).toHaveLength(count);
});

const LONG = 'n'.repeat(1_000_000);

test.each(['agent', 'target'])('an explicit event with a huge %s is rejected', (field) => {
  const body = protobufRequest([
    eventSpan({ workflow: 'w', type: 'wait_for', agent: 'a', target: 'b', [field]: LONG }),
  ]);
  expect(eventsIn([{ body }])).toEqual({
    events: [],
    rejections: [expect.stringMatching(/longer than 256/)],
  });
});

const inGraph = (prefix) => ({
  [`${prefix}langgraph_node`]: 'model',
  [`${prefix}langgraph_checkpoint_ns`]: 'model:1',
  [`${prefix}lc_agent_name`]: LONG,
});
const teamMessage = (message) => ({
  message_context: '"output_topic_',
  message: JSON.stringify({ message }),
});

test.each([
  { 'tangle.event.type': 'span_open', 'tangle.resource': LONG },
  { 'tangle.event.type': 'register', 'tangle.agent.id': 'a', 'tangle.node.namespace': LONG },
  { 'gen_ai.tool.name': LONG, 'gen_ai.agent.name': LONG },
  { 'gen_ai.operation.name': 'execute_tool', 'tangle.agent.id': LONG },
  { 'gen_ai.output.messages': JSON.stringify({ type: 'tool_call', name: LONG, arguments: {} }) },
  { 'openinference.span.kind': 'TOOL', 'tool.name': LONG, 'agent.name': LONG },
  { 'openinference.span.kind': 'LLM', metadata: JSON.stringify({ langgraph_node: LONG }) },
  { 'langsmith.span.kind': 'chain' },
  { 'langsmith.span.kind': 'llm', ...inGraph('langsmith.metadata.') },
  { 'traceloop.span.kind': 'agent', 'traceloop.entity.name': LONG },
  { 'traceloop.span.kind': 'tool', ...inGraph('traceloop.association.properties.') },
  { 'ai.operationId': 'ai.toolCall', 'ai.telemetry.functionId': LONG, 'ai.toolCall.name': LONG },
  { 'mastra.span.type': 'model_inference', 'gen_ai.agent.name': LONG },
  teamMessage({ type: 'ToolCallExecutionEvent', source: LONG, content: [{ name: LONG }] }),
])('huge names are cut, in spelling %#', (attributes) => {
  const resource = { 'service.name': LONG, 'deployment.environment': LONG, 'tangle.client.id': LONG };
  const body = protobufRequest([span({ name: LONG, parent: 'ab'.repeat(8), attributes })], resource);
  const lengths = eventsIn([{ body }])
    .events.flatMap(textsOf)
    .map(({ length }) => length);
  expect(Math.max(...lengths)).toBe(256);
});

test.each([4095, 4096, 10_000])('each of %i times in a log is masked', (lines) => {
  expect(productOf('at 10:00:01 '.repeat(lines), 'result').text).toBe('at \0 '.repeat(lines).trim());
});

test.each(['1e999', '-Infinity'])('a sequence number of %s is none', (sequence) => {
  const body = protobufRequest([eventSpan({ workflow: 'w', type: 'progress', sequence })]);
  expect(eventsIn([{ body }]).events).toMatchObject([{ sequence: 0 }]);
});
