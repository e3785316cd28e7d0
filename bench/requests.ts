import { TraceRequest } from './protocol.ts';
import { SERIAL, type Span } from './spans.ts';

const RESOURCE = { attributes: [{ key: 'service.name', value: { stringValue: 'bench' } }] };

/** A batch encoded once. Writing a serial number into a copy makes it a new request, with new traces. */
export interface Template {
  spans: number;
  bytes: number;
  request(serial: number): Buffer;
}

const asJson = (value: object): Buffer => Buffer.from(JSON.stringify(value));
const ENCODERS = {
  protobuf: asProtobuf,
  json: (spans: Span[]) => asJson(wrap(spans)),
  rest: (spans: Span[]) => asJson({ events: spans.map(asRestEvent) }),
};
export type Encoding = keyof typeof ENCODERS;

export function templateOf(spans: Span[], encoding: Encoding): Template {
  const encoded = ENCODERS[encoding](spans);
  const asText = positionsOf(encoded, SERIAL);
  const asHex = positionsOf(encoded, Buffer.from(SERIAL).toString('hex'));
  return {
    spans: spans.length,
    bytes: encoded.length,
    request(serial) {
      const copy = Buffer.from(encoded);
      const text = String(serial).padStart(SERIAL.length, '0');
      const hex = Buffer.from(text).toString('hex');
      for (const position of asText) copy.write(text, position, 'latin1');
      for (const position of asHex) copy.write(hex, position, 'latin1');
      return copy;
    },
  };
}

const wrap = (spans: object[]): object => ({
  resourceSpans: [{ resource: RESOURCE, scopeSpans: [{ spans }] }],
});

function asProtobuf(spans: Span[]): Buffer {
  const withBytes = spans.map((span) => ({
    ...span,
    traceId: Buffer.from(span.traceId, 'hex'),
    spanId: Buffer.from(span.spanId, 'hex'),
    parentSpanId: Buffer.from(span.parentSpanId ?? '', 'hex'),
  }));
  return Buffer.from(TraceRequest.encode(TraceRequest.fromObject(wrap(withBytes))).finish());
}

function asRestEvent(span: Span): object {
  const attributes = span.attributes as { key: string; value: { stringValue: string } }[];
  const textOf = (name: string): string | undefined =>
    attributes.find(({ key }) => key === `tangle.${name}`)?.value.stringValue;
  return {
    type: textOf('event.type'),
    workflow_id: textOf('workflow.id'),
    from_agent: textOf('agent.id'),
    to_agent: textOf('target.agent'),
    message_body: textOf('message.hash'),
    timestamp: Number(span.startTimeUnixNano) / 1e9,
  };
}

function positionsOf(bytes: Buffer, text: string): number[] {
  const positions: number[] = [];
  for (let at = bytes.indexOf(text); at !== -1; at = bytes.indexOf(text, at + text.length))
    positions.push(at);
  return positions;
}
