import { cyclicComponents } from '../../detect/graph.ts';
import type { GraphView } from '../../detect/graph-view.ts';
import { type Diagram, Sketch, waitLabel } from './diagram.ts';

/** All its agents and open waits. The waits that form cycles are the stuck ones. */
export function diagramOfWorkflow({ nodes, edges }: GraphView): Diagram {
  const waitsOf = Map.groupBy(edges, ({ from_agent }) => from_agent);
  const cycles = cyclicComponents(nodes, (agent) =>
    (waitsOf.get(agent) ?? []).map(({ to_agent }) => to_agent),
  );
  const cycleOf = new Map(cycles.flatMap((cycle) => cycle.map((agent) => [agent, cycle] as const)));
  const sketch = new Sketch();
  for (const name of nodes) sketch.node(name);
  for (const { from_agent, to_agent, resource } of edges) {
    const isInCycle = cycleOf.has(from_agent) && cycleOf.get(from_agent) === cycleOf.get(to_agent);
    sketch[isInCycle ? 'linkStuck' : 'link'](
      sketch.node(from_agent),
      sketch.node(to_agent),
      waitLabel(resource),
    );
  }
  return sketch.diagram;
}
