import { expect, test } from 'vitest';
import { signalOf } from '../../src/analyze/read/signal.ts';
import { SELECTION } from '../../src/dialects/registry.ts';
import { MAX_CONTENT_VALUES } from '../../src/otlp/any-value.ts';
import { FollowedTraces } from '../../src/otlp/followed-traces.ts';
import { jsonToProtobuf } from '../../src/otlp/json/transcode.ts';
import { MAX_SCAN_BYTES } from '../../src/otlp/row-builder.ts';
import { ATTRIBUTE_CELLS, attributeKey, Column, Flag, HEADER_CELLS } from '../../src/otlp/rows.ts';
import { Scanner } from '../../src/otlp/scanner.ts';
import { SpanCursor } from '../../src/otlp/span-cursor.ts';
import { MAX_CONTENT_BYTES } from '../../src/otlp/stand-in.ts';
import { layoutOf, TooLargeError, WireReader } from '../../src/otlp/wire-reader.ts';
import { decode, spansIn } from '../support/otlp.ts';
import { attribute, delimited, IDS, repeated, requestOf, text } from './wire.ts';

const MiB = 2 ** 20;
const CONTENT = attributeKey('content');
const MARKED = attribute(9, 'tangle.event.type', text('progress'));
const FRAMEWORK = attribute(9, 'gen_ai.agent.name', text('a'));
const PARENT = delimited(4, 'parentid');

const createScanner = () =>
  new Scanner(SELECTION, new FollowedTraces({ lifetimeMs: 1000, bytes: MiB, onOverflow() {} }));

function cursorAt(...fields) {
  const bytes = requestOf(delimited(2, IDS, MARKED, ...fields));
  const cursor = new SpanCursor(bytes, createScanner().scan(bytes).rows);
  cursor.next();
  return cursor;
}
const holding = (value) => cursorAt(attribute(9, CONTENT.name, value));

test.each([
  ['spans', () => requestOf(repeated(delimited(2, IDS), 800_000))],
  ['spans that are only noted', () => requestOf(repeated(delimited(2, IDS, PARENT), 2_600_000))],
  [
    'span events',
    () => requestOf(delimited(2, IDS, FRAMEWORK, repeated(delimited(11, attribute(3, 'content')), 800_000))),
  ],
  ['attributes', () => requestOf(delimited(2, IDS, repeated(attribute(9, 'content'), 4_300_000)))],
  ['resources', () => repeated(requestOf(delimited(2)), 800_000)],
])('too many tiny %s are refused, and the next request is read', (_, make) => {
  const scanner = createScanner();
  const scan = () => scanner.scan(make());
  expect(scan).toThrow(
    expect.objectContaining({
      constructor: TooLargeError,
      message: expect.stringMatching(/split the batch/),
    }),
  );
  const { rows, spans } = scanner.scan(requestOf(delimited(2, IDS)));
  expect([spans, rows.length]).toEqual([1, 2 * HEADER_CELLS]);
  expect(rows.buffer.byteLength).toBeLessThan(MiB);
});

test('as many events as 64 MiB holds are read, and their rows are not kept', () => {
  const keys = ['workflow.id', 'agent.id', 'target.agent', 'message.hash', 'event.sequence', 'resource'];
  const event = delimited(2, IDS, MARKED, ...keys.map((key) => attribute(9, `tangle.${key}`, text('x'))));
  const count = Math.floor((64 * MiB) / 213);
  const scanner = createScanner();
  const { rows, spans } = scanner.scan(requestOf(repeated(event, count)));
  expect(spans).toBe(count);
  expect(rows.buffer.byteLength).toBeLessThanOrEqual(MAX_SCAN_BYTES);
  expect(scanner.scan(requestOf(event)).rows.buffer.byteLength).toBeLessThan(MiB);
});

test('ordinary spans keep their order while the rows grow around their notes', () => {
  const parents = Array.from({ length: 20_000 }, (_, at) => String(at).padStart(8, '0'));
  const strays = Buffer.concat(parents.map((parent) => delimited(2, IDS, delimited(4, parent))));
  const bytes = requestOf(strays, delimited(2, IDS, FRAMEWORK));
  const found = [];
  for (const cursor = new SpanCursor(bytes, createScanner().scan(bytes).rows); cursor.next();) {
    if (cursor.is(Flag.Stray)) found.push(Buffer.from(cursor.parentId, 'hex').toString());
  }
  expect(found).toEqual(parents);
});

