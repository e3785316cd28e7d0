import type { Config } from '../config/schema.ts';
import type { BlindSpot } from '../detections/blind-spots.ts';
import type { Detection } from '../detections/detection.ts';
import { Pipeline } from './pipeline.ts';

/** Several times what a span takes in a workflow that is kept awake. */
const BYTES_PER_SPAN = 4096;

export interface Verdict {
  spans: number;
  /** Oldest first. */
  detections: Detection[];
  blindSpots: BlindSpot[];
}

/** Judges saved traces. Their order in the files says nothing of when they happened. */
export class Analysis {
  private spansAtTick = 0;
  private readonly pipeline: Pipeline;
  private readonly config: Config;

  constructor(config: Config) {
    this.config = config;
    this.pipeline = new Pipeline(config, [], Date.now());
  }

  get spans(): number {
    return this.pipeline.spans;
  }

  /**
   * Takes one OTLP request in protobuf, and keeps no reference to its bytes.
   * @throws DecodeError
   */
  take(request: Buffer, signal: 'traces' | 'logs'): void {
    const { pipeline, config } = this;
    pipeline.take(request, signal);
    // A suspicion holds memory until it has stood, so on a long input time must pass.
    if (pipeline.spans - this.spansAtTick < config.limits.memory / BYTES_PER_SPAN) return;
    this.spansAtTick = pipeline.spans;
    pipeline.advance(config.detectors.grace);
  }

  finish(): Verdict {
    const { pipeline, config } = this;
    pipeline.advance(config.detectors.grace);
    pipeline.advance(config.detectors.stall.after);
    // A stall on a client's wait gets its severity at the next review.
    pipeline.advance(config.detectors.deadlock.scan_interval);
    const detections = [...pipeline.found.values()].filter(({ resolution }) => resolution !== 'retracted');
    return { spans: pipeline.spans, detections, blindSpots: pipeline.blindSpots.list() };
  }
}
