import * as fc from 'fast-check';

export const SEEDED = { seed: 2027, numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };
export const MARKER = 'marker';
export const WANTED = ['k', 'wanted.key', 'schlüssel'];

const text = fc.oneof(
  fc.string(),
  fc.string({ unit: 'binary', maxLength: 20 }),
  fc.string({ minLength: 100, maxLength: 140 }),
  fc.stringMatching(/^["\\\n/a]{0,9}$/),
);
const id = (length) =>
  fc.uint8Array({ minLength: length, maxLength: length }).map((bytes) => Buffer.from(bytes));
const sometimesBadId = (length) =>
  fc.oneof(
    { weight: 12, arbitrary: id(length) },
    id(3),
    fc.constant(Buffer.alloc(length)),
    fc.constant(Buffer.alloc(0)),
  );
const time = fc.bigInt({ min: 0n, max: 2n ** 64n - 1n }).map(String);
const few = (item, maxLength = 3) => fc.array(item, { maxLength });

const { attributes } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    { weight: 5, arbitrary: fc.record({ stringValue: text }) },
    fc.record({ boolValue: fc.boolean() }),
    fc.record({ intValue: fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String) }),
    fc.record({ doubleValue: fc.double({ noNaN: true }).map((value) => value + 0) }),
    fc.record({ bytesValue: id(5) }),
    fc.constant({}),
    fc.record({ arrayValue: fc.record({ values: few(tie('value')) }) }),
    fc.record({ kvlistValue: fc.record({ values: tie('attributes') }) }),
  ),
  attributes: few(
    fc.record({ key: fc.oneof(fc.constantFrom(MARKER, ...WANTED), text), value: tie('value') }),
    5,
  ),
}));

const span = fc.record(
  {
    traceId: sometimesBadId(16),
    spanId: sometimesBadId(8),
    parentSpanId: sometimesBadId(8),
    name: fc.string({ unit: 'binary', maxLength: 30 }),
    kind: fc.integer({ min: 0, max: 5 }),
    startTimeUnixNano: time,
    endTimeUnixNano: time,
    attributes,
    droppedAttributesCount: fc.nat(),
    events: few(fc.record({ timeUnixNano: time, name: fc.string(), attributes })),
    links: few(fc.record({ traceId: id(16), spanId: id(8), attributes }), 1),
    status: fc.record({ code: fc.integer({ min: 0, max: 2 }), message: text }),
    flags: fc.nat(),
  },
  { requiredKeys: ['traceId', 'spanId'] },
);

/** Any trace request, with its ids as bytes. */
export const traceRequest = fc.record({
  resourceSpans: few(
    fc.record({
      resource: fc.record({ attributes }),
      scopeSpans: few(fc.record({ scope: fc.record({ name: text, attributes }), spans: few(span) }), 2),
      schemaUrl: text,
    }),
    2,
  ),
});

/** The bytes, with a few overwritten and perhaps the end cut off. */
export const damaged = (bytes) =>
  fc.tuple(bytes, few(fc.tuple(fc.nat(), fc.nat(255))), fc.option(fc.nat())).map(([whole, changes, cut]) => {
    const copy = Buffer.from(whole);
    for (const [at, byte] of changes) copy[at % copy.length] = byte;
    return cut !== null && cut % 4 === 0 ? copy.subarray(0, cut % (copy.length + 1)) : copy;
  });
