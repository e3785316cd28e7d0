import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll } from 'vitest';
import { inProject } from '../../support/processes.ts';

/** A program that test/interop/set-up has installed from conda-forge. */
export const tool = (name) => inProject(`build/tools/bin/${name}`);

/** Under "npm run", these would tell an npm that we start that it is in this project. */
export const USERS_ENVIRONMENT = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(?:npm_|OTEL_|TANGLE_)/.test(name)),
);

/** Resolves to what it printed, and rejects with both streams if it fails. */
export async function run(command, args, { input, env, cwd } = {}) {
  const running = promisify(execFile)(command, args, { cwd, env: { ...USERS_ENVIRONMENT, ...env } });
  running.child.stdin.end(input);
  const { stdout } = await running.catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout.trim();
}

/** A folder that all the tests of a file share. */
export function sharedDirectory() {
  const directory = mkdtempSync(join(tmpdir(), 'tangle-'));
  afterAll(() => rmSync(directory, { recursive: true }));
  return directory;
}
