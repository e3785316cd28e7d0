// Stock OpenInference instrumentation, as any LangChain application would set it up.
import { LangChainInstrumentation } from '@arizeai/openinference-instrumentation-langchain';
import * as callbacks from '@langchain/core/callbacks/manager';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider, type SpanExporter } from '@opentelemetry/sdk-trace-node';

export function startTracing(exporter: SpanExporter): NodeTracerProvider {
  // Otherwise a key in the environment would send this run to LangSmith too.
  for (const prefix of ['LANGSMITH', 'LANGCHAIN']) {
    process.env[`${prefix}_TRACING`] = process.env[`${prefix}_TRACING_V2`] = 'false';
  }
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'release-notes' }),
    spanProcessors: [new BatchSpanProcessor(exporter)],
  });
  provider.register();
  new LangChainInstrumentation().manuallyInstrument(callbacks);
  return provider;
}
