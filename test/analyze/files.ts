import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readTraces } from '../../src/analyze/read/traces.ts';
import { decode } from '../support/otlp.ts';
import { fileWith } from '../support/processes.ts';

export function directoryWith(files) {
  const directory = join(dirname(fileWith('')), 'traces');
  mkdirSync(directory);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(directory, name), content);
  return directory;
}

/** Reads the content from a file whose name says nothing of its format. */
export async function read(content) {
  const found = { spans: [], logs: [], problems: [], largestRequest: 0 };
  const watcher = { onProblem: ({ file: _, ...problem }) => found.problems.push(problem) };
  for await (const { signal, protobuf } of readTraces(fileWith(content), watcher)) {
    found.largestRequest = Math.max(found.largestRequest, protobuf.length);
    if (signal === 'logs') found.logs.push(decode('LogsRequest', Buffer.from(protobuf)));
    else found.spans.push(...flatSpans(protobuf));
  }
  return found;
}

/** What the pipeline sees of each span, with its resource's attributes. */
export const flatSpans = (protobuf) =>
  decode('TraceRequest', Buffer.from(protobuf)).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ spans }) =>
      spans.map((span) => ({ ...span, resource: resource?.attributes ?? [] })),
    ),
  );

export function framed(request) {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(request.length);
  return Buffer.concat([length, request]);
}

export const lines = (documents) => documents.map((each) => `${JSON.stringify(each)}\n`).join('');

const tagsOf = (attributes) =>
  attributes.map(({ key, value }) =>
    'intValue' in value
      ? { key, type: 'int64', value: value.intValue }
      : { key, type: 'string', value: value.stringValue },
  );

/** A trace as Jaeger's UI saves it, from spans as OTLP/JSON has them. */
export const jaegerTrace = (spans, serviceName) => ({
  traceID: spans[0].traceId,
  spans: spans.map((span) => ({
    traceID: span.traceId,
    spanID: span.spanId,
    operationName: span.name,
    references: span.parentSpanId
      ? [{ refType: 'CHILD_OF', traceID: span.traceId, spanID: span.parentSpanId }]
      : [],
    startTime: Number(BigInt(span.startTimeUnixNano) / 1000n),
    duration: Number((BigInt(span.endTimeUnixNano) - BigInt(span.startTimeUnixNano)) / 1000n),
    tags: tagsOf(span.attributes),
    logs: [],
    processID: 'p1',
    warnings: null,
  })),
  processes: { p1: { serviceName, tags: [] } },
  warnings: null,
});
