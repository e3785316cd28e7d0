// The client beside an application's own tracing.
import { setTimeout as sleep } from 'node:timers/promises';
import { LangChainInstrumentation } from '@arizeai/openinference-instrumentation-langchain';
import * as callbacks from '@langchain/core/callbacks/manager';
import { FakeListChatModel } from '@langchain/core/utils/testing';
import { Annotation, END, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import {
  BatchSpanProcessor,
  InMemorySpanExporter,
  SimpleSpanProcessor,
  TracerProvider,
} from '@opentelemetry/sdk-trace';
import { describe, expect, onTestFinished, test } from 'vitest';
import { tangleConditionalEdge, tangleNode } from '../../clients/typescript/src/index.ts';
import { monitorOf } from '../support/monitor.ts';
import { launch } from '../support/sidecar.ts';

const LAPS = 6;
const State = Annotation.Root({ ...MessagesAnnotation.spec, tangle_workflow_id: Annotation() });
const instrumentation = new LangChainInstrumentation();
instrumentation.manuallyInstrument(callbacks);

async function traced(processorOptions) {
  const sidecar = await launch();
  const monitor = monitorOf(sidecar);
  const kept = new InMemorySpanExporter();
  const provider = new TracerProvider({
    spanProcessors: [
      ...(processorOptions ? [monitor.spanProcessor(processorOptions)] : []),
      new BatchSpanProcessor({
        exporter: new OTLPTraceExporter({ url: `http://${sidecar.addresses.http}/v1/traces` }),
      }),
      new SimpleSpanProcessor({ exporter: kept }),
    ],
  });
  instrumentation.setTracerProvider(provider);
  onTestFinished(() => provider.shutdown());
  return { sidecar, monitor, provider, kept };
}

async function reviewLoop({ monitor, provider, sidecar }, drafts) {
  let laps = 0;
  const agent = (name, responses) => {
    const model = new FakeListChatModel({ responses });
    // Real calls take longer than the millisecond to which spans are rounded.
    return tangleNode(monitor, name, async ({ messages }) => ({
      messages: [await sleep(3).then(() => model.invoke(messages))],
    }));
  };
  await new StateGraph(State)
    .addNode('write_node', agent('writer', drafts))
    .addNode('review_node', agent('reviewer', ['Not yet: it leaves the reader with questions.']))
    // Its earlier spans reach the sidecar before any node has shown the id.
    .addNode('prepare', () => ({ messages: ['Ready.'] }))
    .addNode('export', () => provider.forceFlush().then(() => ({})))
    .addEdge(START, 'prepare')
    .addEdge('prepare', 'export')
    .addEdge('export', 'write_node')
    .addConditionalEdges(
      'write_node',
      tangleConditionalEdge(monitor, 'writer', () => 'review_node'),
    )
    .addConditionalEdges(
      'review_node',
      tangleConditionalEdge(monitor, 'reviewer', () => (++laps < LAPS ? 'write_node' : END)),
    )
    .compile()
    .invoke({ tangle_workflow_id: 'w', messages: ['Go.'] });
  await monitor.close();
  await provider.forceFlush();
  for (const ms of [10_000, 10_000, 11 * 60_000]) await sidecar.wait(ms);
  return (await sidecar.detections()).toSorted((a, b) => a.type.localeCompare(b.type));
}

describe.each([
  ['without', undefined],
  ['with', {}],
])('beside OpenInference, %s the span processor', (_, processorOptions) => {
  test('a loop is one detection, under the names of the decorators, with each lap counted once', async () => {
    const loop = { workflow_id: 'w', agents: ['writer', 'reviewer'] };
    expect(
      await reviewLoop(await traced(processorOptions), ['Exports now run in the background.']),
    ).toMatchObject([
      { ...loop, type: 'coordination_deadlock', agents: { length: 2 }, laps: LAPS - 1 },
      { ...loop, type: 'livelock', certainty: 'exact', laps: LAPS },
    ]);
  });

  test('a loop in other words is still found', async () => {
    const drafts = [
      'Exports run in the background, and every customer gets a download link by email.',
      'Every customer gets a download link by email, as exports run in the background.',
      'A download link goes by email to every customer, and exports run in the background.',
      'In the background exports run, and by email every customer gets a download link.',
      'By email, every customer gets a link to download exports that run in the background.',
      'Exports are run in the background; a download link gets to every customer by email.',
    ];
    expect((await reviewLoop(await traced(processorOptions), drafts))[1]).toMatchObject({
      type: 'livelock',
      certainty: 'similar',
    });
  });
});

describe('the span processor', () => {
  test('stamps the workflow on the spans in and around a decorated node', async () => {
    const scene = await traced({});
    await reviewLoop(scene, ['Draft.']);
    const unstamped = scene.kept
      .getFinishedSpans()
      .filter(({ attributes }) => attributes['tangle.workflow.id'] !== 'w');
    // Those have ended before any node shows the id.
    expect(
      unstamped.filter(({ attributes }) => !/"(?:__start__|prepare|export)"/.test(attributes.metadata)),
    ).toEqual([]);
  });

  async function hanging(...line) {
    const scene = await traced({ announceAfterMs: 20 });
    let context = ROOT_CONTEXT;
    const spans = line.map(([name, attributes]) => {
      const span = scene.provider.getTracer('app').startSpan(name, { attributes }, context);
      context = trace.setSpan(context, span);
      return span;
    });
    const announced = () => scene.sidecar.metric('tangle_events_total{type="span_open"}');
    return { ...scene, spans, announced };
  }
  const AGENT = [
    'invoke_agent',
    { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'researcher' },
  ];
  const TOOL = ['execute_tool', { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'crawl' }];

  test.each([
    [[AGENT, TOOL, ['GET']], 'researcher has been waiting for the tool crawl'],
    [
      [['chat m', { 'gen_ai.operation.name': 'chat' }]],
      'an unnamed agent has been waiting for the model call chat m',
    ],
    [[AGENT, ['SELECT']], 'researcher has been waiting for SELECT'],
  ])('makes a hang a stall that names it: %#', async (line, clause) => {
    const { sidecar, spans, announced } = await hanging(...line);
    await expect.poll(announced).toBe(1);
    await sidecar.wait(10 * 60_000 + 10_000);
    expect(await sidecar.detections()).toMatchObject([
      { type: 'stall', summary: expect.stringContaining(clause) },
    ]);
    for (const span of spans.toReversed()) span.end();
    await expect.poll(sidecar.detections).toMatchObject([{ status: 'resolved' }]);
  });

  test("announces nothing of a server's other work, or of a conversation between its turns", async () => {
    const { provider, announced, spans } = await hanging(AGENT, ['turn']);
    const tracer = provider.getTracer('app');
    tracer.startSpan('chat', {}, trace.setSpan(ROOT_CONTEXT, spans[1])).end();
    tracer.startSpan('long poll', {}, trace.setSpan(ROOT_CONTEXT, tracer.startSpan('GET /events')));
    tracer.startSpan(TOOL[0], { attributes: TOOL[1] });
    await expect.poll(announced).toBeGreaterThan(0);
    expect(await announced()).toBe(1);
  });

  test('a stall is a warning while its client answers pings', async () => {
    const sidecar = await launch({ detectors: { grace: 0, stall: { after: '50ms' } } });
    monitorOf(sidecar).waitFor('w', 'a', 'b');
    const severities = () =>
      sidecar.wait(100).then(async () => (await sidecar.detections()).map(({ severity }) => severity));
    await expect.poll(severities).toEqual(['warning']);
  });
});
