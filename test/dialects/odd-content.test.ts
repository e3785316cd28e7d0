// A dialect that throws takes its thread's workflows with it, so no content may make one throw.
import { fileURLToPath } from 'node:url';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCaptures, readCapture } from '../../bench/accuracy/captures.ts';
import { ATTRIBUTE_NAMES } from '../../src/dialects/registry.ts';
import { DEADLOCK, decode, encode, script, span, spansIn } from '../support/otlp.ts';
import { Pipeline } from '../support/pipeline.ts';

const RUNS = { seed: 3, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };
const CONFIG = { detectors: { deadlock: { wait_tools: [{ tool: 'tool', argument: 'name' }] } } };
const ROOT = fileURLToPath(new URL('../captures', import.meta.url));

// biome-ignore format: a list of words
const WORDS = [
  'role', 'type', 'content', 'parts', 'name', 'id', 'lc', 'kwargs', 'data', 'tool_calls', 'toolCalls', 'function',
  'arguments', 'input', 'inputs', 'input_str', 'output', 'outputs', 'message', 'messages', 'choices', 'generations',
  'model', 'text', 'tool', 'tool_call', 'assistant', 'user', 'round', 'source', 'models_usage', 'langgraph_node',
  'langgraph_step', 'langgraph_checkpoint_ns', 'ls_integration', 'langgraph', 'ToolCallExecutionEvent',
  'ToolCallRequestEvent', 'output_topic_', 'LLM', 'TOOL', 'AGENT', 'llm', 'chain', 'chat', 'execute_tool',
  'invoke_agent', 'ai.toolCall', 'ai.generateText.doGenerate', 'model_step', 'model_chunk', 'model_inference',
  '__proto__', 'toString', 'valueOf', '',
];
const word = fc.constantFrom(...WORDS);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    word,
    fc.constantFrom(null, true, 1, -1e300),
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(word, tie('json'), { maxKeys: 6 }),
  ),
}));
const value = fc.oneof(word, json.map(JSON.stringify), fc.nat());
const names = [...ATTRIBUTE_NAMES].filter((name) => !name.startsWith('tangle.'));
const id = fc.constantFrom('11', '22', '33', '44').map((byte) => byte.repeat(8));

function expectOthersUnharmed(pipeline) {
  pipeline.send(script(DEADLOCK)).wait().wait(700_000);
  expect(pipeline.verdicts).toContain('confirmed deadlock:a:b');
}

test('any values in the attributes that we read, and spans that are their own ancestors', async () => {
  const attributes = fc.dictionary(fc.constantFrom(...names), value, { minKeys: 8, maxKeys: 30 });
  const spans = fc.array(fc.record({ id, parent: id, name: word, at: fc.nat(9), attributes }), {
    minLength: 4,
  });
  const property = fc.property(spans, (each) => {
    const trace = 'ab'.repeat(16);
    expectOthersUnharmed(new Pipeline(CONFIG).send(each.map((fields) => span({ trace, ...fields }))));
  });
  await fc.assert(property, RUNS);
});

test('an object where a number belongs', () => {
  const metadata = JSON.stringify({ langgraph_node: 'a', langgraph_step: { toString: 1 } });
  expectOthersUnharmed(
    new Pipeline().send([span({ attributes: { 'openinference.span.kind': 'LLM', metadata } })]),
  );
});

test('real spans with a part of their content replaced', async () => {
  const captures = await Promise.all((await findCaptures(ROOT)).map((name) => readCapture(ROOT, name)));
  const bodies = captures.flatMap(({ requests }) => requests.filter(({ signal }) => signal === 'traces'));
  const property = fc.property(fc.nat(bodies.length - 1), word, json, (at, key, replacement) => {
    const request = decode('TraceRequest', bodies[at].body);
    const spans = spansIn(request);
    for (const { value } of spans.flatMap(({ attributes }) => attributes)) {
      if (!/^\[?\{"/.test(value.stringValue)) continue;
      const changed = JSON.parse(value.stringValue, (name, was) => (name === key ? replacement : was));
      value.stringValue = JSON.stringify(changed);
    }
    expectOthersUnharmed(new Pipeline(CONFIG).sendBytes(encode('TraceRequest', request)));
  });
  await fc.assert(property, RUNS);
});
