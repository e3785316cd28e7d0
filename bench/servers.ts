import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type { Usage } from './probe.ts';
import { inProject } from './protocol.ts';

const SERVERS = {
  sidecar: ['dist/cli/main.js', 'serve', '--config', inProject('bench/sidecar.yaml')],
  cancelling: ['dist/cli/main.js', 'serve', '--config', inProject('bench/clients/sidecar.yaml')],
  stock: ['bench/stock-receiver.ts'],
} as const;

export interface Addresses {
  http: string;
  grpc: string;
  admin?: string;
}

export interface RunningServer {
  addresses: Addresses;
  usage(): Promise<Usage>;
  stop(): Promise<unknown>;
}

export async function startServer(name: keyof typeof SERVERS): Promise<RunningServer> {
  const [entry, ...args] = SERVERS[name];
  // A sidecar stores its data under its working directory.
  const directory = mkdtempDisposableSync(join(tmpdir(), 'tangle-bench-'));
  const child = fork(inProject(entry), args, {
    cwd: directory.path,
    execArgv: [...process.execArgv, '--import', new URL('./probe.ts', import.meta.url).href],
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  child.on('exit', (code, signal) => {
    directory.remove();
    if (code !== 0) throw new Error(`the ${name} server died: ${signal ?? `exit code ${code}`}`);
  });
  const [firstLine] = await once(createInterface(child.stdout as Readable), 'line');
  return {
    addresses: JSON.parse(firstLine),
    async usage() {
      child.send('usage');
      return (await once(child, 'message'))[0];
    },
    stop() {
      child.disconnect();
      return once(child, 'exit');
    },
  };
}
