// LangGraph's objects, known by their shapes so that no version of it need be installed.
import type { SpanContext } from '@opentelemetry/api';

export type Fields = Record<string, unknown>;

export interface Command {
  update?: unknown;
  goto?: unknown;
}

/** The part of a node's second argument that we read. */
export interface NodeConfig {
  signal?: AbortSignal;
  metadata?: Fields;
  callbacks?: unknown;
}

const ROLES = new Set([
  'human',
  'user',
  'ai',
  'assistant',
  'system',
  'developer',
  'tool',
  'function',
  'generic',
  'remove',
]);

export const isFields = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Undefined if it is no message. */
export function roleOf(value: unknown): string | undefined {
  if (!isFields(value) || !('content' in value)) return undefined;
  return [value.type, value.role].find((role) => ROLES.has(role as string)) as string | undefined;
}

export const isCommand = (value: unknown): value is Command => isFields(value) && value.lg_name === 'Command';

/** LangGraph throws its pauses for a person and its handoffs to a parent graph. */
export const isControlFlow = (error: unknown): boolean => isFields(error) && error.is_bubble_up === true;

export function workflowIdOf(state: unknown): string | undefined {
  const id = isFields(state) ? state.tangle_workflow_id : undefined;
  return id === undefined || id === null || id === '' ? undefined : String(id);
}

/** Where in its graph a node runs. */
export interface Position {
  node: string;
  /** `node:task|node:task`, from the outermost graph inwards. */
  namespace: string;
  step: number;
}

export function positionOf(config: NodeConfig | undefined): Position | undefined {
  const {
    langgraph_node: node,
    langgraph_checkpoint_ns: namespace,
    langgraph_step: step,
  } = config?.metadata ?? {};
  return typeof namespace === 'string' ? { node: String(node), namespace, step: Number(step) } : undefined;
}

interface Callbacks {
  handlers?: { runs?: Record<string, { span?: { spanContext(): SpanContext } } | undefined> }[];
  getParentRunId?(): string | undefined;
}

/** OpenInference traces a node without making its span the active one. */
export function tracedSpanOf(config: NodeConfig | undefined): SpanContext | undefined {
  const callbacks = config?.callbacks as Callbacks | undefined;
  const run = callbacks?.getParentRunId?.() ?? '';
  return callbacks?.handlers?.find(({ runs }) => runs?.[run]?.span)?.runs?.[run]?.span?.spanContext();
}
