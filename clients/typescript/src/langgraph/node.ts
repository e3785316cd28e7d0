import type { Agent } from '../agent.ts';
import { TangleCancelledError } from '../cancellation.ts';
import type { Host } from '../host.ts';
import type { TangleMonitor } from '../monitor.ts';
import { currentAgent } from '../open-spans.ts';
import { type Digest, digestOf } from './digest.ts';
import { withoutHistory, withTiebreaker } from './history.ts';
import { isOutermost, Run } from './run.ts';
import {
  type Fields,
  isCommand,
  isControlFlow,
  type NodeConfig,
  type Position,
  positionOf,
  tracedSpanOf,
  workflowIdOf,
} from './shapes.ts';
import { lendSignal } from './signal.ts';

/** How long a node that is cancelled in a wait has to finish in its own way. */
const LAST_WORDS_MS = 1000;

type Targets = string | readonly string[] | null | undefined;

export interface NodeOptions<State, Fallback> {
  /** The agent or agents that it blocks on. The wait lasts for as long as the node runs. */
  waitsFor?: Targets | ((state: State) => Targets);
  /** What a cancelled node returns, so that the graph goes on. Without it, the node rejects. */
  fallback?: (state: State, cancellation: TangleCancelledError) => Fallback | Promise<Fallback>;
}

/**
 * Wraps a node, so that the sidecar sees its turns and can cancel it or break its loop. It does nothing
 * for a state with no `tangle_workflow_id`.
 *
 * @example
 * graph.addNode('writer', tangleNode(monitor, 'writer', write, { waitsFor: 'researcher' }));
 */
export function tangleNode<State, Update, Config = NodeConfig, Fallback = never>(
  { host }: TangleMonitor,
  agentId: string,
  node: (state: State, config: Config) => Update | Promise<Update>,
  { waitsFor, fallback }: NodeOptions<NoInfer<State>, Fallback> = {},
): (state: State, config: Config) => Promise<Update | Fallback> {
  if (typeof node !== 'function')
    throw new TypeError(
      'tangleNode takes a function, such as (state, config) => runnable.invoke(state, config)',
    );
  const tracked = async (state: State, config: Config): Promise<Update | Fallback> => {
    const workflowId = workflowIdOf(state);
    if (workflowId === undefined) return node(state, config);
    const targets = [(typeof waitsFor === 'function' ? waitsFor(state) : waitsFor) || []].flat();
    const turn = new Turn(host, workflowId, agentId, state as Fields, config as NodeConfig | undefined);
    try {
      return await turn.take((given, config) => node(given as State, config as Config), targets);
    } catch (error) {
      if (!(fallback && error instanceof TangleCancelledError && error.agent === agentId)) throw error;
      return fallback(state, error);
    }
  };
  return Object.defineProperty(tracked, 'name', { value: node.name });
}

type Body<Update> = (state: Fields, config: NodeConfig) => Update | Promise<Update>;

/** One call of a node. */
class Turn {
  private readonly startedAt = performance.now();
  private readonly host: Host;
  private readonly agent: Agent;
  private readonly state: Fields;
  private readonly config: NodeConfig | undefined;
  private readonly position: Position | undefined;

  constructor(
    host: Host,
    workflowId: string,
    agentId: string,
    state: Fields,
    config: NodeConfig | undefined,
  ) {
    this.host = host;
    this.agent = host.agentOf(workflowId, agentId, tracedSpanOf(config));
    this.state = state;
    this.config = config;
    this.position = positionOf(config);
  }

  async take<Update>(body: Body<Update>, targets: readonly string[]): Promise<Update> {
    const { agent, state, position } = this;
    const run = Run.of(agent.workflow);
    run.begin(agent, position);
    const countsInput = run.blindWrites.mayPrecede(state, position);
    const dropHistory = withoutHistory(state);
    agent.takesTurns = true;
    agent.emit('register', { 'tangle.node.namespace': position?.namespace });
    try {
      if (agent.queuedCancel) {
        const error = agent.cancellation(agent.queuedCancel.text);
        agent.finish('cancel');
        throw error;
      }
      const tiebreaker = agent.takeTiebreaker();
      const briefing = tiebreaker === undefined ? undefined : await withTiebreaker(state, tiebreaker);
      const result = await this.run(body, briefing?.state ?? state, targets);
      briefing?.strip(result);
      this.report(result, dropHistory, countsInput);
      return result;
    } catch (error) {
      const isOurs = error instanceof TangleCancelledError && error.agent === agent.name;
      // Other instances of the agent may still be waiting, and a `cancel` would end their waits.
      if (!isOurs && !isControlFlow(error) && agent.scopes.size === 0) agent.finish('cancel');
      throw error;
    }
  }

  private run<Update>(body: Body<Update>, state: Fields, targets: readonly string[]): Promise<Update> {
    const { host, agent, config } = this;
    const { promise, resolve, reject } = Promise.withResolvers<Update>();
    const controller = new AbortController();
    let deadline: NodeJS.Timeout | undefined;
    const interrupt = (error: Error, wasWaiting: boolean): void => {
      // In a loop, a node that took no notice and returned would undo the cancel.
      if (wasWaiting) deadline ??= setTimeout(reject, LAST_WORDS_MS, error);
      else reject(error);
      controller.abort(error);
    };
    const leave = host.enter(
      agent,
      { kind: targets.length > 0 ? 'waiting_turn' : 'turn', interrupt },
      targets,
    );
    const loan = lendSignal(config, controller.signal);
    // Libraries reject with errors of their own when a signal aborts.
    const fail = (error: unknown): void =>
      reject(controller.signal.aborted ? controller.signal.reason : error);
    currentAgent.run(agent, () => Promise.try(body, state, loan.config)).then(resolve, fail);
    return promise.finally(() => {
      clearTimeout(deadline);
      loan.end();
      leave();
    });
  }

  private report(result: unknown, dropHistory: (update: unknown) => unknown, countsInput: boolean): void {
    const { host, config, position } = this;
    // Instrumentation that starts its spans in the background has caught up by now.
    const agent = host.agentOf(this.agent.workflow.id, this.agent.name, tracedSpanOf(config));
    const parts = Array.isArray(result) && result.some(isCommand) ? result : [result];
    const produced = parts.map((part) =>
      isCommand(part) ? [dropHistory(part.update), part.goto] : dropHistory(part),
    );
    const run = Run.of(agent.workflow);
    for (const part of parts) run.blindWrites.noteUpdate(isCommand(part) ? part.update : part);
    const digest = safely(() => digestOf(produced, this.state, countsInput));
    if (digest !== undefined) {
      agent.emit('send', {
        'tangle.message.hash': digest.hash,
        'tangle.node.figures': digest.figures,
        'tangle.node.outcome': digest.isPending ? 'pending' : undefined,
        'tangle.node.namespace': position?.namespace,
        'tangle.node.step': position?.step,
        'tangle.node.duration_us': Math.round((performance.now() - this.startedAt) * 1000),
      });
    }
    const destinations = parts.filter(isCommand).flatMap(({ goto }) => goto ?? []);
    if (destinations.length > 0) run.route(host, agent, destinations, isOutermost(position));
  }
}

/** A getter in a user's object may throw, which must not fail the node. */
function safely(read: () => Digest | undefined): Digest | undefined {
  try {
    return read();
  } catch {
    return { hash: undefined, figures: 'none', isPending: false };
  }
}
