import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonToProtobuf } from '../../src/otlp/json/transcode.ts';
import { DecodeError } from '../../src/otlp/wire-reader.ts';
import { damaged, SEEDED, traceRequest } from '../support/arbitraries.ts';
import { decode, encode, spansOf } from '../support/otlp.ts';

function toJson(request, indent) {
  function replace(key, value) {
    if (Buffer.isBuffer(this[key])) return this[key].toString(key.endsWith('Id') ? 'hex' : 'base64');
    return typeof value === 'number' && !Number.isFinite(value) ? String(value) : value;
  }
  return JSON.stringify(request, replace, indent);
}

const transcode = (json) => Buffer.from(jsonToProtobuf('traces', [Buffer.from(json)]));
const canonical = (bytes) => encode('TraceRequest', decode('TraceRequest', bytes)).toString('hex');
const oneSpan = (fields) =>
  spansOf(transcode(`{"resourceSpans":[{"scopeSpans":[{"spans":[{${fields}}]}]}]}`))[0];

test.each([
  ['compact', (request) => toJson(request)],
  [
    'indented, with CRLF and a byte order mark',
    (request) => `\ufeff${toJson(request, '\t').replaceAll('\n', '\r\n')}`,
  ],
  [
    'in ASCII escapes',
    (request) =>
      toJson(request).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
  ],
])('JSON that is %s means the same as protobuf', async (_, write) => {
  const property = fc.property(traceRequest, (request) => {
    expect(canonical(transcode(write(request)))).toBe(canonical(encode('TraceRequest', request)));
  });
  await fc.assert(property, SEEDED);
});

test('damaged JSON is refused, unless JSON.parse takes it too', async () => {
  const property = fc.property(
    damaged(traceRequest.map((request) => Buffer.from(toJson(request)))),
    (bytes) => {
      try {
        jsonToProtobuf('traces', [bytes.subarray(0, 9), bytes.subarray(9)]);
      } catch (error) {
        expect(error).toBeInstanceOf(DecodeError);
        return;
      }
      // Leading zeros in a number are the one liberty that we allow.
      expect(() => JSON.parse(bytes.toString().replace(/(":-?)0+(?=\d)/g, '$1'))).not.toThrow();
    },
  );
  await fc.assert(property, { ...SEEDED, numRuns: 3 * SEEDED.numRuns });
});

test('a time written as a number keeps its nanoseconds', () => {
  expect(oneSpan('"startTimeUnixNano":1799000000123456789').startTimeUnixNano).toBe('1799000000123456789');
});

test('a number of any length is exact, and refused if any of its digits is another character', () => {
  const digits = '18446744073709551615';
  for (let length = 1; length <= digits.length; length++) {
    const time = digits.slice(0, length);
    expect(oneSpan(`"endTimeUnixNano":"${time}"`).endTimeUnixNano).toBe(time);
    for (let at = 0; at < length; at++) {
      for (const other of '/:?x') {
        const wrong = [...time].with(at, other).join('');
        expect(() => oneSpan(`"endTimeUnixNano":"${wrong}"`)).toThrow('not a valid fixed64');
      }
    }
  }
});

test.each(['1200', ' "1200" ', '1200.0', '12e2', '"1.2E3"'])('%s is a whole number', (text) => {
  expect(oneSpan(`"flags":${text}`).flags).toBe(1200);
});

test('it takes what the Collector takes', () => {
  const fields = `"trace_id":"${'AB'.repeat(16)}","kind":"SPAN_KIND_CLIENT","flags":"256","status":null,"new":[{"a":1e3}],
    "attributes":[{"value":{"doubleValue":"1.5"},"key":"d"},{"key":"n","value":{"stringValue":null}}]`;
  expect(oneSpan(fields)).toMatchObject({
    traceId: Buffer.alloc(16, 0xab),
    kind: 3,
    flags: 256,
    attributes: [{ key: 'd', value: { doubleValue: 1.5 } }, { key: 'n' }],
  });
});

test.each([
  ['"traceId":"q83vEjRWeJCrze8SNFZ4kA=="', 'traceId is not hex'],
  ['"startTimeUnixNano":"soon"', 'startTimeUnixNano is not a valid fixed64'],
  ['"flags":4294967296', 'flags is not a valid fixed32'],
  ['"name":7', 'expected "'],
  [`"new":${'['.repeat(5000)}`, 'nested more than 100 levels'],
])('a mistake is named: %#', (fields, message) => {
  expect(() => oneSpan(fields)).toThrow(message);
});
