import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { DEADLOCK, script } from '../support/otlp.ts';
import { fileWith, inProject, newDirectory, start } from '../support/processes.ts';
import { clientOf, ON_FREE_PORTS } from '../support/sidecar.ts';
import { run, sharedDirectory } from './shipping/commands.ts';

const INSTALL_MS = 300_000;
const shelf = sharedDirectory();
const sources = {};

beforeAll(async () => {
  // Without scripts, since other tests are running what a build would overwrite.
  const tarball = await run('npm', ['pack', '--ignore-scripts', inProject('')], { cwd: shelf });
  sources['a tarball'] = join(shelf, tarball);

  const repository = join(shelf, 'tangle.git');
  await run('git', ['init', '--quiet', '--bare', repository]);
  const git = (...args) => run('git', [`--git-dir=${repository}`, `--work-tree=${inProject('')}`, ...args]);
  await git('add', '--all', inProject(''));
  await git('-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--message=snapshot');
  sources['a git URL'] = `git+file://${repository}`;
});

const PLACES = {
  'in a project': async (folder, args) => {
    writeFileSync(join(folder, 'package.json'), '{}');
    await run('npm', ['install', ...args], { cwd: folder });
    return join(folder, 'node_modules/.bin/tangle');
  },
  globally: async (folder, args) => {
    mkdirSync(join(folder, 'lib'));
    await run('npm', ['install', '--global', '--prefix', folder, ...args], { cwd: folder });
    return join(folder, 'bin/tangle');
  },
};

test.each([
  ['a tarball', 'in a project', ['--ignore-scripts']],
  ['a tarball', 'globally', []],
  ['a git URL', 'in a project', ['--allow-git=all']],
  ['a git URL', 'globally', ['--allow-git=all']],
])('installed from %s %s, it confirms a deadlock', { timeout: INSTALL_MS }, async (source, place, flags) => {
  const tangle = await PLACES[place](newDirectory(), [...flags, '--prefer-offline', sources[source]]);
  const config = fileWith(JSON.stringify({ ...ON_FREE_PORTS, detectors: { grace: '100ms' } }));
  const { nextLine, child, finished } = start(tangle, ['serve', '--config', config], {}, newDirectory());
  const sidecar = clientOf(JSON.parse((await nextLine()) ?? expect.fail((await finished).stderr)));

  await sidecar.send(script(DEADLOCK));
  await expect.poll(sidecar.detections).toMatchObject([{ type: 'deadlock', status: 'confirmed' }]);
  child.kill();
  expect(await finished).toMatchObject({ code: 0, stderr: '' });
});
