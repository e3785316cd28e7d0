// How soon a deadlock is broken, and what the decorator costs. Each client is a process that takes orders by line.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpus } from 'node:os';
import { createInterface } from 'node:readline';
import { inProject } from '../protocol.ts';
import { startServer } from '../servers.ts';

const DEADLOCKS = 200;
const COMMANDS = {
  TypeScript: [process.execPath, inProject('bench/clients/peer.ts')],
  Python: [inProject('.venv/bin/python'), inProject('bench/clients/peer.py')],
} as const;
type Language = keyof typeof COMMANDS;

const sidecar = await startServer('cancelling');

function startPeer(language: Language) {
  const [command, script] = COMMANDS[language];
  const child = spawn(command, [script, `http://${sidecar.addresses.http}`], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async ask(order: string): Promise<number[]> {
      child.stdin.write(`${order}\n`);
      return JSON.parse((await answers.next()).value as string);
    },
    stop: () => once(child.stdin.end() && child, 'exit'),
  };
}

const peers = { TypeScript: startPeer('TypeScript'), Python: startPeer('Python') };
const LANGUAGES = Object.keys(peers) as Language[];
const row = (...cells: (string | number)[]): void =>
  console.log(`| ${cells.map((cell) => (typeof cell === 'number' ? cell.toFixed(1) : cell)).join(' | ')} |`);

console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.versions.node}.\n`);
row('First wait', 'Closing wait', 'p50 ms', 'p99 ms', 'Most ms');
row('---', '---', '---', '---', '---');
for (const first of LANGUAGES) {
  for (const closing of LANGUAGES) {
    const times: number[] = [];
    for (let run = 0; run < DEADLOCKS; run++) {
      const workflow = `${first}-${closing}-${run}`;
      await peers[first].ask(`wait ${workflow}`);
      times.push(...(await peers[closing].ask(`close ${workflow}`)));
      await peers[first].ask(`finish ${workflow}`);
    }
    times.sort((a, b) => a - b);
    row(first, closing, ...[0.5, 0.99, 1].map((share) => times[Math.ceil(share * DEADLOCKS) - 1] as number));
  }
}

console.log();
row('Client', 'Node', 'Messages', 'Added to a call, µs', 'CPU with export, µs');
row('---', '---', '---', '---', '---');
const NODES = {
  TypeScript: ['async', 'waiting'],
  Python: ['async', 'sync', 'waiting', 'waiting,same_thread'],
};
for (const language of LANGUAGES) {
  for (const [kind, messages] of [
    ...NODES[language].map((kind) => [kind, '20'] as const),
    ['async', '2000'],
  ] as const)
    row(language, kind, messages, ...(await peers[language].ask(`cost ${kind} ${messages}`)));
}

await Promise.all(Object.values(peers).map(({ stop }) => stop()));
await sidecar.stop();
