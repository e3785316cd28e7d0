import { expect, test } from 'vitest';
import { AgentRun } from '../support/agent-run.ts';
import { DEADLOCK, EXCHANGE, rounds, script, span } from '../support/otlp.ts';
import { launch } from '../support/sidecar.ts';

/** From the oldest: an open deadlock, a resolved one, a livelock and two handoff cycles. */
async function withGroups() {
  const sidecar = await launch();
  const play = async (lines, workflow, service, from = 0) => {
    await sidecar.send(script(lines, { workflow, from }), { 'service.name': service });
    await sidecar.wait();
  };
  await play(DEADLOCK, 'w1', 'shop');
  await play(['x:1 wait_for y', 'y wait_for x:1'], 'w2', 'bank');
  await play(['y release x:1'], 'w2', 'bank', 100);
  await play(rounds(5, EXCHANGE), 'w3', 'Newsroom');
  for (const workflow of ['w4', 'w5']) await play(['a handoff b', 'b handoff a'], workflow, 'desk');
  return sidecar;
}

test('groups are filtered, searched and sorted', async () => {
  const { get, detections } = await withGroups();
  const [{ trace_id }] = await detections('workflow_id=w1');
  const expected = {
    'sort=urgency': ['shop', 'Newsroom', 'desk', 'bank'],
    'sort=count&limit=1': ['desk'],
    'status=resolved': ['bank'],
    'status=open&severity=critical': ['shop'],
    'search=newsR': ['Newsroom'],
    'search=Writer': ['Newsroom'],
    'search=x:1': ['bank'],
    'search=%25': [],
    'search=Livelock reviewer, writer': ['Newsroom'],
    'search=writer,reviewer newsroom': ['Newsroom'],
    'search=writer shop': [],
    'search=Handoff cycle a, b': ['desk'],
    'search=back and forth': ['desk'],
    'search= w2 ': ['bank'],
    [`search=${trace_id.toUpperCase()}`]: ['shop'],
  };
  for (const [query, services] of Object.entries(expected)) {
    const { items } = await get(`/v1/groups?${query}`);
    expect([query, items.map(({ service }) => service)]).toEqual([query, services]);
  }
});

test('a group is found by its id, and the overview counts what is open', async () => {
  const { get, admin } = await withGroups();
  const [group] = (await get('/v1/groups?service=desk')).items;
  expect(await get(`/v1/groups/${group.id}`)).toEqual(group);
  expect((await admin('/v1/groups/unknown')).status).toBe(404);
  expect(await get('/v1/overview')).toMatchObject({
    open: { critical: 1, warning: 1, info: 2 },
    resolved: 1,
    spans_received: 19,
    active_workflows: 5,
    blind_spot_count: 0,
  });
});

test('sources tell where to send, and which dialects each service speaks', async () => {
  const { get, send, addresses } = await launch();
  const unreadable = new AgentRun().times(4, (run) => run.say(undefined));
  await send([...unreadable.spans, ...script(['a register'])], { 'service.name': 'shop' });
  await send(script(['a register']));
  const { traceId: trace, spanId: parent } = unreadable.spans[0];
  await send([span({ trace, parent })], { 'service.name': 'database' });
  expect(await get('/v1/sources')).toMatchObject({
    receivers: { http: { endpoint: addresses.http, tls: false, needs_token: false } },
    services: [
      { service: null, dialects: ['explicit'] },
      { service: 'shop', dialects: ['gen_ai', 'explicit'] },
    ],
    blind_spots: [{ service: 'shop', reason: 'no_content' }],
  });
});

test('the age of incidents is that of the oldest that is still open', async () => {
  const age = ({ metric }) =>
    metric('tangle_oldest_incident_age_seconds{type="deadlock",severity="critical"}');
  const first = await launch({ detectors: { grace: 0 } });
  expect(await age(first)).toBe(0);
  await first.send(script(DEADLOCK, { workflow: 'old' }));
  const sidecar = await first.restart({ downtime: 3_600_000 });
  await sidecar.send(script(DEADLOCK, { workflow: 'young' }));
  expect(await sidecar.detections('status=confirmed')).toHaveLength(2);
  expect(await age(sidecar)).toBeGreaterThanOrEqual(3600);
  await sidecar.send(script(['a release b'], { workflow: 'old', from: 100 }));
  expect(await age(sidecar)).toBeLessThan(3600);
});
