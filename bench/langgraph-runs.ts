import { JsonTraceSerializer } from '@opentelemetry/otlp-transformer';
import { InMemorySpanExporter } from '@opentelemetry/sdk-trace';
import { buildGraph } from '../examples/langgraph/graph.ts';
import { startTracing } from '../examples/langgraph/tracing.ts';
import type { Span } from './spans.ts';

const exporter = new InMemorySpanExporter();
const provider = startTracing(exporter);

async function record(improves: boolean): Promise<Span[]> {
  exporter.reset();
  const input = { messages: [{ role: 'user', content: 'Write it.' }] };
  const run = buildGraph({ improves, thinkingMs: 3 }).invoke(input, { recursionLimit: 14 });
  await (improves ? run : run.catch(() => {}));
  await provider.forceFlush();
  const request = JsonTraceSerializer.serializeRequest(exporter.getFinishedSpans());
  return JSON.parse(new TextDecoder().decode(request)).resourceSpans[0].scopeSpans[0].spans;
}

/** Real runs of the example graph: one whose draft improves, and one that hits the recursion limit. */
export const recordRuns = async (): Promise<Record<'healthy' | 'stuck', Span[]>> => ({
  healthy: await record(true),
  stuck: await record(false),
});
