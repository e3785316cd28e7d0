import { hash } from 'node:crypto';
import {
  type Attributes,
  type Context,
  type HrTime,
  ROOT_CONTEXT,
  type SpanContext,
  TraceFlags,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import type { Resource } from '@opentelemetry/resources';
import { AlwaysOnSampler, type SpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';

/** No two events share a time, and the sidecar has room to put one of its own between them. */
const TICK_MS = 0.004;
const MAX_DRIFT_MS = 2;

/** An event's place in this client's order. */
export interface Stamp {
  time: number;
  sequence: number;
}

export const parentOf = (span: SpanContext): Context => trace.setSpanContext(ROOT_CONTEXT, span);

/** For a workflow that nothing traces. Every process derives the same, so that a Collector keeps it together. */
export function derivedParent(workflowId: string): Context {
  const digits = hash('sha256', workflowId);
  return parentOf({
    traceId: digits.slice(0, 32),
    spanId: digits.slice(32, 48),
    traceFlags: TraceFlags.SAMPLED,
  });
}

const hrTimeOf = (ms: number): HrTime => [Math.floor(ms / 1000), Math.floor((ms % 1000) * 1e6)];

/** Makes spans of events. It has a provider of its own, since the application's samples and batches. */
export class EventLog {
  private readonly tracer: Tracer;
  private origin = performance.timeOrigin;
  private last: Stamp = { time: 0, sequence: 0 };

  constructor(resource: Resource, sender: SpanProcessor) {
    const provider = new TracerProvider({
      resource,
      sampler: new AlwaysOnSampler(),
      spanProcessors: [sender],
    });
    this.tracer = provider.getTracer('tangle-sidecar-client');
  }

  stamp(): Stamp {
    const elapsed = performance.now();
    // The fine clock stops while the machine sleeps, and the wall clock has whole milliseconds.
    if (Math.abs(this.origin + elapsed - Date.now()) > MAX_DRIFT_MS) this.origin = Date.now() - elapsed;
    this.last = {
      time: Math.max(this.origin + elapsed, this.last.time + TICK_MS),
      sequence: this.last.sequence + 1,
    };
    return this.last;
  }

  emit(type: string, parent: Context, attributes: Attributes, { time, sequence } = this.stamp()): void {
    attributes['tangle.event.type'] = type;
    attributes['tangle.event.sequence'] = sequence;
    this.tracer
      .startSpan(`tangle.${type}`, { attributes, startTime: hrTimeOf(time) }, parent)
      .end(hrTimeOf(this.last.time));
  }
}
