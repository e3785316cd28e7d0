import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { AgentRun } from '../support/agent-run.ts';
import { encode, newId, rounds, span } from '../support/otlp.ts';
import { launch } from '../support/sidecar.ts';

const SHOP = { 'service.name': 'shop' };
const warningsOf = ({ logs }) => logs.filter(({ msg }) => msg.startsWith('blind spot'));
const talking = (text) => new AgentRun().times(5, (run, lap) => run.say(text(lap))).end().spans;
const calls = (attributes) =>
  rounds(5, () => span({ attributes: { 'gen_ai.operation.name': 'chat', ...attributes } }));
const inOneTrace = (spans, trace = newId(16)) =>
  spans.map((each) => ({ ...each, traceId: trace, parentSpanId: 'ab'.repeat(8) }));

test.each([
  ['no_steps', null, rounds(5, () => span({ name: 'GET /' })), /Instrument the agent framework/],
  ['no_steps', 'shop', calls({ 'gen_ai.operation.name': 'embeddings' }), /map your own attributes/],
  ['no_content', 'shop', talking(() => undefined), /content capture/],
  ['no_content', 'shop', talking(() => '__REDACTED__'), /content capture/],
  [
    'content_cut',
    'shop',
    inOneTrace(calls({ 'gen_ai.output.messages': '[{"role":"assi' })),
    /VALUE_LENGTH_LIMIT/,
  ],
  [
    'attributes_dropped',
    'shop',
    talking(String).map((each) => ({ ...each, droppedAttributesCount: 3 })),
    /COUNT_LIMIT/,
  ],
  ['split_traces', 'shop', calls({ 'gen_ai.output.messages': 'Hello.' }), /one span around/],
])(
  '%s in %s is told once in the log, and shown in the stats and a metric',
  async (reason, service, spans, remedy) => {
    const sidecar = await launch();
    for (let again = 0; again < 4; again++) {
      await sidecar.send(spans, SHOP);
      await sidecar.wait();
    }
    expect(warningsOf(sidecar)).toMatchObject([{ reason, service, msg: expect.stringMatching(remedy) }]);
    expect((await sidecar.get('/v1/stats')).blind_spots).toMatchObject([
      { reason, service, remedy: expect.stringMatching(remedy) },
    ]);
    expect(await sidecar.metric(`tangle_blind_spots{reason="${reason}"}`)).toBe(1);
  },
);

test('ordinary services beside one with agents are no blind spot', async () => {
  const sidecar = await launch();
  await sidecar.send(
    rounds(50, () => span({})),
    { 'service.name': 'web' },
  );
  await sidecar.wait(1000);
  await sidecar.send(talking(String), SHOP);
  await sidecar.wait();
  await sidecar.wait();
  expect(warningsOf(sidecar)).toEqual([]);
  expect((await sidecar.get('/v1/stats')).blind_spots).toEqual([]);
});

test('content that comes in log records is read, and is no blind spot', async () => {
  const sidecar = await launch();
  for (const signal of ['traces', 'logs']) {
    const file = new URL(`../captures/openai-v2/tool_repeat/${signal}.pb.gz`, import.meta.url);
    expect((await sidecar.post(`/v1/${signal}`, gunzipSync(readFileSync(file)))).status).toBe(200);
    await sidecar.wait(5000);
  }
  await sidecar.wait();
  expect(await sidecar.detections('status=all&severity=warning')).toMatchObject([{ type: 'livelock' }]);
  expect(warningsOf(sidecar)).toEqual([]);
});

test("a process's metrics show that it outlives its stalled run", async () => {
  const sidecar = await launch({ detectors: { stall: { after: '1s' } } });
  const { spans } = new AgentRun().pause(-1e12).ask('fetch', {}, 'pricer');
  await sidecar.send(spans, { 'process.pid': 7 });
  await sidecar.wait(11_000);
  expect(await sidecar.detections()).toMatchObject([{ type: 'stall', severity: 'info' }]);
  const resource = { attributes: [{ key: 'process.pid', value: { intValue: 7 } }] };
  await sidecar.post('/v1/metrics', encode('MetricsRequest', { resourceMetrics: [{ resource }] }));
  await sidecar.wait();
  expect(await sidecar.detections()).toMatchObject([{ type: 'stall', severity: 'warning' }]);
});
