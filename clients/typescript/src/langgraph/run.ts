import type { Agent } from '../agent.ts';
import type { Host } from '../host.ts';
import type { Workflow } from '../workflow.ts';
import { BlindWrites } from './blind-writes.ts';
import { isFields, type Position } from './shapes.ts';

const END = '__end__';

/** What the decorators remember of one workflow's way through its graphs. */
export class Run {
  private static readonly all = new WeakMap<Workflow, Run>();
  readonly blindWrites = new BlindWrites();
  /** The agent of each decorated node that has run. */
  private readonly agents = new Map<string, string>();
  /** Those that have had control since the graph last ended. */
  private readonly unfinished = new Set<Agent>();

  static of(workflow: Workflow): Run {
    const run = Run.all.get(workflow) ?? new Run();
    Run.all.set(workflow, run);
    return run;
  }

  begin(agent: Agent, position: Position | undefined): void {
    this.unfinished.add(agent);
    if (position) this.agents.set(position.node, agent.name);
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

export const isOutermost = (position: Position | undefined): boolean =>
  position?.namespace.includes('|') === false;
