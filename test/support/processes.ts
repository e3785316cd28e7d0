import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

/** The developer's own exporter settings must not send a test's spans elsewhere. */
const ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith('OTEL_')),
);

export function start(command, args, env = {}, cwd = undefined) {
  const child = spawn(command, args, { cwd, env: { ...ENVIRONMENT, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].on('data', (chunk) => {
      output[stream] += chunk;
    });
  }
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    child,
    nextLine: async () => (await lines.next()).value,
    finished: once(child, 'close').then(([code]) => ({ code, ...output })),
  };
}

/** A sidecar runs in a directory of its own, since by default it stores its data there. */
export const node = (script, args = [], env = {}) =>
  start(
    process.execPath,
    [inProject(script), ...args],
    env,
    args[0] === 'serve' ? newDirectory() : undefined,
  );

export function newDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'tangle-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

export function fileWith(content) {
  const file = join(newDirectory(), 'config.yaml');
  writeFileSync(file, content);
  return file;
}
