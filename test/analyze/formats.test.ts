import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readTraces } from '../../src/analyze/read/traces.ts';
import { encode, jsonRequest, protobufRequest, span } from '../support/otlp.ts';
import { fileWith } from '../support/processes.ts';
import { flatSpans, framed, jaegerTrace, lines, read } from './files.ts';

const RESOURCE = { 'service.name': 'newsroom' };
const AWKWARD = 'naïve 😀 "traceId":"AAAAAAAAAAE=" }],\n{"resourceSpans":[\\';
const batchOf = (count, text = AWKWARD) =>
  Array.from({ length: count }, (_, at) =>
    span({ parent: '00000000000000a1', at: at + 0.000001, attributes: { text, at } }),
  );

const BATCHES = [batchOf(3), batchOf(2)];
const documents = BATCHES.map((spans) => jsonRequest(spans, RESOURCE));
const requests = BATCHES.map((spans) => protobufRequest(spans, RESOURCE));
const whole = { resourceSpans: documents.flatMap(({ resourceSpans }) => resourceSpans) };
const compact = JSON.stringify(whole);
const pretty = JSON.stringify(whole, null, 2);

const inBase64 = (json) =>
  json.replace(/(Id": ?")([0-9a-f]+)/g, (_, key, id) => key + Buffer.from(id, 'hex').toString('base64'));
const withKeysReversed = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

const FILES = {
  'one protobuf request': Buffer.concat(requests),
  "the Collector's protobuf": Buffer.concat(requests.map(framed)),
  'a compact document': compact,
  'a pretty document': pretty,
  'keys in another order': JSON.stringify(whole, withKeysReversed),
  'snake_case keys': compact.replace(/"(resource|scope)Spans"/g, '"$1_spans"'),
  'an array': JSON.stringify(documents),
  'an array with a document on each line': `[\n${documents.map((each) => JSON.stringify(each)).join(',\n')}\n]`,
  lines: lines(documents),
  'documents end to end': lines(documents).replaceAll('\n', ''),
  'times as numbers': compact.replace(/(UnixNano":)"(\d+)"/g, '$1$2'),
  'old field names': lines(documents).replaceAll('scopeSpans', 'instrumentationLibrarySpans'),
  "Grafana's download": JSON.stringify({ batches: whole.resourceSpans }).replaceAll(
    'scopeSpans',
    'instrumentationLibrarySpans',
  ),
  "Tempo's API": inBase64(JSON.stringify({ batches: whole.resourceSpans }, null, 1)),
  "Tempo's API v2": inBase64(JSON.stringify({ trace: whole, metrics: { inspectedBytes: '9' } })),
  "Jaeger's API v3": lines(documents.map((result) => ({ result }))),
  'a byte order mark on each line': documents.map((each) => `\ufeff${lines([each])}`).join(''),
  'CRLF and blank lines': `\n${lines(documents).replaceAll('\n', '\r\n \r\n')}`,
  'a blank line before a pretty document': `\n${pretty}`,
  'UTF-16': utf16(pretty.replaceAll('\n', '\r\n')),
  'big-endian UTF-16': utf16(lines(documents)).swap16(),
  'gzips end to end': Buffer.concat(requests.map((request) => gzipSync(request))),
};

describe.each([
  ['as it is', (content) => content],
  ['in gzip', gzipSync],
])('%s', (_, pack) => {
  const files = Object.entries(FILES).filter(([name]) => pack !== gzipSync || !name.includes('gzip'));
  test.each(files)('%s gives the same spans', async (_, content) => {
    const { spans, problems } = await read(pack(content));
    expect([spans, problems]).toEqual([requests.flatMap(flatSpans), []]);
  });
});

test('a request that begins with a line feed and a brace is protobuf', async () => {
  const request = Array.from({ length: 80 }, (_, size) =>
    protobufRequest([span({ name: 'n'.repeat(size) })]),
  ).find((each) => each.toString('latin1').startsWith('\n{'));
  expect((await read(request)).spans).toEqual(flatSpans(request));
});

test('log records go in as logs and metrics are passed over, in JSON and in protobuf', async () => {
  const logs = { resourceLogs: [{ scopeLogs: [{ logRecords: [{ body: { stringValue: 'hello' } }] }] }] };
  const metrics = {
    resourceMetrics: [{ scopeMetrics: [{ metrics: [{ name: 'sixteen.letters.', gauge: {} }] }] }],
  };
  const frames = [encode('MetricsRequest', metrics), encode('LogsRequest', logs), requests[0]].map(framed);
  const mixed = [metrics, logs, documents[0]];
  for (const content of [lines(mixed), JSON.stringify(mixed), Buffer.concat(frames)]) {
    expect(await read(content)).toMatchObject({ logs: [logs], spans: flatSpans(requests[0]), problems: [] });
  }
});

describe('a large request is handed on in parts, each with its resource', () => {
  // Odd sizes, so that the ends of the chunks fall among the escapes.
  const spans = [...batchOf(2000, `${'\\"'.repeat(1000)}x`), ...batchOf(1, 'y'.repeat(1.5e6))];
  const document = jsonRequest(spans, RESOURCE);
  const outline = (found) =>
    found.map(({ spanId, attributes, resource }) =>
      [spanId.toString('hex'), attributes[0].value.stringValue.length, resource[0].value.stringValue].join(),
    );

  test.each([
    ['protobuf', () => protobufRequest(spans, RESOURCE)],
    ['one line', () => lines([document])],
    ['the resource last', () => JSON.stringify(document, withKeysReversed, 1)],
    ['Jaeger', () => JSON.stringify({ data: [jaegerTrace(spans, 'newsroom')] })],
  ])('%s', async (_, content) => {
    const found = await read(content());
    expect(outline(found.spans)).toEqual(outline(flatSpans(protobufRequest(spans, RESOURCE))));
    expect(found.problems).toEqual([]);
    expect(found.largestRequest).toBeLessThan(2e6);
  });
});

test('without a watcher, a problem is thrown', async () => {
  await expect(readTraces(fileWith('')).next()).rejects.toThrow('holds no traces: it is empty');
});
