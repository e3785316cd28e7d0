import type { Config } from '../config/schema.ts';
import type { Detection } from '../detections/detection.ts';
import { Pipeline } from './pipeline.ts';

export interface BlindSpot {
  reason: string;
  service: string | null;
  spans: number;
  remedy: string;
}

export interface Verdict {
  spans: number;
  /** Oldest first. */
  detections: Detection[];
  blindSpots: BlindSpot[];
}

/** Judges saved traces. Their order in the files says nothing of when they happened. */
export class Analysis {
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
    this.pipeline.take(request, signal);
  }

  finish(): Verdict {
    const { pipeline, config } = this;
    pipeline.advance(config.detectors.grace);
    const detections = pipeline.store.find({ status: 'all' }).reverse();
    return { spans: pipeline.spans, detections, blindSpots: [] };
  }
}
