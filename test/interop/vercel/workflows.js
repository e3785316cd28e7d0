import { randomUUID } from 'node:crypto';
import { OpenTelemetry } from '@ai-sdk/otel';
import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { generateText, isStepCount, registerTelemetry, tool } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { z } from 'zod';

const SHELVES = [
  'Tide tables for the western approaches',
  'A field guide to lichens',
  'Minutes of the canal company',
  'Letters from a polar cook',
  'Bell ringing for beginners',
  'Orchards of the river valley',
  'The windmill keeper remembers',
  'Maps of abandoned railways',
];
const MAX_STEPS = 12;

const turnTo = (page) => ({
  type: 'tool-call',
  toolCallId: randomUUID(),
  toolName: 'browse_catalogue',
  input: JSON.stringify({ page }),
});

// Both call one tool again and again without a word, so only its arguments and results tell them apart.
const SCRIPTS = {
  stuck: () => turnTo(1),
  healthy: (step) =>
    step <= SHELVES.length ? turnTo(step) : { type: 'text', text: 'The railway maps are on the last shelf.' },
};

function scriptedModel(script) {
  let step = 0;
  return new MockLanguageModelV4({
    async doGenerate() {
      const part = script(++step);
      return {
        content: [part],
        finishReason: { unified: part.type === 'text' ? 'stop' : 'tool-calls' },
        usage: { inputTokens: { total: 60 * step }, outputTokens: { total: 20 } },
        response: { id: randomUUID() },
        warnings: [],
      };
    },
  });
}

const provider = new TracerProvider({
  spanProcessors: [new BatchSpanProcessor({ exporter: new OTLPTraceExporter(), maxExportBatchSize: 8 })],
});
context.setGlobalContextManager(new AsyncLocalStorageContextManager());
trace.setGlobalTracerProvider(provider);
registerTelemetry(new OpenTelemetry());

const { finishReason } = await generateText({
  model: scriptedModel(SCRIPTS[process.argv[2]]),
  prompt: 'Find me something about old railways.',
  tools: {
    browse_catalogue: tool({
      inputSchema: z.object({ page: z.number() }),
      execute: ({ page }) => ({ titles: [SHELVES[page - 1]], more: page < SHELVES.length }),
    }),
  },
  stopWhen: isStepCount(MAX_STEPS),
  telemetry: { functionId: 'librarian' },
});
console.log(finishReason === 'stop' ? 'finished' : 'cut off');
await provider.shutdown();
