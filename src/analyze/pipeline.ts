import type { Config } from '../config/schema.ts';
import { Ledger, type Sink } from '../detections/ledger.ts';
import { DetectionStore } from '../detections/store.ts';
import { SELECTION } from '../dialects/registry.ts';
import { Scanner } from '../otlp/scanner.ts';
import { SpanCursor } from '../otlp/span-cursor.ts';
import { Router } from '../pool/router.ts';
import { Counters } from '../shard/counters.ts';
import type { Command, Reply } from '../shard/protocol.ts';
import { Shard } from '../shard/shard.ts';
import { settingsOf } from '../sidecar/detectors.ts';

/** Everything from request bytes to detections, on one thread and with time moved by the caller. */
export class Pipeline {
  now = 0;
  backlogUntil = 0;
  spans = 0;
  readonly counters = new Counters();
  readonly store: DetectionStore;
  private readonly scanner = new Scanner(SELECTION);
  private readonly router: Router;
  private readonly shard: Shard;
  private readonly ledger: Ledger;

  /** @param epoch the time stamp that `now` counts from */
  constructor(config: Config, sinks: readonly Sink[], epoch: number) {
    const settings = settingsOf(config);
    this.router = new Router({ shards: 1, idle: settings.idle, memory: settings.memory, onOverflow() {} });
    this.shard = new Shard({ index: 0, settings, counters: this.counters.memory });
    this.store = new DetectionStore(settings.memory);
    this.ledger = new Ledger(this.store, config.rules, sinks, { wall: () => epoch + this.now });
  }

  /** @throws DecodeError */
  take(bytes: Buffer, _signal: 'traces' | 'logs' = 'traces'): void {
    const { rows, spans } = this.scanner.scan(bytes);
    const { workflows, earlyEnds } = this.router.route(new SpanCursor(bytes, rows));
    this.spans += spans;
    this.run({ kind: 'spans', bytes, rows, workflows, earlyEnds });
  }

  advance(ms: number): void {
    this.now += ms;
    this.run({ kind: 'tick' });
  }

  run(command: Command): Reply {
    const reply = this.shard.handle({ command, now: this.now, backlogUntil: this.backlogUntil });
    for (const report of reply.reports) this.ledger.take(report);
    return reply;
  }
}
