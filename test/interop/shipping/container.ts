// Runs a replayed image as an engine would: as process 1 under its user, with a read-only root and no
// capabilities. Its network is its own, so its fixed ports are open to nothing on this machine.
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { newDirectory, start } from '../../support/processes.ts';
import { run, tool } from './commands.ts';
import { BASE_MOUNTS } from './image.ts';

/** A listener on 127.0.0.1 refuses this address, as it does the one that the rest of a network uses. */
export const OUTSIDE = '127.0.0.2';

/** An engine begins a new volume as a copy of the image's folder, with its owner. */
export async function newVolume({ root, volume }) {
  const directory = newDirectory();
  await run('cp', ['--archive', `${join(root, volume)}/.`, directory]);
  return directory;
}

export function runContainer(image, { args = [], env = {}, mounts = {}, user = image.user, group } = {}) {
  const [uid, gid] = user.split(':');
  const environment = Object.entries({ ...image.env, ...env });
  // Bubblewrap would close the folders above them to all but root.
  for (const path of Object.keys(mounts)) mkdirSync(join(image.root, path), { recursive: true });
  const sandbox = start(tool('bwrap'), [
    ...['--bind', image.root, '/', ...BASE_MOUNTS],
    ...Object.entries(mounts).flatMap(([path, source]) => ['--bind', source, path]),
    ...['--remount-ro', '/', '--chdir', image.workdir, '--unshare-pid', '--as-pid-1', '--unshare-net'],
    ...['--clearenv', ...environment.flatMap((variable) => ['--setenv', ...variable])],
    ...['setpriv', `--reuid=${uid}`, `--regid=${gid}`, `--groups=${group ?? gid}`, '--bounding-set=-all'],
    ...[...image.entrypoint, ...args],
  ]);
  const { pid } = sandbox.child;
  const firstProcess = () => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim();
  const exec = (command, input) =>
    run('nsenter', [`--target=${firstProcess()}`, '--net', '--', ...command], { input });
  // It would outlive bubblewrap, since a change of user cancels the signal for a parent's death.
  const signal = (name) => {
    const running = sandbox.child.exitCode === null && firstProcess();
    if (running) process.kill(Number(running), name);
    return sandbox.finished;
  };
  onTestFinished(() => signal('SIGKILL'));
  return {
    finished: sandbox.finished,
    exec,
    async listening() {
      const line = await sandbox.nextLine();
      if (line === undefined) throw new Error((await sandbox.finished).stderr);
      return JSON.parse(line);
    },
    status: () => readFileSync(`/proc/${firstProcess()}/status`, 'utf8'),
    stop: () => signal('SIGTERM'),
    /** A GET, or with `json` a POST. */
    async request(url, { token, json } = {}) {
      const options = [
        ...(token ? ['--oauth2-bearer', token] : []),
        ...(json ? ['--json', '@-'] : []),
        ...['--silent', '--show-error', '--noproxy', '*', '--write-out', '\n%{http_code}'],
      ];
      const answer = await exec(['curl', ...options, url], json && JSON.stringify(json));
      return { status: Number(answer.slice(-3)), body: answer.slice(0, -4) };
    },
  };
}
