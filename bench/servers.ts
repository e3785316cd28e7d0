import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { inProject } from './protocol.ts';
import { type Usage, usageOf } from './usage.ts';

const sidecarWith = (config: string): string[] => [
  process.execPath,
  ...process.execArgv,
  ...[inProject('dist/cli/main.js'), 'serve', '--config', inProject(`bench/${config}`)],
];
const collectorWith = (...configs: string[]): string[] => [
  inProject('build/collector'),
  ...configs.flatMap((config) => ['--config', inProject(`bench/configs/${config}`)]),
];

const stagesUpTo = (stage: string): string[] => [
  process.execPath,
  inProject('bench/stage-receiver.ts'),
  stage,
];

const SERVERS = {
  sidecar: sidecarWith('configs/sidecar.yaml'),
  forwarding: sidecarWith('configs/forwarding.yaml'),
  roomy: sidecarWith('configs/roomy.yaml'),
  graceless: sidecarWith('configs/graceless.yaml'),
  cancelling: sidecarWith('clients/sidecar.yaml'),
  stock: [process.execPath, inProject('bench/stock-receiver.ts')],
  receiving: stagesUpTo('receive'),
  scanning: stagesUpTo('scan'),
  reading: stagesUpTo('read'),
  discarding: collectorWith('collector.yaml'),
  stateful: collectorWith('collector.yaml', 'span-metrics.yaml'),
};
export type ServerName = keyof typeof SERVERS;

export interface Addresses {
  http: string;
  grpc: string;
  admin?: string;
}

export interface RunningServer {
  addresses: Addresses;
  usage(): Usage;
  /** The answer of a sidecar's admin port. */
  read(path: string): Promise<string>;
  stop(): Promise<unknown>;
}

const running = new Set<ChildProcess>();
// So that no server outlives a benchmark that failed or was interrupted.
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});
process.on('SIGTERM', () => process.exit(1));

async function freeAddress(): Promise<string> {
  await using server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** @param backend where a forwarding sidecar sends its spans */
export async function startServer(name: ServerName, backend = ''): Promise<RunningServer> {
  const [command = '', ...args] = SERVERS[name];
  // A Collector does not say which ports it has been given.
  const offered = { http: await freeAddress(), grpc: await freeAddress() };
  // A sidecar stores its data under its working directory.
  const directory = mkdtempDisposableSync(join(tmpdir(), 'tangle-bench-'));
  const child = spawn(command, args, {
    cwd: directory.path,
    env: { ...process.env, HTTP_ENDPOINT: offered.http, GRPC_ENDPOINT: offered.grpc, BACKEND: backend },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  running.add(child);
  child.on('exit', (code, signal) => {
    directory.remove();
    if (running.has(child)) throw new Error(`the ${name} server died: ${signal ?? `exit code ${code}`}`);
  });
  const addresses = await readiness(child.stdout as Readable);
  return {
    addresses: addresses ?? offered,
    usage: () => usageOf(child.pid as number),
    read: async (path) => (await fetch(`http://${addresses?.admin}${path}`)).text(),
    stop() {
      running.delete(child);
      // One that is being profiled must be left to write its profile.
      child.kill(process.execArgv.length > 0 ? 'SIGTERM' : 'SIGKILL');
      return once(child, 'exit');
    },
  };
}

/** Resolves once it listens, to its addresses if it gives them. The rest of its output is thrown away. */
async function readiness(output: Readable): Promise<Addresses | undefined> {
  for await (const line of createInterface(output)) {
    if (!line.startsWith('{') && !line.includes('Everything is ready')) continue;
    setImmediate(() => output.resume());
    return line.startsWith('{') ? JSON.parse(line) : undefined;
  }
  throw new Error('the server said nothing');
}
