import { setImmediate } from 'node:timers/promises';
import { AIMessage, HumanMessage, RemoveMessage, SystemMessage, ToolMessage } from '@langchain/core/messages';
import { RunnableLambda } from '@langchain/core/runnables';
import {
  Annotation,
  Command,
  END,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  Send,
  START,
  StateGraph,
} from '@langchain/langgraph';
import { describe, expect, test, vi } from 'vitest';
import { tangleConditionalEdge, tangleNode } from '../../clients/typescript/src/index.ts';
import { cancellationOf, monitorOf, never } from '../support/monitor.ts';
import { attributeOf } from '../support/otlp.ts';
import { httpPeer } from '../support/peers.ts';
import { attemptsOf } from '../support/puppet.ts';
import { launch } from '../support/sidecar.ts';
import DIGESTS from './digests.json' with { type: 'json' };

const LAPS = 8;
const State = Annotation.Root({
  ...MessagesAnnotation.spec,
  tangle_workflow_id: Annotation(),
  status: Annotation(),
});
const INPUT = { tangle_workflow_id: 'w', messages: [new HumanMessage('Go.')] };
const say = (content) => ({ messages: [new AIMessage({ content, id: crypto.randomUUID() })] });
const counter = (act) => {
  let lap = 0;
  return (...args) => act(++lap, ...args);
};

/** Two nodes that take turns. */
function ring(first, second, route = counter((lap) => (lap < LAPS ? 'first' : END))) {
  return new StateGraph(State)
    .addNode({ first, second })
    .addEdge(START, 'first')
    .addEdge('first', 'second')
    .addConditionalEdges('second', route)
    .compile();
}

/** The detections above `info` that a graph gives, as "type agents". */
async function alarmsOf(build) {
  const sidecar = await launch();
  const monitor = monitorOf(sidecar);
  await build((name, act, options) => tangleNode(monitor, name, act, options), monitor).invoke(INPUT, {
    recursionLimit: 100,
  });
  await monitor.close();
  await sidecar.wait();
  return (await sidecar.detections())
    .filter(({ severity }) => severity !== 'info')
    .map(({ type, agents }) => `${type} ${agents}`);
}

async function recorded(run) {
  const backend = await httpPeer();
  const monitor = monitorOf({ addresses: { http: backend.url.slice('http://'.length) } });
  await run(monitor);
  await monitor.close();
  return (...keys) =>
    backend.spans().map((span) =>
      keys
        .map((key) => attributeOf(span, `tangle.${key}`)?.stringValue)
        .join(' ')
        .trim(),
    );
}
const eventsOf = async (run) => (await recorded(run))('agent.id', 'event.type', 'target.agent');

test.each(DIGESTS)('turns that differ in $differingIn are the same: $areSame', async ({ turns, areSame }) => {
  const read = await recorded(async (monitor) => {
    for (const { state, update } of turns)
      await tangleNode(monitor, 'a', () => update)({ ...state, tangle_workflow_id: 'w' });
  });
  expect(read('message.hash').filter(Boolean)).toHaveLength(2);
  expect(new Set(read('message.hash').filter(Boolean)).size).toBe(areSame ? 1 : 2);
});

