import { expect, test } from 'vitest';
import { fieldsOf, REQUEST_MESSAGES, SIGNALS, valuesOf } from '../../src/otlp/schema.ts';
import { EXPECTED, expectReportedOnce } from '../support/newsroom.ts';
import { inProject, start } from '../support/processes.ts';

async function python(script, args = [], env = {}) {
  const { code, stdout, stderr } = await start(
    inProject('.venv/bin/python'),
    [inProject(`test/interop/${script}`), ...args],
    env,
  ).finished;
  expect(code, stderr).toBe(0);
  return stdout.trim();
}

test.each([
  ['grpc', 'deadlock', undefined],
  ['grpc', 'deadlock', 'gzip'],
  ['grpc', 'loop', undefined],
  ['http', 'deadlock', undefined],
  ['http', 'deadlock', 'gzip'],
  ['http', 'deadlock', 'deflate'],
  ['http', 'loop', undefined],
])(
  "Python's stock %s exporter delivers a %s (compression: %s), which is reported once",
  (protocol, scenario, compression) =>
    expectReportedOnce(
      (addresses) =>
        python('newsroom.py', [protocol, scenario], {
          OTEL_EXPORTER_OTLP_ENDPOINT: `http://${addresses[protocol]}`,
          OTEL_EXPORTER_OTLP_COMPRESSION: compression,
        }),
      EXPECTED[scenario],
    ),
);

// A field that we lacked would be lost when JSON is forwarded to a gRPC backend.
test("proto/ has every field of OpenTelemetry's own schema", async () => {
  const { requests, messages } = JSON.parse(await python('official_schema.py'));
  const pairs = new Map(SIGNALS.map((signal) => [requests[signal], REQUEST_MESSAGES[signal]]));
  for (const [theirs, ours] of pairs) {
    // Indexes into a string table are for profiles only.
    for (const field of messages[theirs].filter(({ name }) => !name.endsWith('Strindex'))) {
      const { name, number, type, label, typeName } =
        fieldsOf(ours).find((each) => each.name === field.name) ?? {};
      const values =
        type === 'TYPE_ENUM'
          ? Object.fromEntries(valuesOf(typeName).map((each) => [each.name, each.number]))
          : null;
      expect({ ...field, name, number, type, values, repeated: label === 'LABEL_REPEATED' }, theirs).toEqual(
        field,
      );
      if (field.message) pairs.set(field.message, typeName);
    }
  }
  expect(pairs.size).toBe(Object.keys(messages).length);
});
