import { expect, test } from 'vitest';
import { attributeOf } from '../support/otlp.ts';
import { read } from './files.ts';

const tag = (key, value, type = 'string') => ({ key, type, value });
const bytes = (hex) => Buffer.from(hex, 'hex');
const SPAN = {
  traceID: 'abc0000000000de',
  spanID: 'f1',
  startTime: 1798761600000001,
  duration: 7,
  processID: 'p1',
};
const traceOf = (...spans) => ({
  traceID: SPAN.traceID,
  spans: spans.map((each) => ({ ...SPAN, ...each })),
  processes: { p1: { serviceName: 'desk', tags: [tag('host.name', 'h')] }, p2: { serviceName: 'press' } },
});
const spansOf = async (...spans) => (await read(JSON.stringify(traceOf(...spans)))).spans;

test.each([
  ['the API', (trace) => ({ data: [trace], total: 0, errors: null })],
  ['a bare trace', (trace) => trace],
  ['an array of traces', (trace) => [trace]],
  ['sorted keys', ({ processes, spans, traceID }) => ({ processes, spans, traceID })],
])('%s gives padded ids, exact times and the process as the resource', async (_, wrap) => {
  const trace = traceOf({ operationName: 'write', tags: [tag('span.kind', 'client')] }, { processID: 'p2' });
  expect(await read(JSON.stringify(wrap(trace)))).toMatchObject({
    problems: [],
    spans: [
      {
        traceId: bytes('00000000000000000abc0000000000de'),
        spanId: bytes('00000000000000f1'),
        name: 'write',
        kind: 3,
        startTimeUnixNano: '1798761600000001000',
        endTimeUnixNano: '1798761600000008000',
        resource: [
          { key: 'service.name', value: { stringValue: 'desk' } },
          { key: 'host.name', value: { stringValue: 'h' } },
        ],
      },
      { resource: [{ key: 'service.name', value: { stringValue: 'press' } }] },
    ],
  });
});

test.each([
  ['string', '12', { stringValue: '12' }],
  ['bool', true, { boolValue: true }],
  ['int64', -3, { intValue: '-3' }],
  ['int64', '9007199254740993', { intValue: '9007199254740993' }],
  ['float64', 0.5, { doubleValue: 0.5 }],
  ['binary', 'AQI=', { bytesValue: bytes('0102') }],
])('a tag of type %s with %s keeps its type', async (type, value, expected) => {
  const [span] = await spansOf({ tags: [tag('k', value, type)] });
  expect(attributeOf(span, 'k')).toEqual(expected);
});

test('the parent is a span of the same trace, by preference the one it is a child of', async () => {
  const to = (refType, spanID, traceID = SPAN.traceID) => ({ refType, spanID, traceID });
  const spans = await spansOf(
    { references: [to('FOLLOWS_FROM', '1'), to('CHILD_OF', '2')] },
    { references: [to('FOLLOWS_FROM', '3')] },
    { references: [to('CHILD_OF', '4', 'ff')] },
  );
  expect(spans.map(({ parentSpanId }) => parentSpanId?.at(-1))).toEqual([2, 3, undefined]);
});

test('tags give the status, and logs the events', async () => {
  const [flagged, coded, sound] = await spansOf(
    { tags: [tag('error', true, 'bool')] },
    { tags: [tag('otel.status_code', 'ERROR'), tag('otel.status_description', 'no')] },
    {
      tags: [tag('error', false, 'bool'), tag('otel.status_code', 'OK')],
      logs: [{ timestamp: 5, fields: [tag('event', 'retry'), tag('why', 'busy')] }],
    },
  );
  expect([flagged.status, coded.status, sound.status]).toMatchObject([
    { code: 2 },
    { code: 2, message: 'no' },
    { code: 1 },
  ]);
  expect(sound.events).toEqual([
    { timeUnixNano: '5000', name: 'retry', attributes: [{ key: 'why', value: { stringValue: 'busy' } }] },
  ]);
});

test('a bad span costs only itself', async () => {
  const { spans, problems } = await read(JSON.stringify(traceOf({}, { spanID: 'secret' }, {})));
  expect(spans).toHaveLength(2);
  expect(problems).toMatchObject([{ line: 1, message: 'invalid Jaeger span: its spanID is not a hex id' }]);
});
