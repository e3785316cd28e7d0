import type { Config } from '../config/schema.ts';
import { NEVER } from '../detect/roster.ts';
import { BlindSpots } from '../detections/blind-spots.ts';
import type { Detection } from '../detections/detection.ts';
import { Ledger, type Records, type Sink } from '../detections/ledger.ts';
import type { Signal } from '../otlp/schema.ts';
import { Sorter } from '../pool/sorter.ts';
import { Counters } from '../shard/counters.ts';
import type { Command, Reply } from '../shard/protocol.ts';
import { Shard } from '../shard/shard.ts';
import { settingsOf } from '../sidecar/detectors.ts';

const NEVER_DOWN = { resumedAt: NEVER, outageAt: NEVER, generation: 0, room: 1 };

/** Everything from request bytes to detections, on one thread and with time moved by the caller. */
export class Pipeline {
  now = 0;
  backlogUntil = 0;
  spans = 0;
  readonly counters = new Counters();
  /** Oldest first. */
  readonly found = new Map<string, Detection>();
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
    const counters = this.counters.memory;
    this.shard = new Shard({ index: 0, shards: 1, isJournaled: false, settings, counters, processes });
    const { found } = this;
    const records: Records = {
      get: (id) => found.get(id),
      put: (detection) => found.set(detection.id, detection),
      delete: (id) => found.delete(id),
    };
    this.ledger = new Ledger(records, config.rules, sinks, { wall: () => epoch + this.now });
  }

  /** @throws DecodeError */
  take(bytes: Buffer, signal: Signal = 'traces'): void {
    const { scan, routes } = this.sorter.sort(bytes, signal, this.epoch + this.now);
    const { workflows, earlyEnds } = routes;
    const all = { first: 0, end: scan.rows.length };
    this.spans += scan.spans;
    this.blindSpots.noteRequest(scan.spans, workflows.length > 0);
    if (earlyEnds.length > 0) this.run({ kind: 'ends', earlyEnds });
    this.blindSpots.noteTallies(
      this.run({ kind: 'spans', bytes, rows: scan.rows, ...all, workflows }).tallies,
    );
  }

  advance(ms: number): void {
    this.now += ms;
    this.sorter.age(this.now);
    while (this.run({ kind: 'tick' }).hasMore);
  }

  run(command: Command): Reply {
    const { now, backlogUntil } = this;
    const reply = this.shard.handle({ ...NEVER_DOWN, command, now, backlogUntil });
    for (const report of reply.reports) this.ledger.take(report);
    return reply;
  }
}
