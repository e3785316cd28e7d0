import { expect, test } from 'vitest';
import { rounds } from '../support/otlp.ts';
import { JSON_TYPE, launch } from '../support/sidecar.ts';

const event = (type, from_agent, to_agent, rest) => ({
  type,
  workflow_id: 'w',
  from_agent,
  to_agent,
  ...rest,
});
const deadlock = (workflow_id) => [
  event('wait_for', 'a', 'b', { workflow_id }),
  event('wait_for', 'b', 'a', { workflow_id }),
];
const answerOf = async (response) => [response.status, await response.json()];

test('events raise a suspicion, which becomes a detection of the documented shape', async () => {
  const { rest, wait, detections } = await launch();
  const [first, second] = deadlock('w');
  expect(await answerOf(await rest('/v1/events', first))).toEqual([
    202,
    { accepted: true, detection: false, idempotent_replay: false },
  ]);
  expect(await (await rest('/v1/events', second)).json()).toMatchObject({ detection: true });
  expect(await detections('')).toEqual([]);
  await wait();
  expect(await detections('')).toMatchObject([
    {
      type: 'deadlock',
      status: 'confirmed',
      signature: 'deadlock:a:b',
      workflow_id: 'w',
      trace_id: null,
      agents: ['a', 'b'],
      summary: 'a is waiting for b, which is waiting for a.',
      evidence: [
        { agent: 'a', waits_for: 'b' },
        { agent: 'b', waits_for: 'a' },
      ],
      detected_at: expect.stringMatching(/^\d{4}-.*Z$/),
      resolved_at: null,
    },
  ]);
});

test('events with no time keep their order, and those with one are put in order', async () => {
  const { rest, detections } = await launch();
  const timed = (type, from, to, timestamp) => event(type, from, to, { workflow_id: 'timed', timestamp });
  const events = [
    event('release', 'a', 'b'),
    ...deadlock('w'),
    timed('release', 'a', 'b', 0.5),
    timed('wait_for', 'a', 'b', 0),
    timed('wait_for', 'b', 'a', 1),
  ];
  await rest('/v1/events/batch', { events });
  expect(await detections()).toMatchObject([{ workflow_id: 'w' }]);
});

test('an Idempotency-Key makes a retry count once', async () => {
  const { rest, get } = await launch();
  const send = (message_body) =>
    rest('/v1/events', event('send', 'a', 'b', { message_body }), { 'idempotency-key': 'k' });
  const answers = await Promise.all(
    ['same', 'same', 'same', 'other'].map(async (body) => (await send(body)).json()),
  );
  expect(answers.filter(({ idempotent_replay }) => idempotent_replay)).toHaveLength(2);
  expect(await get('/v1/stats')).toMatchObject({ events_processed: 2 });
});

test('message bodies are compared, and appear nowhere', async () => {
  const { rest, wait, detections, logs } = await launch();
  await rest('/v1/events/batch', {
    events: rounds(5, [event('send', 'a', 'b', { message_body: 'top secret' })]),
  });
  await wait();
  const found = await detections();
  expect(found).toMatchObject([{ type: 'livelock' }]);
  expect(JSON.stringify([found, logs])).not.toContain('secret');
});

test('a bad event is refused with its reason, and in a batch costs nothing else', async () => {
  const { rest, admin, detections } = await launch();
  const bad = event('wait_for', 'a');
  expect(await answerOf(await rest('/v1/events', bad))).toEqual([400, { error: 'wait_for needs to_agent' }]);
  expect(await (await rest('/v1/events', { ...bad, timestamp: Date.now() })).json()).toEqual({
    error: 'timestamp: must be in seconds',
  });
  expect((await admin('/v1/events', { method: 'POST', body: '{', headers: JSON_TYPE })).status).toBe(400);
  expect((await admin('/v1/events', { method: 'POST', body: JSON.stringify(bad) })).status).toBe(415);
  expect(await (await rest('/v1/events/batch', { events: [bad, ...deadlock('w')] })).json()).toMatchObject({
    events_count: 2,
    partial_success: { rejected_events: 1, error_message: 'events[0]: wait_for needs to_agent' },
  });
  expect(await detections()).toHaveLength(1);
});

test('detections are filtered and paged, newest first', async () => {
  const { rest, wait, get, admin } = await launch({ detectors: { workers: 1 } });
  await rest('/v1/events/batch', { events: rounds(5, (at) => deadlock(`w${at}`)) });
  await wait();
  await rest('/v1/events', event('cancel', 'a', null, { workflow_id: 'w4' }));
  const idsOf = async (query) =>
    (await get(`/v1/detections?${query}`)).items.map(({ workflow_id }) => workflow_id);
  expect(await get('/v1/detections?limit=2&offset=1')).toMatchObject({
    items: [{ workflow_id: 'w2' }, { workflow_id: 'w1' }],
    total: 4,
    limit: 2,
    offset: 1,
  });
  expect(await idsOf('status=resolved')).toEqual(['w4']);
  expect(await idsOf('workflow_id=w0&type=deadlock&severity=&status=')).toEqual(['w0']);
  expect([await idsOf('type=livelock'), await idsOf('severity=info')]).toEqual([[], []]);
  for (const query of ['limit=1001', 'status=open', 'offset=-1'])
    expect((await admin(`/v1/detections?${query}`)).status).toBe(400);
});

test('the graph shows who waits for whom', async () => {
  const { rest, get, admin } = await launch();
  const workflow_id = `team/${'x'.repeat(200)} ü`;
  const events = [event('wait_for', '__proto__', 'b', { resource: 'draft' }), event('complete', 'c')];
  await rest('/v1/events/batch', { events: events.map((each) => ({ ...each, workflow_id })) });
  const graph = await get(`/v1/graph/${encodeURIComponent(workflow_id)}`);
  expect(graph).toMatchObject({
    workflow_id,
    edges: [{ from_agent: '__proto__', to_agent: 'b', resource: 'draft' }],
  });
  expect(Object.entries(graph.states)).toEqual([
    ['__proto__', 'waiting'],
    ['b', 'active'],
    ['c', 'completed'],
  ]);
  expect(await get('/v1/stats')).toMatchObject({ graph_nodes: 3, graph_edges: 1 });
  expect((await admin('/v1/graph/unknown')).status).toBe(404);
});

test('metrics follow a workflow from zero to its expiry', async () => {
  const { rest, wait, metric } = await launch();
  const series = [
    'tangle_events_total{type="wait_for"}',
    'tangle_active_workflows',
    'tangle_cycle_depth_sum',
    'tangle_detections_total{type="deadlock",severity="critical"}',
  ];
  const read = () => Promise.all(series.map(metric));
  expect(await read()).toEqual([0, 0, 0, 0]);
  await rest('/v1/events/batch', { events: deadlock('w') });
  await wait();
  expect(await read()).toEqual([2, 1, 2, 1]);
  await wait(3_600_000);
  expect(await read()).toEqual([2, 0, 2, 1]);
});
