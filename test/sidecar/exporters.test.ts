import { ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { OTLPTraceExporter as GrpcExporter } from '@opentelemetry/exporter-trace-otlp-grpc';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BatchSpanProcessor, TracerProvider } from '@opentelemetry/sdk-trace';
import { describe, test } from 'vitest';
import { EXPECTED, expectReportedOnce, NEWSROOM } from '../support/newsroom.ts';
import { eventAttributes, rounds } from '../support/otlp.ts';

const EVENTS = {
  deadlock: NEWSROOM.map((agent, at) => ({ agent, type: 'wait_for', target: NEWSROOM[(at + 1) % 4] })),
  loop: rounds(100, [
    { agent: 'writer', type: 'send', target: 'reviewer', hash: 'draft' },
    { agent: 'reviewer', type: 'send', target: 'writer', hash: 'rejected' },
  ]),
};

async function emit(exporter, events) {
  const provider = new TracerProvider({
    spanProcessors: [new BatchSpanProcessor({ exporter, maxExportBatchSize: 32 })],
  });
  const tracer = provider.getTracer('newsroom');
  // Never ended, like the root of any run that is stuck.
  const root = tracer.startSpan('article');
  for (const event of events) {
    tracer
      .startSpan(event.type, { attributes: eventAttributes(event) }, trace.setSpan(ROOT_CONTEXT, root))
      .end();
  }
  await provider.shutdown();
  return root.spanContext().traceId;
}

describe.each([
  ['gRPC', ({ grpc }, compression) => new GrpcExporter({ url: `http://${grpc}`, compression })],
  [
    'HTTP/protobuf',
    ({ http }, compression) => new ProtobufExporter({ url: `http://${http}/v1/traces`, compression }),
  ],
  [
    'HTTP/JSON',
    ({ http }, compression) => new JsonExporter({ url: `http://${http}/v1/traces`, compression }),
  ],
])('the stock %s exporter', (_, exporterFor) => {
  test.each([
    ['deadlock', 'none'],
    ['deadlock', 'gzip'],
    ['loop', 'none'],
  ])('delivers a %s (compression: %s), which is reported once', (scenario, compression) =>
    expectReportedOnce(
      (addresses) => emit(exporterFor(addresses, compression), EVENTS[scenario]),
      EXPECTED[scenario],
    ),
  );
});
