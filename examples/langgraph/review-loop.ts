import { parseArgs } from 'node:util';
import { GraphRecursionError } from '@langchain/langgraph';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { buildGraph } from './graph.ts';
import { startTracing } from './tracing.ts';

const { values } = parseArgs({
  options: {
    improving: { type: 'boolean', default: false },
    'thinking-ms': { type: 'string', default: '400' },
    'max-steps': { type: 'string', default: '80' },
  },
});

// It sends to OTEL_EXPORTER_OTLP_ENDPOINT, or else to localhost:4318.
const provider = startTracing(new OTLPTraceExporter());
const graph = buildGraph({ improves: values.improving, thinkingMs: Number(values['thinking-ms']) });

try {
  const updates = await graph.stream(
    { messages: [{ role: 'user', content: 'Announce the new exports.' }] },
    { recursionLimit: Number(values['max-steps']), streamMode: 'updates' },
  );
  for await (const update of updates) {
    for (const [node, { messages }] of Object.entries(update))
      console.log(`${node}: ${messages[0]?.content}`);
  }
} catch (error) {
  if (!(error instanceof GraphRecursionError)) throw error;
  console.log('The graph gave up at its step limit.');
} finally {
  await provider.shutdown().catch((error) => console.error(`The last spans were not delivered: ${error}`));
}