test('an attribute that is sent over and over takes one place in its row, and the last counts', () => {
  const cursor = cursorAt(
    repeated(attribute(9, 'content', text('old')), 5000),
    attribute(9, 'content', text('new')),
  );
  expect(cursor.get(Column.Size)).toBe(HEADER_CELLS + 2 * ATTRIBUTE_CELLS);
  expect([cursor.text(CONTENT), cursor.text(attributeKey('tangle.event.type'))]).toEqual(['new', 'progress']);
});

test('an attribute with no value holds no position from an earlier request', () => {
  const scanner = createScanner();
  scanner.scan(requestOf(delimited(2, IDS, attribute(9, 'content', text('x'.repeat(500))))));
  const { rows } = scanner.scan(requestOf(delimited(2, IDS, attribute(9, 'content'))));
  expect([...rows.subarray(-2)]).toEqual([0, 0]);
});

test.each([
  ['letters', 'a'],
  ['three-byte characters', '語'],
  ['bytes that are no UTF-8', Buffer.of(0x80)],
])('little of a long text of %s is decoded, but enough to show that it is no name', (_, unit) => {
  const cursor = holding(text(repeated(Buffer.from(unit), 100_000)));
  for (const { length } of [cursor.text(CONTENT), cursor.inheritedText(CONTENT)]) {
    expect(length).toBeGreaterThan(256);
    expect(length).toBeLessThanOrEqual(1024);
  }
});

test('content is read up to its limit, and beyond it has a stand-in that depends on every byte', () => {
  const ending = (last, length) => holding(text(Buffer.alloc(length - 1, 'a'), last));
  expect(ending('a', MAX_CONTENT_BYTES).content(CONTENT)).toHaveLength(MAX_CONTENT_BYTES);
  const [first, same, other] = [...'aab'].map((last) => ending(last, MAX_CONTENT_BYTES + 1));
  expect(first.content(CONTENT).length).toBeLessThan(64);
  expect(first.wholeText(CONTENT)).toBe(same.content(CONTENT));
  expect(first.content(CONTENT)).not.toBe(other.content(CONTENT));
});

test('a structure with too many values is unreadable', () => {
  const listOf = (count) => holding(delimited(5, repeated(delimited(1), count))).content(CONTENT);
  expect(JSON.parse(listOf(MAX_CONTENT_VALUES))).toHaveLength(MAX_CONTENT_VALUES);
  expect(listOf(MAX_CONTENT_VALUES + 1)?.length).toBeUndefined();
});

test('a group is entered at its own start, and not at that of the field before', () => {
  const reader = new WireReader(Buffer.concat([delimited(3, 'abc'), Buffer.from('1314', 'hex')]));
  for (const field of [3, 2]) expect(reader.next(7, layoutOf({}))).toBe(field);
  expect(reader.start).toBe(6);
  expect(() => signalOf(delimited(1, repeated(Buffer.from('c33ec43e', 'hex'), 1000)))).toThrow(
    /invalid protobuf/,
  );
});

test('JSON may grow as protobuf, but only so far', () => {
  const histogram = (buckets) => [
    Buffer.from(
      `{"resourceMetrics":[{"scopeMetrics":[{"metrics":[{"histogram":{"dataPoints":[{"bucketCounts":[${'0,'.repeat(buckets)}0]}]}}]}]}]}`,
    ),
  ];
  expect(jsonToProtobuf('metrics', histogram(100_000)).length).toBeGreaterThan(900_000);
  const large = jsonToProtobuf('metrics', histogram(2_200_000));
  expect(large.buffer.byteLength).toBeLessThan(1.1 * large.length);
  expect(() => jsonToProtobuf('metrics', histogram(2_500_000))).toThrow(TooLargeError);
});

test('every escaped UTF-16 unit is read as JSON.parse reads it, alone and after a high surrogate', () => {
  const escapes = Array.from({ length: 2 ** 16 }, (_, unit) => `\\u${unit.toString(16).padStart(4, '0')}`);
  const name = `"${escapes.join('')}${escapes.join('\\uD83D')}\\ud800"`;
  const json = Buffer.from(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":${name}}]}]}]}`);
  const [span] = spansIn(decode('TraceRequest', jsonToProtobuf('traces', [json])));
  expect(span.name === JSON.parse(name).toWellFormed()).toBe(true);
});
