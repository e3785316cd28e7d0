// The sidecar's own receivers and its first stages, with nothing behind them. No design that has these stages can cost less.
import { Channel } from '../src/channel/channel.ts';
import { parseConfig } from '../src/config/load.ts';
import { planMemory } from '../src/memory/plan.ts';
import { ACCEPTED } from '../src/otlp/outcome.ts';
import { SharedMemory } from '../src/pool/shared-memory.ts';
import { Sorter } from '../src/pool/sorter.ts';
import { BodyBudget } from '../src/receiver/body-budget.ts';
import { Connections } from '../src/receiver/connections.ts';
import { startGrpcReceiver } from '../src/receiver/grpc.ts';
import { startHttpReceiver } from '../src/receiver/http.ts';
import { limitsOf } from '../src/receiver/limits.ts';
import type { ReceiverOptions } from '../src/receiver/listener.ts';
import { BatchReader } from '../src/shard/batch-reader.ts';
import { formatAddress } from '../src/support/address.ts';
import { systemClock } from '../src/support/clock.ts';
import { noteSpentBytes, tuneEngine } from '../src/support/engine.ts';

const lastStage = process.argv[2] as 'receive' | 'scan' | 'read';
const ignore = (): void => {};

tuneEngine();
const config = parseConfig('');
const { shares, maxRequestBytes } = planMemory(config);
const memory = new SharedMemory(shares.queues);
const sorter = new Sorter({
  shards: 1,
  idle: config.limits.workflow_idle,
  attributes: {},
  memory: shares.router,
  onOverflow: ignore,
});

function examine(bytes: Buffer): void {
  if (lastStage === 'receive') return;
  const { scan, routes } = sorter.sort(bytes, 'traces', 0);
  if (lastStage === 'scan') return;
  const batch = { bytes, rows: scan.rows, first: 0, end: scan.rows.length, workflows: routes.workflows };
  new BatchReader({ kind: 'spans', ...batch }, new Map(), ignore).read(0);
}

const intake: ReceiverOptions['intake'] = {
  count: (_signal, refusal) => refusal,
  async admit({ body }) {
    const bytes = memory.copyOf(body);
    examine(bytes);
    memory.release(bytes);
    noteSpentBytes(bytes.length);
    return ACCEPTED;
  },
};
const allowance = { maxRequestBytes, sharedBytes: shares.bodies, makeRoom: () => true };
const budget = new BodyBudget(allowance, systemClock, ignore);

function optionsOf(name: 'grpc' | 'http'): ReceiverOptions {
  const endpoint = { host: '127.0.0.1', port: 0 };
  const limits = limitsOf(name, { endpoint }, config.limits.memory);
  return {
    endpoint,
    limits,
    budget,
    intake,
    connections: new Connections(limits, ignore),
    turnAway: ignore,
    guard: () => true,
  };
}

const grpc = await startGrpcReceiver(optionsOf('grpc'));
const http = await startHttpReceiver({ ...optionsOf('http'), channel: new Channel(systemClock, ignore) });
console.log(JSON.stringify({ http: formatAddress(http.address), grpc: formatAddress(grpc.address) }));
