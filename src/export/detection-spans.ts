import { randomBytes } from 'node:crypto';
import { type Attributes, type HrTime, SpanKind, SpanStatusCode, TraceFlags } from '@opentelemetry/api';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { resourceFromAttributes } from '@opentelemetry/resources';
import type { Detection } from '../detections/detection.ts';
import { VERSION } from '../support/version.ts';

type Span = Parameters<typeof ProtobufTraceSerializer.serializeRequest>[0][number];

const NAME = 'tangle-sidecar';
const RESOURCE = resourceFromAttributes({ 'service.name': NAME, 'service.version': VERSION });
const SCOPE = { name: NAME, version: VERSION };
/** Backends limit a span's size. The API has the whole of a larger cycle. */
const MAX_AGENTS = 128;
const MAX_SIGNATURE_LENGTH = 4096;

/** An OTLP request with a `tangle.detection` span for each, under the span that closed its cycle. */
export function encodeDetectionSpans(detections: readonly Detection[], wallTime: number): Buffer {
  const time: HrTime = [Math.floor(wallTime / 1000), Math.floor(wallTime % 1000) * 1e6];
  const request = ProtobufTraceSerializer.serializeRequest(
    detections.map((detection) => spanOf(detection, time)),
  );
  return Buffer.from(request as Uint8Array);
}

function spanOf(detection: Detection, time: HrTime): Span {
  const traceId = detection.trace_id ?? randomBytes(16).toString('hex');
  const context = { traceId, spanId: randomBytes(8).toString('hex'), traceFlags: TraceFlags.SAMPLED };
  return {
    name: 'tangle.detection',
    kind: SpanKind.INTERNAL,
    spanContext: () => context,
    parentSpanContext: detection.span_id
      ? { ...context, spanId: detection.span_id, isRemote: true }
      : undefined,
    startTime: time,
    endTime: time,
    duration: [0, 0],
    ended: true,
    // Healthy workflows have `info` detections, which must not count against their error rate.
    status:
      detection.severity === 'info'
        ? { code: SpanStatusCode.UNSET }
        : { code: SpanStatusCode.ERROR, message: detection.summary },
    attributes: attributesOf(detection),
    events: [],
    links: [],
    resource: RESOURCE,
    instrumentationScope: SCOPE,
    droppedAttributesCount: 0,
    droppedEventsCount: 0,
    droppedLinksCount: 0,
  };
}

function attributesOf(detection: Detection): Attributes {
  const { id, type, severity, certainty, workflow_id, service, environment, tool, summary } = detection;
  const values = {
    ...{ id, type, severity, certainty, workflow_id, service, environment, tool, summary },
    signature: detection.signature.slice(0, MAX_SIGNATURE_LENGTH),
    agents: detection.agents.slice(0, MAX_AGENTS),
    laps: detection.laps || null,
    tokens: detection.tokens,
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) =>
      value === null ? [] : [[`tangle.detection.${key}`, value]],
    ),
  );
}
