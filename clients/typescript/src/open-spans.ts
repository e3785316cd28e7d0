import { AsyncLocalStorage } from 'node:async_hooks';
import type { Attributes } from '@opentelemetry/api';
import type { ReadableSpan, Span, SpanProcessor } from '@opentelemetry/sdk-trace';
import type { Agent } from './agent.ts';
import { type EventLog, parentOf } from './events.ts';

const MAX_OPEN = 50_000;
const WORKFLOW_ID = 'tangle.workflow.id';
const AGENT_ID = 'tangle.agent.id';
/** Where each kind of instrumentation says what a span is, and where it names the tool and the agent. */
const KIND_KEYS = [
  'gen_ai.operation.name',
  'openinference.span.kind',
  'traceloop.span.kind',
  'llm.request.type',
  'ai.operationId',
  'langsmith.span.kind',
  'mastra.span.type',
];
const TOOL_KEYS = ['gen_ai.tool.name', 'tool.name', 'ai.toolCall.name', 'traceloop.entity.name'];
const AGENT_KEYS = [AGENT_ID, 'gen_ai.agent.name', 'agent.name'];
const MODEL_KIND = /llm|chat|completion|generate_content|doGenerate|doStream|embedding|model/i;

/** The agent whose node is running. */
export const currentAgent = new AsyncLocalStorage<Agent>();

interface Entry {
  span: Span;
  parent: Entry | undefined;
  startedAt: number;
  openChildren: number;
  hasHadChildren: boolean;
  isAnnounced: boolean;
}

const textIn = ({ attributes }: Span, keys: readonly string[]): string | undefined =>
  keys.map((key) => attributes[key]).find((value) => typeof value === 'string');

function kindOf({ span }: Entry): 'tool' | 'model' | undefined {
  const kind = textIn(span, KIND_KEYS) ?? '';
  return /tool/i.test(kind) ? 'tool' : MODEL_KIND.test(kind) ? 'model' : undefined;
}

function lineOf(leaf: Entry | undefined): Entry[] {
  const line: Entry[] = [];
  for (let entry = leaf; entry; entry = entry.parent) line.push(entry);
  return line;
}

/** Stamps the application's spans with their workflow, and announces the calls that stay open. */
export class OpenSpanProcessor implements SpanProcessor {
  private readonly open = new Map<string, Entry>();
  private readonly timer: NodeJS.Timeout;
  private readonly events: EventLog;
  private readonly afterMs: number;

  constructor(events: EventLog, afterMs: number) {
    this.events = events;
    this.afterMs = afterMs;
    this.timer = setInterval(() => this.sweep(), afterMs / 2).unref();
  }

  onStart(span: Span): void {
    const parent = this.open.get(span.parentSpanContext?.spanId ?? '');
    const agent = currentAgent.getStore();
    // A framework may start spans from a queue, in another run's context. The parent is always right.
    const workflow =
      span.attributes[WORKFLOW_ID] ?? parent?.span.attributes[WORKFLOW_ID] ?? agent?.workflow.id;
    if (workflow !== undefined) span.setAttribute(WORKFLOW_ID, workflow);
    if (agent && agent.workflow.id === workflow && !span.attributes[AGENT_ID])
      span.setAttribute(AGENT_ID, agent.name);
    if (parent) {
      parent.openChildren++;
      parent.hasHadChildren = true;
    }
    const entry = {
      span,
      parent,
      startedAt: performance.now(),
      openChildren: 0,
      hasHadChildren: false,
      isAnnounced: false,
    };
    this.open.set(span.spanContext().spanId, entry);
    if (this.open.size > MAX_OPEN) this.onEnd((this.open.values().next().value as Entry).span);
  }

  onEnd(span: ReadableSpan): void {
    const { spanId } = span.spanContext();
    const entry = this.open.get(spanId);
    if (entry === undefined) return;
    this.open.delete(spanId);
    if (entry.parent) entry.parent.openChildren--;
    if (entry.isAnnounced) this.emit('span_close', entry, {});
    entry.parent = undefined;
  }

  /** A span turns out to be part of a workflow, and so are those around it. */
  adopt(spanId: string, workflowId: string): void {
    for (const { span } of lineOf(this.open.get(spanId)))
      if (!span.ended) span.setAttribute(WORKFLOW_ID, workflowId);
  }

  restate(): void {
    for (const entry of this.open.values()) if (entry.isAnnounced) this.announce(entry);
  }

  async forceFlush(): Promise<void> {}

  async shutdown(): Promise<void> {
    clearInterval(this.timer);
  }

  private sweep(): void {
    const startedBy = performance.now() - this.afterMs;
    for (const leaf of this.open.values()) {
      if (leaf.startedAt > startedBy) break;
      const entry = leaf.openChildren === 0 ? culpritOf(leaf) : undefined;
      if (entry && !entry.isAnnounced) this.announce(entry);
    }
  }

  private announce(entry: Entry): void {
    const kind = kindOf(entry);
    const [seconds, nanos] = entry.span.startTime;
    entry.isAnnounced = true;
    const attributes = {
      [AGENT_ID]: lineOf(entry)
        .map(({ span }) => textIn(span, AGENT_KEYS))
        .find(Boolean),
      'tangle.span.kind': kind,
      'tangle.resource': (kind === 'tool' && textIn(entry.span, TOOL_KEYS)) || entry.span.name,
    };
    this.emit('span_open', entry, attributes, seconds * 1000 + nanos / 1e6);
  }

  private emit(type: string, { span }: Entry, attributes: Attributes, time?: number): void {
    const stamp = this.events.stamp();
    attributes[WORKFLOW_ID] = span.attributes[WORKFLOW_ID];
    this.events.emit(type, parentOf(span.spanContext()), attributes, { ...stamp, time: time ?? stamp.time });
  }
}

/**
 * The nearest tool or model call, or else a span in an agent's work that has had nothing inside it.
 * One around a whole conversation, or in a server's other work, may rightly stay open for hours.
 */
function culpritOf(leaf: Entry): Entry | undefined {
  const line = lineOf(leaf).filter(({ span }) => !span.ended);
  const isInAgentWork = line.slice(1).some(({ span }) => textIn(span, [WORKFLOW_ID, ...KIND_KEYS]));
  const isInTurn = leaf.span.attributes[AGENT_ID] !== undefined;
  return line.find(kindOf) ?? ((isInAgentWork || isInTurn) && !leaf.hasHadChildren ? leaf : undefined);
}
