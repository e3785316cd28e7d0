// Four agents each need the next one's work before they can do their own. They leave it in a folder, so
// that some of them can run in circular_wait.py.
import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Annotation, type LangGraphRunnableConfig, START, StateGraph } from '@langchain/langgraph';
import { TangleMonitor, tangleNode } from 'tangle-sidecar-client';
import '../langgraph/no-langsmith.ts';

const NEEDS: Record<string, string> = {
  researcher: 'writer',
  writer: 'reviewer',
  reviewer: 'editor',
  editor: 'researcher',
};

const { values: options } = parseArgs({
  options: {
    endpoint: { type: 'string' },
    agents: { type: 'string', default: Object.keys(NEEDS).join() },
    workflow: { type: 'string', default: crypto.randomUUID() },
    folder: { type: 'string' },
  },
});
const folder = options.folder ?? mkdtempSync(join(tmpdir(), 'circular-wait-'));

const State = Annotation.Root({
  tangle_workflow_id: Annotation<string>,
  results: Annotation<string[]>({ reducer: (all, more) => [...all, ...more], default: () => [] }),
});

const monitor = new TangleMonitor({
  endpoint: options.endpoint,
  service: 'circular-wait',
  onCancel: ({ agent, reason }) => console.log(`${agent} was cancelled. ${reason}`),
});

function agent(name: string) {
  const needs = NEEDS[name] as string;
  const deliver = (how: string) => {
    writeFileSync(join(folder, name), how);
    return { results: [`${name} finished ${how}`] };
  };
  const work = async (_state: typeof State.State, { signal }: LangGraphRunnableConfig) => {
    console.log(`${name} is waiting for ${needs}`);
    while (!existsSync(join(folder, needs))) await sleep(10, undefined, { signal });
    return deliver(`with ${needs}'s work`);
  };
  return tangleNode(monitor, name, work, { waitsFor: needs, fallback: () => deliver('alone') });
}

const names = options.agents.split(',');
const graph = new StateGraph(State).addNode(Object.fromEntries(names.map((name) => [name, agent(name)])));
for (const name of names) graph.addEdge(START, name);

const { results } = await graph.compile().invoke({ tangle_workflow_id: options.workflow });
console.log(results.join('\n'));
await monitor.close();
