import { Worker } from 'node:worker_threads';
import { Counter, Counters } from '../shard/counters.ts';
import type { Message, Reply, ShardSetup } from '../shard/protocol.ts';

// By way of dist, so that it is also found when this file runs from src.
const ENTRY = new URL('../../dist/pool/worker.js', import.meta.url);
/** A thread's heap limit only stops a runaway. It is the shard that keeps to its share of memory. */
const MIN_HEAP_MIB = 2000;
const HEAP_HEADROOM = 3;

export interface ThreadListener {
  onReply(reply: Reply, message: Message): void;
  onCrash(error: unknown): void;
}

/** A shard on its own thread, which is replaced if it dies. */
export class ShardThread {
  readonly counters = new Counters();
  private worker: Worker;
  private waiting: { message: Message; settle: (reply: Reply | undefined) => void }[] = [];
  private isClosed = false;
  private readonly setup: ShardSetup;
  private readonly listener: ThreadListener;

  constructor(setup: Omit<ShardSetup, 'counters'>, listener: ThreadListener) {
    this.setup = { ...setup, counters: this.counters.memory };
    this.listener = listener;
    this.worker = this.spawn();
  }

  /** Resolves to undefined if the thread died first. */
  send(message: Message): Promise<Reply | undefined> {
    if (this.isClosed) return Promise.resolve(undefined);
    this.worker.postMessage(message);
    return new Promise((settle) => this.waiting.push({ message, settle }));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.worker.terminate();
  }

  private spawn(): Worker {
    let cause: unknown;
    return new Worker(ENTRY, {
      workerData: this.setup,
      resourceLimits: {
        maxOldGenerationSizeMb: Math.max(
          MIN_HEAP_MIB,
          (HEAP_HEADROOM * this.setup.settings.memory) / 2 ** 20,
        ),
      },
    })
      .on('message', (reply: Reply) => {
        const { message, settle } = this.waiting.shift() as (typeof this.waiting)[number];
        this.listener.onReply(reply, message);
        settle(reply);
      })
      .on('error', (error) => {
        cause = error;
      })
      .on('exit', () => this.replace(cause));
  }

  private replace(cause: unknown): void {
    for (const { settle } of this.waiting.splice(0)) settle(undefined);
    if (this.isClosed) return;
    for (const gauge of [Counter.activeWorkflows, Counter.workflowBytes])
      this.counters.add(gauge, -this.counters.get(gauge));
    this.worker = this.spawn();
    this.listener.onCrash(cause);
  }
}
