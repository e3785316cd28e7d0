import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { disordered, findCaptures, judgeCapture, readCapture } from '../../bench/accuracy/captures.ts';
import { alarmsIn } from '../../bench/accuracy/judge.ts';
import { decode, encode, spansIn } from '../support/otlp.ts';

const ROOT = fileURLToPath(new URL('../captures', import.meta.url));

test.each(await findCaptures(ROOT))('%s gets its verdict, in any order and with repeats', async (name) => {
  const capture = await readCapture(ROOT, name);
  const judgement = judgeCapture(capture);
  expect(judgement, `must report ${capture.verdict}`).toMatchObject({ isRight: true });
  expect(judgeCapture(disordered(capture, 1))).toEqual(judgement);
});

/** The request with each of its spans changed. */
const editing =
  (edit) =>
  ({ signal, body }) => {
    if (signal === 'logs') return { signal, body };
    const request = decode('TraceRequest', body);
    for (const span of spansIn(request)) edit(span);
    return { signal, body: encode('TraceRequest', request) };
  };

test('no finished run is a stall for having been called from a service that sends us nothing', async () => {
  const withRemoteParent = editing((span) => {
    if (!span.parentSpanId?.length) span.parentSpanId = Buffer.alloc(8, 7);
  });
  for (const name of await findCaptures(ROOT)) {
    const { verdict, requests } = await readCapture(ROOT, name);
    if (verdict === 'stall' || verdict === 'deadlock') continue;
    expect(
      alarmsIn(requests.map(withRemoteParent)).filter(({ type }) => type === 'stall'),
      name,
    ).toEqual([]);
  }
});

// Log records carry no workflow id, so those that come first make the trace a workflow by itself.
test.each([
  ['paused', 'logs'],
  ['paused', 'traces'],
  ['tool_repeat', 'logs'],
  ['tool_repeat', 'traces'],
])(
  'a workflow id on every span changes nothing in a run that is %s, with %s first',
  async (scenario, first) => {
    const capture = await readCapture(ROOT, `agent-framework/${scenario}`);
    const requests = capture.requests.toSorted((a, b) => (b.signal === first) - (a.signal === first));
    const stamped = editing(({ attributes }) =>
      attributes.push({ key: 'tangle.workflow.id', value: { stringValue: 'w' } }),
    );
    expect(judgeCapture({ ...capture, requests: requests.map(stamped) })).toEqual(judgeCapture(capture));
  },
);
