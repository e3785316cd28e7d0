// Real graphs under real instrumentation. Only the models are scripted.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { awaitAllCallbacks } from '@langchain/core/callbacks/promises';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import { Annotation, Command, END, MessagesAnnotation, Send, START, StateGraph } from '@langchain/langgraph';
import { createReactAgent } from '@langchain/langgraph/prebuilt';
import { trace } from '@opentelemetry/api';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { InMemorySpanExporter } from '@opentelemetry/sdk-trace';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { startTracing } from '../../examples/langgraph/tracing.ts';
import { Pipeline } from '../support/pipeline.ts';

// The fan-outs put more listeners on one signal than Node expects.
setMaxListeners(100);

const exporter = new InMemorySpanExporter();
const provider = startTracing(exporter);
const QUESTION = { messages: [{ role: 'user', content: 'Go.' }] };

class Scripted extends BaseChatModel {
  calls = 0;
  constructor(reply) {
    super({});
    this.reply = reply;
  }
  _llmType() {
    return 'scripted';
  }
  bindTools = () => this;
  async _generate() {
    const reply = this.reply(this.calls++);
    const fields =
      typeof reply === 'string'
        ? { content: reply }
        : { content: '', tool_calls: [{ ...reply, id: randomUUID() }] };
    return {
      generations: [{ text: fields.content, message: new AIMessage({ ...fields, id: randomUUID() }) }],
    };
  }
}

const speaker = (reply) => {
  const model = new Scripted(reply);
  return async ({ messages }) => ({ messages: [await model.invoke(messages)] });
};

function toolUser(result, { calls = 8, args = () => ({ query: 'x' }), ...options } = {}) {
  let count = 0;
  const lookUp = tool(async () => result(count++), {
    name: 'look_up',
    description: '',
    schema: z.looseObject({}),
  });
  const llm = new Scripted((at) => (at < calls ? { name: 'look_up', args: args(at) } : 'Done.'));
  return createReactAgent({ llm, tools: [lookUp], ...options });
}

const ring = (nodes, state = MessagesAnnotation) => {
  const names = Object.keys(nodes);
  const graph = new StateGraph(state).addNode(nodes).addEdge(START, names[0]);
  for (const [at, name] of names.entries()) graph.addEdge(name, names[(at + 1) % names.length]);
  return graph.compile();
};

async function spansOf(run) {
  exporter.reset();
  await run().catch((error) => expect(error.name).toBe('GraphRecursionError'));
  await awaitAllCallbacks();
  await provider.forceFlush();
  return exporter.getFinishedSpans();
}

const send = (pipeline, spans) =>
  pipeline.sendBytes(Buffer.from(ProtobufTraceSerializer.serializeRequest(spans))).wait();
const judge = async (graph, input = QUESTION, recursionLimit = 30) =>
  send(new Pipeline(), await spansOf(() => graph.invoke(input, { recursionLimit })));
const alarms = ({ announced }) => announced.filter(({ severity }) => severity !== 'info');

describe('stuck', () => {
  test('three agents that say the same each time, but for a counter', async () => {
    const pipeline = await judge(
      ring({
        plan: speaker((at) => `Attempt ${at}: do it.`),
        act: speaker(() => 'Cannot.'),
        judge: speaker(() => 'Again.'),
      }),
    );
    expect(alarms(pipeline)).toMatchObject([{ type: 'livelock', agents: ['plan', 'act', 'judge'] }]);
    expect(pipeline.verdicts).toContain('resolved coordination_deadlock:act:judge:plan workflow_ended');
  });

  test('plain state with a round counter, and no model at all', async () => {
    const state = Annotation.Root({ draft: Annotation(), verdict: Annotation(), round: Annotation() });
    const nodes = {
      writer: ({ round }) => ({ draft: 'Hello.', round: round + 1 }),
      reviewer: () => ({ verdict: 'no' }),
    };
    expect(alarms(await judge(ring(nodes, state), { round: 0 }))).toMatchObject([
      { signature: 'livelock:reviewer:writer' },
    ]);
  });

  test('agents that hand off by Command', async () => {
    const pass = (goto) => () => new Command({ goto, update: { messages: [new AIMessage(`Ask ${goto}.`)] } });
    const graph = new StateGraph(MessagesAnnotation)
      .addNode('sales', pass('support'), { ends: ['support'] })
      .addNode('support', pass('sales'), { ends: ['sales'] })
      .addEdge(START, 'sales');
    expect(alarms(await judge(graph.compile()))).toMatchObject([{ signature: 'livelock:sales:support' }]);
  });

  test('one agent and its tool is a livelock, and no handoff cycle', async () => {
    const { detections } = await judge(toolUser(() => 'No results.', { name: 'librarian' }));
    expect(detections).toMatchObject([
      { type: 'livelock', severity: 'warning', agents: ['librarian'], tool: 'look_up' },
    ]);
  });

  test('a tool that keeps failing', async () => {
    const fail = () => Promise.reject(new Error('still pending approval'));
    expect(alarms(await judge(toolUser(fail)))).toMatchObject([
      { agents: ['look_up'], summary: 'An unnamed agent called look_up 8 times with the same error.' },
    ]);
  });

  test('an agent that has the name of its tool is not called unnamed', async () => {
    const graph = ring({ look_up: toolUser(() => 'No results.', { calls: 99 }) });
    expect(alarms(await judge(graph))).toMatchObject([
      { summary: expect.stringMatching(/^look_up called look_up/) },
    ]);
  });

  test("a hook's bookkeeping does not hide its agent's loop", async () => {
    let seen = 0;
    const preModelHook = () => ({ llmInputMessages: [new AIMessage(`A summary of ${seen++} messages.`)] });
    const graph = toolUser(() => 'No results.', { name: 'librarian', preModelHook });
    expect(alarms(await judge(graph))).toMatchObject([{ tool: 'look_up' }]);
  });

  test('an agent that runs out of steps has not found new work', async () => {
    const giveUp = 'Sorry, need more steps to process this request.';
    const agent = ({ messages }) => ({ messages: [new AIMessage(messages.length < 30 ? 'Again.' : giveUp)] });
    expect((await judge(ring({ agent }))).detections).toMatchObject([{ resolution: 'workflow_ended' }]);
  });

  test('an agent goes by its tool until the root names it, and keeps its id', async () => {
    const spans = await spansOf(() =>
      toolUser(() => 'No results.', { calls: 99 }).invoke(QUESTION, { runName: 'librarian' }),
    );
    const pipeline = send(new Pipeline(), spans.slice(0, -1));
    const [{ id, agents }] = pipeline.announced;
    expect(agents).toEqual(['look_up']);
    expect(send(pipeline, spans.slice(-1)).detections).toMatchObject([
      { id, agents: ['librarian'], status: 'resolved' },
    ]);
  });

  test('a poll is info, until it has gone on for ten times the threshold', async () => {
    const poll = (calls) =>
      judge(
        toolUser(() => '{"status":"pending"}', { calls }),
        QUESTION,
        100,
      );
    expect((await poll(30)).announced).toMatchObject([{ severity: 'info', laps: 30 }]);
    expect((await poll(31)).announced).toMatchObject([{ severity: 'warning', laps: 31 }]);
  });
});

