import { describe, expect, test } from 'vitest';
import { inProject, node, start } from '../support/processes.ts';
import { launch } from '../support/sidecar.ts';

/** Every workflow here goes round at least this often. */
const LAPS = 8;
/** The default of `stall.after`. */
const STALL_AFTER = 10 * 60_000;

const python = (script) => (scenario, env) =>
  start(inProject('.venv/bin/python'), [inProject(`test/interop/${script}`), scenario], env);

const FRAMEWORKS = [
  {
    name: 'LangGraph for Python',
    run: python('langgraph_workflows.py'),
    stuckAgents: ['copywriter', 'proofreader'],
  },
  {
    name: 'the OpenAI Agents SDK for Python',
    run: python('openai_agents_workflows.py'),
    stuckAgents: ['lettings', 'maintenance'],
  },
  {
    name: 'the Vercel AI SDK',
    run: (scenario, env) => node('test/interop/vercel/workflows.js', [scenario], env),
    stuckAgents: ['librarian'],
  },
];

/** Every run here ends, so a stall is wrong at any severity. */
const isAlarm = ({ type, severity }) => severity !== 'info' || type === 'stall';

async function settle(sidecar) {
  for (let turn = 0; turn < 5; turn++) await sidecar.wait();
}

async function alarmsFrom(run, scenario, ending) {
  const sidecar = await launch();
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://${sidecar.addresses.http}` };
  const { code, stdout, stderr } = await run(scenario, env).finished;
  expect([code, stdout.trim()], stderr).toEqual([0, ending]);
  await settle(sidecar);
  // A run whose end was overlooked would show as a stall only after this long.
  await sidecar.wait(STALL_AFTER);
  await settle(sidecar);

  const stats = await sidecar.get('/v1/stats');
  expect(stats.spans_received, `spans received\n${stderr}`).toBeGreaterThan(2 * LAPS);
  // Silence proves nothing about spans that no dialect understood.
  expect(stats.events_processed, 'steps read').toBeGreaterThanOrEqual(LAPS);
  return { alarms: (await sidecar.detections()).filter(isAlarm), sidecar };
}

describe.each(FRAMEWORKS)('$name', ({ run, stuckAgents }) => {
  test('a stuck workflow is reported once, with its agents and its cost', async () => {
    const { alarms, sidecar } = await alarmsFrom(run, 'stuck', 'cut off');
    expect(alarms).toMatchObject([{ type: 'livelock', severity: 'warning' }]);
    // The list also holds suspicions that were never confirmed, which the counter leaves out.
    expect(await sidecar.metric('tangle_detections_total{type="livelock",severity="warning"}')).toBe(1);
    expect(alarms[0].agents.toSorted()).toEqual(stuckAgents);
    expect(alarms[0].tokens, 'tokens').toBeGreaterThan(0);
  });

  test('a healthy workflow that looks like it raises no alarm', async () => {
    const { alarms } = await alarmsFrom(run, 'healthy', 'finished');
    expect(alarms).toEqual([]);
  });
});