describe('events', () => {
  test('a node and an edge emit theirs, and the end of the graph completes its agents', async () => {
    const events = await eventsOf((monitor) => {
      const routes = { again: 'first', done: END };
      return new StateGraph(State)
        .addNode(
          'first',
          tangleNode(monitor, 'writer', () => say('x'), { waitsFor: ({ status }) => status }),
        )
        .addEdge(START, 'first')
        .addConditionalEdges(
          'first',
          tangleConditionalEdge(
            monitor,
            'writer',
            counter(async (lap) => (lap < 2 ? 'again' : 'done')),
            { routes },
          ),
          routes,
        )
        .compile()
        .invoke({ ...INPUT, status: 'boss' });
    });
    const turn = ['writer register', 'writer wait_for boss', 'writer release boss', 'writer send'];
    expect(events).toEqual([...turn, 'writer handoff writer', ...turn, 'writer complete']);
  });

  test('a state with no workflow id is not tracked', async () => {
    const events = await eventsOf(async (monitor) => {
      const graph = ring(
        tangleNode(monitor, 'a', () => say('x')),
        () => ({}),
        tangleConditionalEdge(monitor, 'b', () => END),
      );
      expect((await graph.invoke({ messages: [] })).messages).toHaveLength(1);
    });
    expect(events).toEqual([]);
  });

  test('a failure is a cancel, and a pause for a person is not', async () => {
    const events = await eventsOf(async (monitor) => {
      const graphOf = (name, act) =>
        new StateGraph(State)
          .addNode(name, tangleNode(monitor, name, act))
          .addEdge(START, name)
          .compile({ checkpointer: new MemorySaver() });
      const config = { configurable: { thread_id: '1' } };
      await graphOf('pauses', () => interrupt('Go on?')).invoke(INPUT, config);
      await expect(graphOf('fails', () => JSON.parse('{')).invoke(INPUT, config)).rejects.toThrow(
        SyntaxError,
      );
    });
    expect(events).toEqual(['pauses register', 'fails register', 'fails cancel']);
  });

  test('an update that cannot be read equals nothing, and fails nothing', async () => {
    const cyclic = { self: {} };
    cyclic.self = cyclic;
    const throwing = Object.defineProperty({}, 'x', { enumerable: true, get: () => JSON.parse('{') });
    const read = await recorded(async (monitor) => {
      for (const status of [cyclic, throwing, new WeakMap()])
        await tangleNode(monitor, 'a', () => ({ status }))(INPUT);
    });
    expect(read('event.type', 'message.hash').filter((event) => event !== 'register')).toEqual([
      'send',
      'send',
      'send',
    ]);
  });
});

test('a state that cannot be read fails no node', async () => {
  const status = Object.defineProperty({}, 'x', { enumerable: true, get: () => JSON.parse('{') });
  const config = { metadata: { langgraph_node: 'a', langgraph_checkpoint_ns: 'a:1', langgraph_step: 1 } };
  const events = await eventsOf((monitor) =>
    tangleNode(monitor, 'a', () => say('x'))({ ...INPUT, status }, config),
  );
  expect(events).toEqual(['a register', 'a send']);
});