describe('healthy', () => {
  const once = (node) =>
    new StateGraph(MessagesAnnotation).addNode('only', node).addEdge(START, 'only').compile();

  test.each([
    [
      'a draft that changes under the same verdict',
      () => ring({ writer: speaker((at) => `Draft ${at}`), reviewer: speaker(() => 'No.') }),
    ],
    ['pages', () => toolUser(() => 'More follows.', { args: (page) => ({ page }) })],
    ['progress', () => toolUser((at) => `${10 * at}% done`)],
    [
      'a node that grades a list, all alike',
      () => {
        const grader = new Scripted(() => ({ name: 'grade', args: { relevant: true } }));
        return once(async () => {
          for (let item = 0; item < 10; item++) await grader.invoke(`Document ${item}`);
          return {};
        });
      },
    ],
    [
      'a fan-out with one answer',
      () =>
        new StateGraph(MessagesAnnotation)
          .addNode(
            'voter',
            speaker(() => 'Yes.'),
          )
          .addConditionalEdges(START, (state) => Array.from({ length: 12 }, () => new Send('voter', state)))
          .addEdge('voter', END)
          .compile(),
    ],
    [
      'a fan-out to subgraphs with one answer',
      () =>
        new StateGraph(MessagesAnnotation)
          .addNode('voter', once(speaker(() => 'Yes.')))
          .addConditionalEdges(START, (state) => Array.from({ length: 12 }, () => new Send('voter', state)))
          .compile(),
    ],
  ])('%s', async (_, graph) => {
    const pipeline = await judge(graph());
    expect(pipeline.detections.filter(({ type }) => type === 'livelock')).toEqual([]);
    expect(alarms(pipeline)).toEqual([]);
  });

  test('a node that works through a list, with the same word for each item', async () => {
    const state = Annotation.Root({ items: Annotation(), iteration: Annotation(), status: Annotation() });
    const graph = ring({ work: ({ iteration }) => ({ status: 'ok', iteration: iteration + 1 }) }, state);
    expect((await judge(graph, { items: [...'abcdefghijkl'], iteration: 0 }, 12)).detections).toEqual([]);
  });

  test('nodes that poll with no tool', async () => {
    const state = Annotation.Root({ status: Annotation() });
    const graph = ring({ rest: () => ({}), check: () => ({ status: 'pending' }) }, state);
    const { announced } = await judge(graph, { status: '' }, 16);
    expect(announced.find(({ type }) => type === 'livelock')).toMatchObject({
      severity: 'info',
      summary: 'check polled 8 times with no change.',
    });
  });

  test('many questions in one trace, with one answer', async () => {
    const graph = once(speaker(() => 'Spam.'));
    const spans = await spansOf(() =>
      trace.getTracer('app').startActiveSpan('inbox', async (root) => {
        for (let mail = 0; mail < 10; mail++)
          await graph.invoke({ messages: [{ role: 'user', content: `Mail ${mail}` }] });
        root.end();
      }),
    );
    expect(new Set(spans.map((span) => span.spanContext().traceId)).size).toBe(1);
    expect(send(new Pipeline(), spans).detections).toEqual([]);
  });
});
