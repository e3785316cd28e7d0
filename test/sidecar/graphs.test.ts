import { expect, test } from 'vitest';
import { AgentRun } from '../support/agent-run.ts';
import { ringOf } from '../support/names.ts';
import { EXCHANGE, rounds, script } from '../support/otlp.ts';
import { launch } from '../support/sidecar.ts';

/** Each edge as a line, with = for one that is stuck. */
async function edgesOf({ get, detections }, type) {
  const [{ id }] = await detections(`status=all&type=${type}`);
  const { nodes, edges } = await get(`/v1/detections/${id}/graph`);
  const nameOf = (wanted) => nodes.find(({ id }) => id === wanted).name;
  return edges.map(
    ({ from, to, label, stuck }) => `${nameOf(from)} ${stuck ? '=' : '-'}${label}> ${nameOf(to)}`,
  );
}

async function confirmed(spans, config) {
  const sidecar = await launch(config);
  await sidecar.send(spans);
  await sidecar.wait();
  return sidecar;
}

test("a deadlock's graph has its bystanders while the workflow is known, and its cycle for good", async () => {
  const sidecar = await confirmed(script(['a wait_for b', 'b wait_for a', 'c wait_for a', 'x wait_for y']));
  const cycle = ['a =waits> b', 'b =waits> a'];
  expect(await edgesOf(sidecar, 'deadlock')).toEqual([...cycle, 'c -waits> a']);
  await sidecar.wait(2 * 3_600_000);
  expect((await sidecar.admin('/v1/graph/w')).status).toBe(404);
  expect(await edgesOf(await sidecar.restart(), 'deadlock')).toEqual(cycle);
});

test('a livelock tells what led up to it, and when its laps began and last went on', async () => {
  const review = (draft) => [`writer send reviewer draft${draft}`, 'reviewer send writer no'];
  const sidecar = await confirmed(script(['boss send writer brief', ...review(1), ...rounds(5, EXCHANGE)]));
  const [{ loop }] = await sidecar.detections();
  expect(loop).toMatchObject({
    lead_up: [{ agent: 'boss', target: 'writer' }, { agent: 'writer' }],
    started_at: '2027-01-01T00:00:00.020Z',
    last_step_at: '2027-01-01T00:00:00.120Z',
  });
  expect(await edgesOf(sidecar, 'livelock')).toEqual([
    'reviewer =sends> writer',
    'writer =sends> reviewer',
    'boss -sent> writer',
  ]);
});

const inAgent = (work) => new AgentRun().agent('clerk', work);
test.each([
  [
    'a failing tool',
    'livelock',
    inAgent((run) => run.times(5, () => run.use('fetch', { id: 1 }, undefined, { error: 'boom' }))).spans,
    ['clerk =calls> fetch', 'fetch =fails> clerk'],
  ],
  [
    'one agent that repeats itself',
    'livelock',
    inAgent((run) => run.times(5, () => run.say('The invoice is overdue.'))).spans,
    ['clerk =repeats> clerk'],
  ],
  [
    'turns',
    'livelock',
    new AgentRun().times(5, (run) => run.turn('writer', 'The draft.').turn('reviewer', 'Too vague.')).spans,
    ['writer =then> reviewer', 'reviewer =then> writer'],
  ],
  [
    'handoffs',
    'coordination_deadlock',
    script(['a handoff b', 'b handoff c', 'c handoff a']),
    ['a =hands off> b', 'b =hands off> c', 'c =hands off> a'],
  ],
  [
    'a tool with no result',
    'stall',
    new AgentRun().ask('fetch', {}, 'clerk').spans,
    ['clerk =no result> fetch'],
  ],
])('the graph of %s', async (_what, type, spans, edges) => {
  const sidecar = await confirmed(spans);
  if (type === 'stall') for (const ms of [600_000, 20_000]) await sidecar.wait(ms);
  expect(await edgesOf(sidecar, type)).toEqual(edges);
});

test('of a long cycle a part is drawn, and one node for the rest closes it', async () => {
  const sidecar = await launch();
  await sidecar.rest('/v1/events/batch', { events: ringOf(rounds(2000, (at) => `a${at}`)) });
  await sidecar.wait();
  await sidecar.wait();
  const edges = await edgesOf(sidecar, 'deadlock');
  expect([edges.length, ...edges.slice(-2)]).toEqual([8, '1,993 more => a0', 'a6 => 1,993 more']);
});

test('a workflow and a detection come as DOT and Mermaid, with names as plain text', async () => {
  const sidecar = await launch();
  const events = [...ringOf(['"\\N&\n', '<b>`']), ringOf(['idle', '<b>`'])[0]];
  await sidecar.rest('/v1/events/batch', { events });
  const [{ id }] = await sidecar.detections();
  for (const path of ['/v1/graph/w', `/v1/detections/${id}/graph`]) {
    const linesAs = async (format) =>
      (await (await sidecar.admin(`${path}?format=${format}`)).text()).split(/\n */);
    expect((await linesAs('dot')).slice(3, -2)).toEqual([
      'n0 [label="\\"\\\\N&amp;\uFFFD", color="#c62828", penwidth=2, fillcolor="#fdecea"];',
      'n1 [label="<b>`", color="#c62828", penwidth=2, fillcolor="#fdecea"];',
      'n2 [label="idle"];',
      'n0 -> n1 [label="waits", color="#c62828", penwidth=2];',
      'n1 -> n0 [label="waits", color="#c62828", penwidth=2];',
      'n2 -> n1 [label="waits"];',
    ]);
    expect((await linesAs('mermaid')).slice(1, 7)).toEqual([
      'n0("#34;#92;N#38;#65533;"):::stuck',
      'n1("#60;b#62;#96;"):::stuck',
      'n2("idle")',
      'n0 ==>|"waits"| n1',
      'n1 ==>|"waits"| n0',
      'n2 -->|"waits"| n1',
    ]);
    expect((await sidecar.admin(`${path}?format=png`)).status).toBe(400);
  }
});
