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

test('no finished run is a stall for having been called from a service that sends us nothing', async () => {
  const withRemoteParent = ({ signal, body }) => {
    if (signal === 'logs') return { signal, body };
    const request = decode('TraceRequest', body);
    const spans = spansIn(request);
    for (const span of spans) if (!span.parentSpanId?.length) span.parentSpanId = Buffer.alloc(8, 7);
    return { signal, body: encode('TraceRequest', request) };
  };
  for (const name of await findCaptures(ROOT)) {
    const { verdict, requests } = await readCapture(ROOT, name);
    if (verdict === 'stall' || verdict === 'deadlock') continue;
    expect(
      alarmsIn(requests.map(withRemoteParent)).filter(({ type }) => type === 'stall'),
      name,
    ).toEqual([]);
  }
});

test.each(['paused', 'tool_repeat'])(
  'a workflow id on every span changes nothing in a run that is %s',
  async (scenario) => {
    const capture = await readCapture(ROOT, `agent-framework/${scenario}`);
    const spansOnly = capture.requests.filter(({ signal }) => signal === 'traces');
    const stamped = spansOnly.map(({ signal, body }) => {
      const request = decode('TraceRequest', body);
      for (const { attributes } of spansIn(request))
        attributes.push({ key: 'tangle.workflow.id', value: { stringValue: 'w' } });
      return { signal, body: encode('TraceRequest', request) };
    });
    expect(judgeCapture({ ...capture, requests: stamped })).toEqual(
      judgeCapture({ ...capture, requests: spansOnly }),
    );
  },
);
