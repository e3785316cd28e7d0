import { parseConfig } from '../../src/config/load.ts';
import { Ledger } from '../../src/detections/ledger.ts';
import { DetectionStore } from '../../src/detections/store.ts';
import { SELECTION } from '../../src/dialects/registry.ts';
import { Scanner } from '../../src/otlp/scanner.ts';
import { SpanCursor } from '../../src/otlp/span-cursor.ts';
import { Router } from '../../src/pool/router.ts';
import { Counters } from '../../src/shard/counters.ts';
import { Shard } from '../../src/shard/shard.ts';
import { settingsOf } from '../../src/sidecar/detectors.ts';
import { protobufRequest, START } from './otlp.ts';

export const GRACE = 10_000;

/** Everything from request bytes to detections, on one thread and with time moved by hand. */
export class Pipeline {
  now = 0;
  backlogUntil = 0;
  counters = new Counters();
  /** What sinks were told, and every report behind it. */
  announced = [];
  dropped = [];
  reports = [];

  constructor(config = {}) {
    const parsed = parseConfig(JSON.stringify(config));
    const settings = settingsOf(parsed);
    this.scanner = new Scanner(SELECTION);
    this.router = new Router({ shards: 1, idle: settings.idle, memory: settings.memory, onOverflow() {} });
    this.shard = new Shard({ index: 0, settings, counters: this.counters.memory });
    this.store = new DetectionStore(settings.memory);
    const sink = {
      confirmed: (each) => this.announced.push(each),
      dropped: (each) => this.dropped.push(each),
    };
    this.ledger = new Ledger(this.store, parsed.rules, [sink], { wall: () => START + this.now });
  }

  send(spans, resource) {
    return this.sendBytes(protobufRequest(spans, resource));
  }

  sendBytes(bytes) {
    const { rows } = this.scanner.scan(bytes);
    const { workflows, earlyEnds } = this.router.route(new SpanCursor(bytes, rows));
    this.run({ kind: 'spans', bytes, rows, workflows, earlyEnds });
    return this;
  }

  wait(ms = GRACE) {
    this.now += ms;
    this.run({ kind: 'tick' });
    return this;
  }

  run(command) {
    const reply = this.shard.handle({ command, now: this.now, backlogUntil: this.backlogUntil });
    for (const report of reply.reports) {
      this.reports.push(report);
      this.ledger.take(report);
    }
    return reply;
  }

  /** Oldest first. */
  get detections() {
    return this.store.find({ status: 'all' }).reverse();
  }

  /** Each detection as "status signature", and then its resolution if it has one. */
  get verdicts() {
    return this.detections.map(({ status, signature, resolution }) =>
      [status, signature, resolution].join(' ').trim(),
    );
  }
}
