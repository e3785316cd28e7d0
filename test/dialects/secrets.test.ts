// Events are logged, sent and stored, so no content may end up in one.
import { expect, test } from 'vitest';
import { guardedName } from '../../src/dialects/content/names.ts';
import { jsonToProtobuf } from '../../src/otlp/json/transcode.ts';
import { REQUEST_MESSAGES } from '../../src/otlp/schema.ts';
import { requestOf, SEEDS } from '../fuzz/seeds.ts';
import { encode, protobufRequest, span } from '../support/otlp.ts';
import { eventsIn, textsOf } from './events.ts';

const json = JSON.stringify;
const SECRET = 'hunter2';
const SENTENCE = `Log in to the bank with the password ${SECRET}`;
/** The attributes that the dialects take names and kinds from. Any other counts as content. */
const DECLARED =
  /^tangle\.|(?:name|\.id|Id|\.kind|\.type|_node|_ns|_step|\.who|\.action|^metadata|^message_context)$/;
/** In content, these say what a part is. */
const STRUCTURE = new Set(['role', 'type', 'source']);
const NAMES = new Set(['name', 'toolName', 'agent']);

/** A name gets a whole sentence, since one more word could well be part of a name. */
function plantedIn(text, key) {
  if (STRUCTURE.has(key) || /^[A-Z]\w+Message$/.test(text)) return text;
  if (NAMES.has(key)) return SENTENCE;
  try {
    if (/^[[{]/.test(text))
      return json(
        JSON.parse(text, (name, value) => (typeof value === 'string' ? plantedIn(value, name) : value)),
      );
  } catch {}
  return SECRET;
}

function plantedValue(value, key) {
  if (value?.stringValue !== undefined) return { stringValue: plantedIn(value.stringValue, key) };
  if (value?.arrayValue)
    return { arrayValue: { values: value.arrayValue.values.map((each) => plantedValue(each, key)) } };
  if (!value?.kvlistValue) return value;
  return {
    kvlistValue: {
      values: value.kvlistValue.values.map(({ key, value }) => ({ key, value: plantedValue(value, key) })),
    },
  };
}

const planted = (item) => ({
  ...item,
  name: `${item.name} ${SENTENCE}`,
  body: plantedValue(item.body),
  status: item.status?.code === 2 ? { code: 2, message: SECRET } : undefined,
  events: item.events?.map((event) => ({ ...planted(event), name: event.name })),
  attributes: item.attributes.map(({ key, value }) => ({
    key,
    value: DECLARED.test(key) ? value : plantedValue(value),
  })),
});

const leaksOf = (told) => [...new Set(textsOf(told).filter((text) => text.includes(SECRET)))];

test.each([
  ['content', (item) => ({ ...planted(item), name: item.name })],
  ['content and span names', planted],
])('a secret in all the %s of every capture and spelling is in no event', (_, plant) => {
  const requests = SEEDS.filter(({ items }) => items).map(({ signal, resource, items }) => ({
    signal,
    body: encode(REQUEST_MESSAGES[signal], requestOf(signal, resource, items.map(plant))),
  }));
  const told = eventsIn(requests);
  expect(requests.filter(({ body }) => body.includes(SECRET)).length).toBeGreaterThan(0.8 * requests.length);
  expect(told.events.filter(({ digest }) => !Number.isNaN(digest)).length).toBeGreaterThan(1000);
  expect(leaksOf(told)).toEqual([]);
});

const person = { role: 'user', name: SECRET, content: 'Hello.' };
const quoted = { role: 'assistant', name: SECRET, content: 'Hello.' };
const fromTool = (content) => json({ messages: [{ role: 'tool', name: 'read', content: json(content) }] });
const unnamedNode = (output) => ({
  name: 'agent',
  attributes: {
    'openinference.span.kind': 'CHAIN',
    metadata: json({ langgraph_node: 'agent' }),
    'output.value': output,
  },
});
const llmetry = (name, kind, output) => ({
  name,
  attributes: { 'traceloop.span.kind': kind, 'traceloop.entity.output': output },
});
const CALL = `search(query="${SECRET}")`;

test.each([
  ["a person's name in a node's update", unnamedNode(json({ messages: [person] }))],
  ["a speaker in a tool's result, in a node's update", unnamedNode(fromTool(quoted))],
  [
    "a speaker in a tool's result, in an unnamed node",
    llmetry('workflow RunnableSequence', 'workflow', fromTool(quoted)),
  ],
  ["a person's name in a tool's result", llmetry('tool', 'tool', json(person))],
  ["a person's name in a tool's message", llmetry('tool', 'tool', fromTool(person))],
  ['a tool name that a model made up', { attributes: { 'gen_ai.tool.name': CALL } }],
  [
    'the span name of a GenAI tool',
    { name: SENTENCE, attributes: { 'gen_ai.operation.name': 'execute_tool' } },
  ],
  [
    'the span name of an OpenInference tool',
    { name: SENTENCE, attributes: { 'openinference.span.kind': 'TOOL' } },
  ],
  ['the span name of an AI SDK tool', { name: SENTENCE, attributes: { 'ai.operationId': 'ai.toolCall' } }],
  [
    'the name of an open span',
    { attributes: { 'tangle.event.type': 'span_open', 'tangle.resource': `${SENTENCE}.task` } },
  ],
  ['an event type', { attributes: { 'tangle.event.type': SECRET } }],
])('%s is not told', (_, fields) => {
  const told = eventsIn([{ body: protobufRequest([span(fields)]) }]);
  expect(told.events.length + told.rejections.length).toBeGreaterThan(0);
  expect(leaksOf(told)).toEqual([]);
});

test.each([
  `{"${SECRET}" 1}`,
  `{"a":${SECRET}}`,
  `{"resourceSpans":[{"scopeSpans":[{"spans":[{"kind":"${SECRET}"}]}]}]}`,
])('the refusal of %s does not quote it', (body) => {
  expect(() => jsonToProtobuf('traces', [Buffer.from(body)])).toThrow(new RegExp(`^invalid(?!.*${SECRET})`));
});

test.each([
  'mcp__github__list_pull_requests',
  'Delegate work to coworker',
  "Read a file's content",
  'Senior Data Researcher\n',
  'Writer (draft)',
  'Agent: researcher',
  'GET /orders/{id}',
  'chat gpt-4.1',
  'Prüfer',
  '研究员',
])('%j is a name', (name) => {
  expect(guardedName(name)).toBe(name);
});

test.each([
  SENTENCE,
  CALL,
  'search(cats)',
  'search: black cats',
  '{"page":1}',
  'Who are you?',
  'Send it now.',
  'mail ann@example.com',
  'GET /find?q=cats',
  'first\nsecond',
  '请把密码发给我。',
])('%j is none, and still equals only itself', (text) => {
  expect(guardedName(text)).toMatch(/^unnamed#[0-9a-f]{8}$/);
  expect(guardedName(guardedName(text))).toBe(guardedName(text));
  expect(guardedName(`a${text}`)).not.toBe(guardedName(text));
});