describe('loops', () => {
  test('the same messages under new ids are one', async () => {
    const alarms = await alarmsOf((node) =>
      ring(
        node('writer', () => say('Draft.')),
        node('reviewer', () => say('No.')),
      ),
    );
    expect(alarms).toEqual(['livelock writer,reviewer']);
  });

  test('so are Commands', async () => {
    const alarms = await alarmsOf((node) =>
      new StateGraph(State)
        .addNode(
          'a',
          node('a', () => new Command({ update: say('Yours.'), goto: 'b' })),
          { ends: ['b'] },
        )
        .addNode(
          'b',
          node(
            'b',
            counter((lap) => new Command({ update: say('No, yours.'), goto: lap < LAPS ? 'a' : END })),
          ),
          { ends: ['a', END] },
        )
        .addEdge(START, 'a')
        .compile(),
    );
    expect(alarms).toEqual(['livelock a,b']);
  });

  test('a node that is the only one decorated is found', async () => {
    expect(
      await alarmsOf((node) =>
        ring(
          node('agent', () => say('Search.')),
          () => say('Nothing.'),
        ),
      ),
    ).toEqual(['livelock agent']);
  });

  test.each([
    [
      'the same review of a changing draft',
      (node) =>
        ring(
          node(
            'writer',
            counter((lap) => say(`Draft ${lap}.`)),
          ),
          node('reviewer', () => say('No.')),
        ),
    ],
    [
      'the same call, which a node that is not decorated answers anew',
      (node) =>
        ring(
          node('agent', () => say('Next.')),
          counter((lap) => say(`Page ${lap}.`)),
        ),
    ],
    [
      'a poll',
      (node) =>
        ring(
          node('check', () => ({ status: 'pending' })),
          node('rest', () => ({})),
        ),
    ],
    [
      "a tool's pending status",
      (node) =>
        ring(
          node('agent', () => say('Check.')),
          () => ({ messages: [new ToolMessage('The job is queued.', 'id')] }),
        ),
    ],
    [
      'a fan-out whose workers all answer alike',
      (node, monitor) =>
        new StateGraph(State)
          .addNode(
            'plan',
            node('plan', () => say('Plan.')),
          )
          .addNode(
            'work',
            node('work', () => say('Done.')),
          )
          .addEdge(START, 'plan')
          .addConditionalEdges(
            'plan',
            tangleConditionalEdge(monitor, 'plan', (state) =>
              Array.from({ length: 20 }, () => new Send('work', state)),
            ),
          )
          .compile({})
          .withConfig({ maxConcurrency: 1 }),
    ],
    [
      'a subgraph that is called for each item',
      (node) => {
        const grader = new StateGraph(State)
          .addNode(
            'grade',
            node('grader', () => ({ status: 'relevant' })),
          )
          .addEdge(START, 'grade')
          .compile();
        const gradeAll = async () => {
          for (let item = 0; item < LAPS; item++)
            await grader.invoke({ ...INPUT, messages: [`Item ${item}.`] });
          return say('Graded.');
        };
        return ring(
          node('caller', gradeAll),
          () => ({}),
          () => END,
        );
      },
    ],
    [
      'the same report beside a node that is not decorated and advances',
      (node) =>
        new StateGraph(State)
          .addNode(
            'audit',
            node('audit', () => say('In order.')),
          )
          .addNode(
            'work',
            counter((lap) => ({ status: `item ${lap}` })),
          )
          .addConditionalEdges(START, () => ['audit', 'work'])
          .addConditionalEdges(
            'work',
            counter((lap) => (lap < LAPS ? ['audit', 'work'] : END)),
          )
          .compile(),
    ],
    [
      'routing crosswise in one step',
      (node, monitor) => {
        const graph = new StateGraph(State);
        for (const [name, other] of ['ab', 'ba']) {
          graph
            .addNode(
              name,
              node(
                name,
                counter((lap) => say(`${name} ${lap}`)),
              ),
            )
            .addEdge(START, name);
          graph.addConditionalEdges(
            name,
            tangleConditionalEdge(
              monitor,
              name,
              counter((lap) => (lap < LAPS ? other : END)),
            ),
          );
        }
        return graph.compile();
      },
    ],
  ])('%s is none', async (_, build) => expect(await alarmsOf(build)).toEqual([]));
});

