import { execFile } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { fileWith, inProject } from '../support/processes.ts';
import { launch } from '../support/sidecar.ts';

const INSTALL_MS = 300_000;

async function outside() {
  const folder = dirname(fileWith(''));
  const { addresses } = await launch({ resolvers: [{ type: 'cancel_youngest' }] });
  const run = async (command, ...args) =>
    (await promisify(execFile)(command, args, { cwd: folder })).stdout.trim();
  const built = (suffix) =>
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(suffix)),
    );
  return { folder, run, built, endpoint: `http://${addresses.http}` };
}

test('the npm package installs by itself, and works by import and by require', {
  timeout: INSTALL_MS,
}, async () => {
  const { folder, run, built, endpoint } = await outside();
  writeFileSync(join(folder, 'package.json'), '{}');
  await run('npm', 'pack', inProject('clients/typescript'));
  await run('npm', 'install', '--no-audit', '--no-fund', built('.tgz'));
  const loaders = {
    module: "import { TangleMonitor } from 'tangle-sidecar-client';",
    commonjs: "const { TangleMonitor } = require('tangle-sidecar-client');",
  };
  for (const [type, loader] of Object.entries(loaders)) {
    const program = `${loader}
      new TangleMonitor({ endpoint: '${endpoint}' })
        .waiting('${type}', 'a', 'a', () => new Promise(() => {}))
        .catch((error) => console.log(error.name));`;
    expect(await run('node', `--input-type=${type}`, '-e', program)).toBe('TangleCancelledError');
  }
  expect(await run('npm', 'ls', '--all', '--parseable')).not.toMatch(
    /fastify|grpc|xxhash|pino|prom-client|langchain/,
  );
});

test('the wheel installs by itself in the default Python, and works', { timeout: INSTALL_MS }, async () => {
  const { folder, run, built, endpoint } = await outside();
  await run(inProject('.venv/bin/python'), '-m', 'build', '--outdir', folder, inProject('clients/python'));
  await run('python3', '-m', 'venv', 'venv');
  await run('venv/bin/pip', 'install', '--quiet', built('.whl'));
  const program = `
import threading, tangle_sidecar as tangle
try:
    tangle.TangleMonitor("${endpoint}").waiting("w", "a", "a", threading.Event().wait)
except tangle.TangleCancelledError as error:
    print(error.agent)`;
  expect(await run('venv/bin/python', '-c', program)).toBe('a');
});
