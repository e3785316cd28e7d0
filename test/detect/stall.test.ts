import { expect, test } from 'vitest';
import { AgentRun, alarmsOf } from '../support/agent-run.ts';
import { newId, script, span } from '../support/otlp.ts';
import { GRACE, Pipeline } from '../support/pipeline.ts';

const AFTER = 600_000;
const POD = { 'service.name': 'shop', 'service.instance.id': 'pod-1' };
const WAIT_TOOLS = { detectors: { deadlock: { wait_tools: [{ tool: 'await', argument: 'peer' }] } } };

const silent = (spans, config) => new Pipeline(config).send(spans, POD).wait(AFTER + GRACE);
const hung = () => new AgentRun().ask('fetch_rates', { from: 'EUR' }, 'pricer');
const laterRequest = [span({ at: AFTER + 5000 })];

test('a tool that never returns is a stall, which says who waits on what and since when', () => {
  const pipeline = new Pipeline().send(hung().spans, POD).wait(AFTER - 1);
  expect(pipeline.detections).toEqual([]);
  expect(pipeline.wait(GRACE + 1).detections).toMatchObject([
    {
      type: 'stall',
      status: 'confirmed',
      certainty: 'timeout',
      agents: ['pricer'],
      summary: expect.stringMatching(
        /^Since 2027-01-01T00:00:00Z, pricer has been waiting for the tool fetch_rates/,
      ),
      evidence: [
        { agent: 'pricer', pending: 'tool_call', tool: 'fetch_rates', since: '2027-01-01T00:00:00.100Z' },
      ],
    },
  ]);
});

test('it is a warning once the same process is heard from', () => {
  const pipeline = silent(hung().spans);
  expect(alarmsOf(pipeline)).toEqual([]);
  expect(alarmsOf(pipeline.send(laterRequest, POD).wait())).toMatchObject([
    { type: 'stall', severity: 'warning' },
  ]);
});

test('a deploy that kills a hundred runs pages nobody', () => {
  const pipeline = silent(Array.from({ length: 100 }, () => hung().spans).flat());
  pipeline.send(laterRequest, { ...POD, 'service.instance.id': 'pod-2' }).wait();
  expect(pipeline.announced.map(({ severity }) => severity)).toEqual(Array(100).fill('info'));
  expect(pipeline.wait(3_600_000).detections.filter(({ status }) => status === 'confirmed')).toEqual([]);
});

test('a resource that does not tell processes apart proves none alive', () => {
  const service = { 'service.name': 'shop' };
  const pipeline = new Pipeline()
    .send(hung().spans, service)
    .send(laterRequest, service)
    .wait(AFTER + GRACE);
  expect(pipeline.detections).toMatchObject([{ type: 'stall', severity: 'info' }]);
});

test('a hung run is still found after many others have put it to sleep', () => {
  const pipeline = new Pipeline().send(hung().spans, POD);
  for (let at = 0; at < 60; at++)
    pipeline.send(script(Array(100).fill('a register'), { workflow: `w${at}` }));
  expect(pipeline.wait(AFTER + GRACE).verdicts).toEqual(['confirmed stall:pricer']);
});

test('a stall is found when workflows are forgotten sooner than that', () => {
  const pipeline = new Pipeline({ limits: { workflow_idle: '1m' } }).send(hung().spans, POD).wait(120_000);
  expect(pipeline.wait(AFTER).announced).toMatchObject([{ type: 'stall' }]);
});

test('it is resolved when the run goes on', () => {
  const run = hung();
  const pipeline = silent(run.spans);
  run.pause(AFTER * 2).say('The rates have come.', { agent: 'pricer' });
  expect(pipeline.send(run.spans.slice(1), POD).verdicts).toEqual(['resolved stall:pricer new_work']);
});

test('our own span, coming back, does not resolve it', () => {
  const { spans, trace } = hung();
  const ours = span({
    trace,
    parent: spans[0].spanId,
    at: AFTER,
    attributes: { 'tangle.detection.id': 'x' },
  });
  expect(silent(spans).send([ours]).verdicts).toEqual(['confirmed stall:pricer']);
});

test("a model call that hangs after a lap of its agent's loop is a stall", () => {
  const lap = (run) => run.within({ 'gen_ai.operation.name': 'agent_step' }, () => run.use('find', {}, 'x'));
  expect(silent(lap(new AgentRun()).spans).detections).toMatchObject([{ evidence: [{ pending: 'turn' }] }]);
  expect(silent(new AgentRun().agent('a', lap).spans).detections).toEqual([]);
});

