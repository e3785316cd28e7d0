import type { TangleMonitor } from '../monitor.ts';
import { isOutermost, Run } from './run.ts';
import { type NodeConfig, positionOf, tracedSpanOf, workflowIdOf } from './shapes.ts';

export interface EdgeOptions {
  /** If the function returns labels and not nodes, the map that `addConditionalEdges` is given. */
  routes?: Record<string, string>;
}

/**
 * Wraps a routing function, so that it emits a `handoff` to each node that it chooses.
 *
 * @example
 * graph.addConditionalEdges('reviewer', tangleConditionalEdge(monitor, 'reviewer', route));
 */
export function tangleConditionalEdge<State, Config, Route>(
  { host }: TangleMonitor,
  fromAgent: string,
  edge: (state: State, config: Config) => Route,
  { routes }: EdgeOptions = {},
): (state: State, config: Config) => Route {
  const tracked = (state: State, config: Config): Route => {
    const workflowId = workflowIdOf(state);
    const result = edge(state, config);
    if (workflowId === undefined) return result;
    const note = <T>(chosen: T): T => {
      const agent = host.agentOf(workflowId, fromAgent, tracedSpanOf(config as NodeConfig));
      const destinations = [chosen].flat().map((each) => routes?.[String(each)] ?? each);
      Run.of(agent.workflow).route(host, agent, destinations, isOutermost(positionOf(config as NodeConfig)));
      return chosen;
    };
    return result instanceof Promise ? (result.then(note) as Route) : note(result);
  };
  return Object.defineProperty(tracked, 'name', { value: edge.name });
}
