import { parseConfig } from '../../src/config/load.ts';
import { legacyOf } from '../../src/detections/detection.ts';
import { Sorter } from '../../src/pool/sorter.ts';
import { Counters } from '../../src/shard/counters.ts';
import { Shard } from '../../src/shard/shard.ts';
import { settingsOf } from '../../src/sidecar/detectors.ts';
import { GRACE, Pipeline } from './pipeline.ts';

/** The one-thread pipeline with a journal in memory. Its shard can be stopped or killed, and made anew. */
export class Restartable extends Pipeline {
  pages = [];
  generation = 0;
  resumedAt = -Infinity;
  outageAt = -Infinity;

  constructor(config = {}) {
    super(config);
    this.settings = settingsOf(parseConfig(JSON.stringify(config)));
    this.start();
  }

  run(command) {
    const { now, backlogUntil, resumedAt, outageAt, generation } = this;
    const reply = this.shard.handle({ command, now, backlogUntil, resumedAt, outageAt, generation, room: 1 });
    for (const entries of reply.pages ?? []) this.pages.push({ generation, entries });
    for (const trace of reply.traces ?? []) this.sorter.restore(trace);
    for (const report of reply.reports) this.ledger.take(report);
    this.reports.push(...reply.reports);
    return reply;
  }

  rotate() {
    this.generation++;
    this.pages = this.pages.filter(({ generation }) => generation >= this.generation - 1);
    while (this.run({ kind: 'carry', isWhole: false }).hasMore);
    return this;
  }

  restart(options) {
    while (this.run({ kind: 'carry', isWhole: true }).hasMore);
    return this.crash(options);
  }

  crash({ isOutage = false } = {}) {
    this.resumedAt = this.now++;
    if (isOutage) this.outageAt = this.resumedAt;
    this.backlogUntil = this.now + 3 * GRACE;
    this.start();
    return this;
  }

  start() {
    const { settings } = this;
    this.counters = new Counters();
    this.sorter = new Sorter({ shards: 1, ...settings, attributes: {}, onOverflow() {} });
    const memories = { counters: this.counters.memory, processes: this.sorter.processes.memory };
    this.shard = new Shard({ index: 0, shards: 1, isJournaled: true, settings, ...memories });
    const legacies = this.detections.filter(({ status }) => status !== 'resolved').map(legacyOf);
    this.run({ kind: 'inherit', legacies });
    this.run({ kind: 'restore', pages: this.pages.toReversed() });
    this.run({ kind: 'resume' });
  }
}
