import { mkdtempSync, readdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { DEADLOCK, script } from '../support/otlp.ts';
import { fileWith, inProject, newDirectory, start } from '../support/processes.ts';
import { clientOf, ON_FREE_PORTS } from '../support/sidecar.ts';
import { run, sharedDirectory } from './shipping/commands.ts';

const INSTALL_MS = 400_000;
const WAYS = [
  ['a tarball', 'in a project', ['--ignore-scripts']],
  ['a tarball', 'globally', []],
  ['a git URL', 'in a project', ['--allow-git=all']],
  ['a git URL', 'globally', ['--allow-git=all']],
];
const shelf = sharedDirectory();
const installs = new Map();

// Without scripts, since other tests are running what a build would overwrite.
const pack = async () =>
  join(shelf, await run('npm', ['pack', '--ignore-scripts', inProject('')], { cwd: shelf }));

/** Of the files as they are, committed or not. */
async function snapshot() {
  const repository = join(shelf, 'tangle.git');
  await run('git', ['init', '--quiet', '--bare', repository]);
  const git = (...args) => run('git', [`--git-dir=${repository}`, `--work-tree=${inProject('')}`, ...args]);
  await git('add', '--all', inProject(''));
  await git(
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '--no-gpg-sign',
    '--message=snapshot',
  );
  return `git+file://${repository}`;
}

/** Resolves to the path of the command. */
async function install(place, args) {
  const folder = mkdtempSync(join(shelf, 'install-'));
  const isGlobal = place === 'globally';
  if (!isGlobal) writeFileSync(join(folder, 'package.json'), '{}');
  await run('npm', ['install', ...(isGlobal ? ['--global', '--prefix', folder] : []), ...args], {
    cwd: folder,
  });
  return join(folder, isGlobal ? 'bin/tangle' : 'node_modules/.bin/tangle');
}

// Side by side, since each one from git installs and builds the whole project.
beforeAll(async () => {
  const sources = { 'a tarball': await pack(), 'a git URL': await snapshot() };
  for (const [source, place, flags] of WAYS)
    installs.set(`${source} ${place}`, install(place, [...flags, '--prefer-offline', sources[source]]));
  await Promise.allSettled(installs.values());
}, INSTALL_MS);

test.each(WAYS)('installed from %s %s, it confirms a deadlock and serves its page', async (source, place) => {
  const tangle = await installs.get(`${source} ${place}`);
  const config = fileWith(JSON.stringify({ ...ON_FREE_PORTS, detectors: { grace: '100ms' } }));
  const { nextLine, child, finished } = start(tangle, ['serve', '--config', config], {}, newDirectory());
  const sidecar = clientOf(JSON.parse((await nextLine()) ?? expect.fail((await finished).stderr)));
  expect(readdirSync(join(realpathSync(tangle), '../../../docs'))).toEqual(readdirSync(inProject('docs')));

  await sidecar.send(script(DEADLOCK));
  await expect.poll(sidecar.detections).toMatchObject([{ type: 'deadlock', status: 'confirmed' }]);

  const linked = (await (await sidecar.admin('/')).text()).match(/(?<=(?:src|href)=")[^"]+/g);
  expect(linked).toContain('page.js');
  for (const file of linked)
    expect((await (await sidecar.admin(`/${file}`)).bytes()).length, file).toBe(
      statSync(inProject(`dist/page/${file}`)).size,
    );

  child.kill();
  expect(await finished).toMatchObject({ code: 0, stderr: '' });
});
