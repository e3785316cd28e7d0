import type { Detection } from '../detections/detection.ts';
import type { Sink } from '../detections/ledger.ts';
import type { Outcome } from '../otlp/outcome.ts';
import type { Clock } from '../support/clock.ts';
import type { Backend } from './backend.ts';
import { encodeDetectionSpans } from './detection-spans.ts';
import { type Attempt, Outbox, type RetryOptions } from './outbox.ts';

const MAX_BATCH = 64;
const MAX_BATCHES = 512;
const GIVE_UP_AFTER_MS = 5 * 60_000;

/** Sends each confirmed detection to the backend as a span. */
export class SpanSink implements Sink {
  private batch: Detection[] = [];
  private readonly outbox: Outbox;
  private readonly backend: Backend;
  private readonly clock: Clock;

  constructor(backend: Backend, clock: Clock, options: RetryOptions) {
    this.backend = backend;
    this.clock = clock;
    this.outbox = new Outbox({ ...options, capacity: MAX_BATCHES, giveUpAfterMs: GIVE_UP_AFTER_MS });
  }

  confirmed(detection: Detection): void {
    // Those of one tick go together.
    if (this.batch.length === 0) queueMicrotask(() => this.flush());
    if (this.batch.push(detection) === MAX_BATCH) this.flush();
  }

  /** Closes the backend too. */
  close(): Promise<void> {
    this.flush();
    return this.outbox.close(this.clock, () => this.backend.close());
  }

  private flush(): void {
    if (this.batch.length === 0) return;
    const protobuf = [encodeDetectionSpans(this.batch, this.clock.wall())];
    this.batch = [];
    this.outbox.deliver(async () => attemptOf(await this.backend.send({ signal: 'traces', protobuf })));
  }
}

function attemptOf(outcome: Outcome): Attempt {
  if (outcome.kind === 'unavailable') {
    return { kind: 'retry', problem: outcome.message, afterSeconds: outcome.retryAfterSeconds };
  }
  if (outcome.kind !== 'accepted') return { kind: 'failed', problem: outcome.message };
  if (outcome.rejected === 0) return { kind: 'delivered' };
  return { kind: 'failed', problem: `the backend rejected ${outcome.rejected} spans` };
}