test('so is a graph that stops between two nodes, until its run ends', () => {
  const [trace, run] = ['ab'.repeat(16), 'cd'.repeat(8)];
  const chain = (metadata) => ({ 'openinference.span.kind': 'CHAIN', metadata: JSON.stringify(metadata) });
  const node = span({ trace, parent: run, name: 'plan', attributes: chain({ langgraph_node: 'plan' }) });
  const whole = span({
    trace,
    id: run,
    parent: 'ef'.repeat(8),
    attributes: chain({ ls_integration: 'langgraph' }),
  });
  expect(silent([node]).detections).toMatchObject([
    { summary: expect.stringContaining('its next step after plan') },
  ]);
  expect(silent([node, whole]).detections).toEqual([]);
});

test('a chain of explicit waits is a stall', () => {
  expect(silent(script(['a wait_for b', 'b wait_for c'])).detections).toMatchObject([
    { type: 'stall', agents: ['a', 'b'], evidence: [{ waits_for: 'b' }, { waits_for: 'c' }] },
  ]);
});

test.each([
  ['ended in an error', () => hung().end('timed out')],
  ['paused for a person, and lost its root', () => new AgentRun().agent('a', (run) => run.ask('refund', {}))],
  [
    'finished, and lost its root',
    () => new AgentRun().agent('a', (run) => run.use('find', {}, 'x').say('Done.')),
  ],
  ['has tools that are not traced', () => hung().say('Done.', { agent: 'pricer' })],
])('a run that %s is no stall', (_, make) => {
  expect(silent(make().spans).detections).toEqual([]);
  const reversed = new Pipeline();
  for (const each of make().spans.reverse()) reversed.send([each]);
  expect(reversed.wait(AFTER + GRACE).detections).toEqual([]);
});

test("a long tool call that has spans of the application's inside it is at work", () => {
  const run = hung();
  const pipeline = new Pipeline().send(run.spans, POD);
  for (let minute = 1; minute <= 30; minute++) {
    pipeline
      .wait(60_000)
      .send([span({ trace: run.trace, parent: 'ab'.repeat(8), at: minute * 60_000 })], POD);
  }
  expect(pipeline.detections).toEqual([]);
});

test('calls of wait_tools that form a cycle are a deadlock, and no stall besides', () => {
  const run = new AgentRun().ask('await', { peer: 'b' }, 'a').ask('await', '{"peer":"a"}', 'b');
  expect(silent(run.spans, WAIT_TOOLS).verdicts).toEqual(['confirmed deadlock:a:b']);
  expect(silent(run.spans).verdicts).toEqual(['confirmed stall:a:b']);
});

test('an agent that is called "agent" is not taken for an unnamed one', () => {
  const run = new AgentRun().ask('await', { peer: 'b' }, 'agent').ask('await', { peer: 'agent' }, 'b');
  expect(silent(run.spans, WAIT_TOOLS).verdicts).toEqual(['confirmed deadlock:agent:b']);
  const looping = new AgentRun().agent('agent', (each) => each.times(6, () => each.use('find', {}, 'None.')));
  expect(silent(looping.spans).announced).toMatchObject([{ signature: 'livelock:agent' }]);
});

test("the tool's span closes its wait", () => {
  const run = new AgentRun().ask('await', { peer: 'b' }, 'a');
  run
    .add('await', { 'gen_ai.tool.name': 'await', 'gen_ai.agent.name': 'a' })
    .ask('await', { peer: 'a' }, 'b');
  expect(silent(run.spans, WAIT_TOOLS).detections).toMatchObject([
    { type: 'stall', agents: ['b'], summary: expect.stringContaining('b has been waiting for a') },
  ]);
});

test("in a workflow with an id, a trace's root clears what that trace had pending, and no other's", () => {
  const pipeline = new Pipeline();
  for (const tool of ['finished', 'hung']) {
    const trace = newId(16);
    const call = { type: 'tool_call', id: tool, name: tool, arguments: {} };
    const attributes = {
      'tangle.workflow.id': 'w',
      'gen_ai.operation.name': 'chat',
      'gen_ai.output.messages': JSON.stringify([{ role: 'assistant', parts: [call] }]),
    };
    pipeline.send([span({ trace, parent: newId(8), end: 10, attributes })]);
    if (tool === 'finished') pipeline.send([span({ trace, end: 20 })]);
  }
  expect(pipeline.wait(AFTER + GRACE).detections).toMatchObject([
    { type: 'stall', evidence: [{ tool: 'hung' }] },
  ]);
});

test('a client that states its wait again does not break the silence', () => {
  const client = { 'tangle.client.id': 'c' };
  const pipeline = new Pipeline().send(script(['a wait_for b']), client).wait(AFTER - 1);
  pipeline.send(script(['a register @0', 'a wait_for b @0']), client);
  expect(pipeline.wait(GRACE + 1).verdicts).toEqual(['confirmed stall:a']);
});