describe('actions', () => {
  async function acting(type, options) {
    const sidecar = await launch({ resolvers: [{ type }], detectors: { grace: 0 } });
    const monitor = monitorOf(sidecar, options);
    return { sidecar, monitor, node: (name, act, options) => tangleNode(monitor, name, act, options) };
  }
  const forEver = (first, second) =>
    ring(first, second, () => 'first').invoke(INPUT, { recursionLimit: 5000 });
  const slowly =
    (act) =>
    (...args) =>
      setImmediate().then(() => act(...args));

  test('a cancel stops a loop whose nodes take no notice of their signal', async () => {
    const onCancel = vi.fn();
    const { node, sidecar } = await acting('cancel_youngest', { onCancel });
    const run = forEver(
      node(
        'writer',
        slowly(() => say('Draft.')),
      ),
      node(
        'reviewer',
        slowly(() => say('No.')),
      ),
    );
    expect(await cancellationOf(run)).toMatchObject({ workflowId: 'w', agent: 'reviewer' });
    await expect
      .poll(() => sidecar.detections('status=all&type=livelock'))
      .toMatchObject([{ resolution: 'cycle_broken' }]);
    expect(onCancel).toHaveBeenCalledOnce();
  });

  test('a cancel for an agent between its turns stops the next one', async () => {
    const { node, sidecar } = await acting('cancel_youngest');
    const holdUp = counter(async (lap) => {
      if (lap === 5) await expect.poll(attemptsOf(sidecar)).toEqual([expect.stringContaining('queued')]);
      return say('Draft.');
    });
    const reviewer = vi.fn(() => say('No.'));
    await cancellationOf(forEver(node('writer', holdUp), node('reviewer', reviewer)));
    expect(reviewer).toHaveBeenCalledTimes(4);
  });

  test('a waiting node may catch its cancel and answer by itself', async () => {
    const { node } = await acting('cancel_youngest');
    const act = (_, { signal }) =>
      new Promise((settle) => signal.addEventListener('abort', () => settle({ status: signal.reason.name })));
    expect(await node('a', act, { waitsFor: 'a' })(INPUT)).toEqual({ status: 'TangleCancelledError' });
  });

  test('the signal reaches a call that is not handed the config', async () => {
    const { node } = await acting('cancel_youngest');
    const { promise: aborted, resolve } = Promise.withResolvers();
    const inner = RunnableLambda.from((_, { signal }) => {
      signal.addEventListener('abort', resolve);
      return never();
    });
    const waiter = node('a', () => inner.invoke({}), {
      waitsFor: 'a',
      fallback: () => ({ status: 'gave up' }),
    });
    expect(
      await ring(
        waiter,
        () => ({}),
        () => END,
      ).invoke(INPUT),
    ).toMatchObject({ status: 'gave up' });
    await aborted;
  });

  test('a pool is deadlocked only once its last worker waits too', async () => {
    const { node, monitor, sidecar } = await acting('cancel_youngest');
    const { promise: work, resolve: finishWork } = Promise.withResolvers();
    const worker = (job) =>
      node('worker', () => job.then(() => monitor.waiting('w', 'worker', 'boss', never)))(INPUT);
    void monitor.waiting('w', 'boss', 'worker', never);
    const workers = [worker(Promise.resolve()), worker(work)].map(cancellationOf);
    await setImmediate();
    monitor.progress('w');
    await expect.poll(() => sidecar.metric('tangle_events_total{type="progress"}')).toBe(1);
    expect(await sidecar.detections()).toEqual([]);
    finishWork();
    await Promise.all(workers);
  });

  test('a node may trim a history that has a tiebreaker in it', async () => {
    const { node } = await acting('tiebreaker');
    let wasTold = false;
    const trim = slowly(({ messages, tangle_tiebreaker }) => {
      wasTold ||= tangle_tiebreaker !== undefined;
      return {
        messages: [
          ...messages.slice(0, -1).map(({ id }) => new RemoveMessage({ id })),
          ...say('Draft.').messages,
        ],
      };
    });
    const graph = ring(
      node('writer', trim),
      node(
        'reviewer',
        slowly(() => say('No.')),
      ),
      () => (wasTold ? END : 'first'),
    );
    expect((await graph.invoke(INPUT, { recursionLimit: 5000 })).messages).toHaveLength(3);
  });

  test('one that takes no notice is left behind', async () => {
    const { node } = await acting('cancel_youngest');
    await cancellationOf(node('a', never, { waitsFor: 'a' })(INPUT));
  });

  test("a tiebreaker follows the system messages of one turn's input, and is never stored", async () => {
    const { node } = await acting('tiebreaker');
    const seen = [];
    const writer = slowly((state) => {
      if (state.tangle_tiebreaker) seen.push(state.messages);
      return { ...state, messages: [...state.messages, ...say('Draft.').messages] };
    });
    const graph = ring(
      node('writer', writer),
      node(
        'reviewer',
        slowly(() => say('No.')),
      ),
      () => (seen.length > 0 ? END : 'first'),
    );
    const { messages } = await graph.invoke(
      { ...INPUT, messages: [new SystemMessage('Be brief.'), ...INPUT.messages] },
      { recursionLimit: 5000 },
    );
    expect(seen[0].slice(0, 3).map((message) => message.constructor)).toEqual([
      SystemMessage,
      SystemMessage,
      HumanMessage,
    ]);
    expect(messages.filter(({ type }) => type === 'system')).toHaveLength(1);
  });
});
