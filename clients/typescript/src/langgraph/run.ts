import type { Agent } from '../agent.ts';
import type { Host } from '../host.ts';
import type { Workflow } from '../workflow.ts';
import { isFields } from './shapes.ts';

const END = '__end__';
const MAX_GRAPHS = 16;

/** What the decorators remember of one workflow's way through its graphs. */
export class Run {
  private static readonly all = new WeakMap<Workflow, Run>();
  /** The agent of each decorated node that has run. */
  readonly agents = new Map<string, string>();
  /** For each recent graph, the last step with a decorated node, and whether the one before it had none. */
  private readonly steps = new Map<string, { step: number; followsGap: boolean }>();
  /** Those that have had control since the graph last ended. */
  private readonly unfinished = new Set<Agent>();

  static of(workflow: Workflow): Run {
    const run = Run.all.get(workflow) ?? new Run();
    Run.all.set(workflow, run);
    return run;
  }

  /** Notes a turn, and says whether something that we do not see may have changed its input. */
  begin(agent: Agent, position: { node: string; namespace: string; step: number } | undefined): boolean {
    this.unfinished.add(agent);
    if (position === undefined) return true;
    const { node, namespace, step } = position;
    const graph = namespace.slice(0, namespace.lastIndexOf('|') + 1);
    const last = this.steps.get(graph);
    const followsGap = last?.step === step ? last.followsGap : last !== undefined && last.step !== step - 1;
    this.agents.set(node, agent.name);
    this.steps.delete(graph);
    this.steps.set(graph, { step, followsGap });
    if (this.steps.size > MAX_GRAPHS) this.steps.delete(this.steps.keys().next().value as string);
    return followsGap;
  }

  /** @param destinations a node's name or a `Send`, or a list of them */
  route(host: Host, from: Agent, destinations: unknown, isOutermost: boolean): void {
    const nodes = new Set([destinations].flat().map((each) => (isFields(each) ? each.node : each)));
    if (nodes.size === 1 && nodes.has(END) && isOutermost) this.end();
    for (const node of nodes) {
      if (typeof node !== 'string' || node === END) continue;
      const target = this.agents.get(node) ?? node;
      from.emit('handoff', { 'tangle.target.agent': target });
      this.unfinished.add(from).add(host.workflows.agentOf(from.workflow.id, target));
    }
  }

  private end(): void {
    for (const agent of this.unfinished) {
      if (agent.isBusy) continue;
      agent.finish('complete');
      this.unfinished.delete(agent);
    }
  }
}

export const isOutermost = (position: { namespace: string } | undefined): boolean =>
  position?.namespace.includes('|') === false;
