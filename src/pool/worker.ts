import { parentPort, workerData } from 'node:worker_threads';
import type { Message } from '../shard/protocol.ts';
import { Shard } from '../shard/shard.ts';

const shard = new Shard(workerData);
parentPort?.on('message', (message: Message) => parentPort?.postMessage(shard.handle(message)));
