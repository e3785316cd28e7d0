import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { AIMessage } from '@langchain/core/messages';
import { TangleMonitor, tangleNode } from 'tangle-sidecar-client';

const CALLS = 10_000;
const STEPS_IN_A_RUN = 10;
const TEXT = 'Exports now run in the background, and you get a link by email. '.repeat(16);

const monitor = new TangleMonitor({ endpoint: process.argv[2] });

async function close(workflow: string): Promise<number[]> {
  const start = performance.now();
  await monitor.waiting(workflow, 'b', 'a', () => new Promise(() => {})).catch(() => {});
  return [performance.now() - start];
}

/** The mean time in a call, and the CPU time of the process for each, in microseconds. */
async function time(
  node: (state: object, config: object) => Promise<unknown>,
  state: object,
): Promise<[number, number]> {
  const { signal } = new AbortController();
  const cpuBefore = process.cpuUsage();
  let inCalls = 0;
  for (let run = 0; run < CALLS / STEPS_IN_A_RUN; run++) {
    const input = { ...state, tangle_workflow_id: crypto.randomUUID() };
    const start = performance.now();
    for (let step = 0; step < STEPS_IN_A_RUN; step++)
      await node(input, {
        signal,
        metadata: { langgraph_node: 'writer', langgraph_checkpoint_ns: 'writer:1', langgraph_step: step },
      });
    inCalls += performance.now() - start;
    // The events must leave, or dropping them would pass for speed.
    await sleep(1);
  }
  const { user, system } = process.cpuUsage(cpuBefore);
  return [(inCalls * 1000) / CALLS, (user + system) / CALLS];
}

async function cost(kind: string, history: number): Promise<number[]> {
  const state = { messages: Array.from({ length: history }, () => new AIMessage(TEXT)), draft: TEXT };
  const answer = new AIMessage(TEXT);
  let page = 0;
  const bare = async () => ({ messages: [answer], draft: TEXT, page: page++ });
  const decorated = tangleNode(monitor, 'writer', bare, {
    waitsFor: kind === 'waiting' ? 'reviewer' : undefined,
  });
  await time(decorated, state);
  const [withIt, without] = [await time(decorated, state), await time(bare, state)];
  return [withIt[0] - without[0], withIt[1] - without[1]];
}

for await (const line of createInterface(process.stdin)) {
  const [order, subject, history] = line.split(' ') as [string, string, string];
  if (order === 'wait') monitor.waitFor(subject, 'a', 'b');
  else if (order === 'finish') monitor.complete(subject, 'a');
  console.log(
    JSON.stringify(
      order === 'close' ? await close(subject) : order === 'cost' ? await cost(subject, Number(history)) : [],
    ),
  );
}
await monitor.close();
