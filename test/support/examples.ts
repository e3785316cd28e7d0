// The examples of examples/break-the-cycle, as tests that take either language's.
import { dirname } from 'node:path';
import { expect } from 'vitest';
import { httpPeer } from './peers.ts';
import { fileWith, inProject, node, start } from './processes.ts';
import { launch } from './sidecar.ts';

const FOLDER = 'examples/break-the-cycle';
export const LANGUAGES = {
  node: (name, args) => node(`${FOLDER}/${name}.ts`, args),
  python: (name, args) =>
    start(inProject('.venv/bin/python'), [inProject(`${FOLDER}/${name.replace('-', '_')}.py`), ...args]),
};
const endpointOf = ({ addresses }) => ['--endpoint', `http://${addresses.http}`];

async function outputOf(...runs) {
  const results = await Promise.all(runs.map(({ finished }) => finished));
  for (const { code, stderr } of results) expect([code, stderr]).toEqual([0, '']);
  return results.flatMap(({ stdout }) => stdout.trim().split('\n'));
}

/** The clock stands still, so only proof can confirm the deadlock. */
export async function expectYoungestCancelled(...shares) {
  const sidecar = await launch({ resolvers: [{ type: 'cancel_youngest' }] });
  const common = [...endpointOf(sidecar), '--workflow', 'w', '--folder', dirname(fileWith(''))];
  const runs = [];
  for (const [language, agents] of shares) {
    runs.push(LANGUAGES[language]('circular-wait', [...common, '--agents', agents.join()]));
    for (const _ of agents) await runs.at(-1).nextLine();
  }
  const lines = await outputOf(...runs);
  await expect
    .poll(sidecar.detections)
    .toMatchObject([{ service: 'circular-wait', status: 'resolved', attempts: [{ outcome: 'succeeded' }] }]);
  const [{ evidence, attempts, agents }] = await sidecar.detections();
  const youngest = evidence.at(-1).agent;
  expect(agents).toHaveLength(4);
  expect(shares.at(-1)[1]).toContain(youngest);
  expect(attempts[0].agents).toEqual([youngest]);
  expect(lines.filter((line) => line.includes('was cancelled'))).toEqual([
    expect.stringMatching(`^${youngest} `),
  ]);
  expect(lines.filter((line) => line.endsWith('alone'))).toEqual([`${youngest} finished alone`]);
  expect(lines.filter((line) => line.includes('finished with'))).toHaveLength(3);
}

export async function expectHangWithoutCancel(language) {
  const sidecar = await launch({ resolvers: [{ type: 'cancel_youngest', dry_run: true }] });
  const { child, finished } = LANGUAGES[language]('circular-wait', [
    ...endpointOf(sidecar),
    '--folder',
    dirname(fileWith('')),
  ]);
  await expect
    .poll(sidecar.detections)
    .toMatchObject([{ status: 'confirmed', attempts: [{ outcome: 'dry_run' }] }]);
  await sidecar.close();
  child.kill('SIGKILL');
  expect(await finished).toMatchObject({
    code: null,
    stdout: expect.not.stringMatching(/finished|cancelled/),
  });
}

async function reviseLoop(language, ...flags) {
  const hook = await httpPeer();
  const resolvers = [{ type: 'tiebreaker' }, { type: 'escalate', url: hook.url }];
  const sidecar = await launch({ resolvers, detectors: { grace: 0 } });
  const run = LANGUAGES[language]('revise-loop', [...endpointOf(sidecar), '--thinking-ms', '20', ...flags]);
  return { hook, sidecar, run };
}

export async function expectTiebreakerHeeded(language) {
  const { hook, sidecar, run } = await reviseLoop(language);
  const lines = await outputOf(run);
  expect(lines.slice(-3)).toEqual([
    expect.stringMatching(/^system: .*loop.*writer -> reviewer -> writer/),
    expect.stringMatching(/^writer: .*link/),
    'reviewer: Approved.',
  ]);
  expect(await sidecar.detections('status=all&type=livelock')).toMatchObject([
    {
      service: 'revise-loop',
      agents: ['writer', 'reviewer'],
      resolution: 'new_work',
      attempts: [{ resolver: 'tiebreaker', outcome: 'succeeded' }],
    },
  ]);
  expect(await sidecar.metric('tangle_active_workflows')).toBe(0);
  await sidecar.close();
  expect(hook.requests).toEqual([]);
}

export async function expectIgnoredTiebreakerEscalated(language) {
  const { hook, run } = await reviseLoop(language, '--stubborn');
  const [{ body }] = await hook.received(1);
  run.child.kill('SIGKILL');
  expect(JSON.parse(body).data).toMatchObject({
    type: 'livelock',
    attempts: [{ resolver: 'tiebreaker', outcome: 'succeeded' }],
  });
  expect((await run.finished).stdout.match(/^system: /gm)).toHaveLength(1);
}
