import { Pipeline as Core } from '../../src/analyze/pipeline.ts';
import { parseConfig } from '../../src/config/load.ts';
import { protobufRequest, START } from './otlp.ts';

export const GRACE = 10_000;

/** The one-thread pipeline, with a record of all that it says. */
export class Pipeline extends Core {
  reports = [];

  constructor(config = {}) {
    const told = { announced: [], dropped: [] };
    const sink = {
      confirmed: (each) => told.announced.push(each),
      dropped: (each) => told.dropped.push(each),
    };
    super(parseConfig(JSON.stringify(config)), [sink], START);
    Object.assign(this, told);
  }

  send(spans, resource) {
    return this.sendBytes(protobufRequest(spans, resource));
  }

  sendBytes(bytes, signal) {
    this.take(bytes, signal);
    return this;
  }

  wait(ms = GRACE) {
    this.advance(ms);
    return this;
  }

  run(command) {
    const reply = super.run(command);
    this.reports.push(...reply.reports);
    return reply;
  }

  /** Oldest first. */
  get detections() {
    return [...this.found.values()];
  }

  /** Each detection as "status signature", and then its resolution if it has one. */
  get verdicts() {
    return this.detections.map(({ status, signature, resolution }) =>
      [status, signature, resolution].join(' ').trim(),
    );
  }
}
