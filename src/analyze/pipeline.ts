import type { Config } from '../config/schema.ts';
import { BlindSpots } from '../detections/blind-spots.ts';
import { Ledger, type Sink } from '../detections/ledger.ts';
import { DetectionStore } from '../detections/store.ts';
import type { Signal } from '../otlp/schema.ts';
import { Sorter } from '../pool/sorter.ts';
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
  readonly blindSpots = new BlindSpots();
  private readonly epoch: number;
  private readonly sorter: Sorter;
  private readonly shard: Shard;
  private readonly ledger: Ledger;

  /** @param epoch the time stamp that `now` counts from */
  constructor(config: Config, sinks: readonly Sink[], epoch: number) {
    const settings = settingsOf(config);
    const { idle, memory } = settings;
    this.epoch = epoch;
    this.sorter = new Sorter({ shards: 1, idle, memory, attributes: config.attributes, onOverflow() {} });
    const processes = this.sorter.processes.memory;
    this.shard = new Shard({ index: 0, settings, counters: this.counters.memory, processes });
    this.store = new DetectionStore(settings.memory);
    this.ledger = new Ledger(this.store, config.rules, sinks, { wall: () => epoch + this.now });
  }

  /** @throws DecodeError */
  take(bytes: Buffer, signal: Signal = 'traces'): void {
    const { scan, routes } = this.sorter.sort(bytes, signal, this.epoch + this.now);
    const { workflows, earlyEnds } = routes;
    this.spans += scan.spans;
    this.blindSpots.noteRequest(scan.spans, workflows.length > 0);
    this.blindSpots.noteTallies(
      this.run({ kind: 'spans', bytes, rows: scan.rows, workflows, earlyEnds }).tallies,
    );
  }

  advance(ms: number): void {
    this.now += ms;
    this.sorter.age(this.now);
    this.run({ kind: 'tick' });
  }

  run(command: Command): Reply {
    const reply = this.shard.handle({ command, now: this.now, backlogUntil: this.backlogUntil });
    for (const report of reply.reports) this.ledger.take(report);
    return reply;
  }
}
