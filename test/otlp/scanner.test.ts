import * as fc from 'fast-check';
import protobuf from 'protobufjs';
import { expect, test } from 'vitest';
import { attributeKey, Flag } from '../../src/otlp/rows.ts';
import { Scanner } from '../../src/otlp/scanner.ts';
import { SpanCursor } from '../../src/otlp/span-cursor.ts';
import { DecodeError } from '../../src/otlp/wire-reader.ts';
import { seeded } from '../simulation/random.ts';
import { damaged, MARKER, SEEDED, traceRequest, WANTED } from '../support/arbitraries.ts';
import { decode, encode, protobufRequest, span, typeOf } from '../support/otlp.ts';

const KEYS = [MARKER, ...WANTED].map(attributeKey);
const scanner = new Scanner({ markers: KEYS.slice(0, 1), keys: KEYS });
const encoded = traceRequest.map((request) => encode('TraceRequest', request));

function scanned(bytes) {
  const { rows, spans, unidentified } = scanner.scan(bytes);
  const kept = [];
  for (const cursor = new SpanCursor(bytes, rows); cursor.next();) {
    const { traceId, parentId, name, startTime, endTime, statusMessage } = cursor;
    const values = KEYS.map((key) => [cursor.has(key), cursor.text(key)]);
    const resource = KEYS.map((key) => cursor.resourceText(key));
    kept.push({
      traceId,
      parentId,
      name,
      startTime,
      endTime,
      statusMessage,
      failed: cursor.is(Flag.Failed),
      values,
      resource,
    });
  }
  return { spans, unidentified, kept };
}

/** The same, by way of protobufjs decoding everything. */
function decoded(bytes) {
  const hexOf = (id, length) => (id?.length === length && id.some(Boolean) ? id.toString('hex') : '');
  const last = (attributes, name) => attributes.findLast(({ key }) => key === name);
  const textOf = (attribute) => attribute?.value?.stringValue || attribute?.value?.intValue;
  const all = decode('TraceRequest', bytes).resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans.flatMap(({ spans }) => spans.map((each) => ({ ...each, resource }))),
  );
  const identified = all.filter(({ traceId, spanId }) => hexOf(traceId, 16) && hexOf(spanId, 8));
  const kept = identified.flatMap((each) => {
    const rowOf = ({ name = '', attributes, status }, start) => ({
      traceId: hexOf(each.traceId, 16),
      parentId: hexOf(each.parentSpanId, 8),
      name,
      startTime: Number(start ?? 0) / 1e6,
      endTime: Number(each.endTimeUnixNano ?? 0) / 1e6,
      statusMessage: status?.message ?? '',
      failed: status?.code === 2,
      values: KEYS.map((key) => [
        last(attributes, key.name) !== undefined,
        textOf(last(attributes, key.name)),
      ]),
      resource: KEYS.map((key) => textOf(last(each.resource.attributes, key.name))),
    });
    const events = each.events.filter(({ attributes }) => last(attributes, MARKER));
    if (hexOf(each.parentSpanId, 8) && !last(each.attributes, MARKER) && events.length === 0) return [];
    return [rowOf(each, each.startTimeUnixNano), ...events.map((event) => rowOf(event, event.timeUnixNano))];
  });
  return { spans: all.length, unidentified: all.length - identified.length, kept };
}

/** Writes a message again at every depth, with `arrange` choosing the order of its fields' numbers. */
function rewritten(bytes, type, arrange, extra) {
  const fields = [];
  for (const reader = protobuf.Reader.create(bytes); reader.pos < reader.len;) {
    const start = reader.pos;
    const tag = reader.uint32();
    const inner = type.fieldsById[tag >>> 3].resolve().resolvedType;
    if (inner instanceof protobuf.Type) {
      const payload = rewritten(reader.bytes(), inner, arrange, extra);
      fields.push([tag, protobuf.Writer.create().uint32(tag).bytes(payload).finish()]);
    } else fields.push([tag, bytes.subarray(start, reader.skipType(tag & 7).pos)]);
  }
  // The items of one repeated field keep their order.
  const ordered = arrange(fields.map(([tag]) => tag)).map(
    (tag) =>
      fields.splice(
        fields.findIndex(([other]) => other === tag),
        1,
      )[0][1],
  );
  return Buffer.concat([extra(), ...ordered, extra()]);
}

test('it agrees with a full decoder', async () => {
  await fc.assert(
    fc.property(encoded, (bytes) => void expect(scanned(bytes)).toEqual(decoded(bytes))),
    SEEDED,
  );
});

test('fields may come in reverse, as the Collector writes them', async () => {
  const reverse = (bytes) =>
    rewritten(
      bytes,
      typeOf('TraceRequest'),
      (tags) => tags.toReversed(),
      () => Buffer.alloc(0),
    );
  await fc.assert(
    fc.property(encoded, (bytes) => void expect(scanned(reverse(bytes))).toEqual(decoded(bytes))),
    SEEDED,
  );
});

test('fields may come in any order, among unknown ones of every wire type', async () => {
  const unknown = ['', '', 'c00c01', 'c10c0102030405060708', 'c20c026869', 'c50c01020304', 'c30c0801c40c'];
  const property = fc.property(encoded, fc.integer(), (bytes, seed) => {
    const random = seeded(seed);
    const shuffled = rewritten(bytes, typeOf('TraceRequest'), random.shuffled, () =>
      Buffer.from(random.pick(unknown), 'hex'),
    );
    expect(scanned(shuffled)).toEqual(decoded(bytes));
  });
  await fc.assert(property, SEEDED);
});

test('two requests joined are one request', async () => {
  const property = fc.property(encoded, encoded, (first, second) => {
    expect(scanned(Buffer.concat([first, second])).kept).toEqual([
      ...decoded(first).kept,
      ...decoded(second).kept,
    ]);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 50 });
});

test('damaged input is read within its bounds, or refused', async () => {
  const property = fc.property(damaged(encoded), (bytes) => {
    try {
      scanned(bytes);
    } catch (error) {
      expect(error).toBeInstanceOf(DecodeError);
    }
  });
  await fc.assert(property, { ...SEEDED, numRuns: 3 * SEEDED.numRuns });
});

test('invalid UTF-8 costs only its own bytes', () => {
  const bytes = protobufRequest([span({ attributes: { [MARKER]: 'ab?cd' } })]);
  bytes[bytes.indexOf('ab?cd') + 2] = 0xff;
  expect(scanned(bytes).kept[0].values[0]).toEqual([true, 'ab\ufffdcd']);
});
