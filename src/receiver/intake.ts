import type { Logger } from 'pino';
import type { Rejections } from '../detections/rejections.ts';
import type { Backend, Original, Payload } from '../export/backend.ts';
import type { Metrics } from '../export/metrics.ts';
import { jsonToProtobuf } from '../otlp/json/transcode.ts';
import { ACCEPTED, type Acceptance, type Outcome, type Refusal } from '../otlp/outcome.ts';
import { partsOf } from '../otlp/parts.ts';
import type { Signal } from '../otlp/schema.ts';
import { DecodeError, TooLargeError } from '../otlp/wire-reader.ts';
import type { Obstacle, Pool, Submission } from '../pool/pool.ts';
import { type Allowance, LARGE_BODY_BYTES } from '../support/allowance.ts';
import { lengthOf } from '../support/chunks.ts';
import { addCounts } from '../support/counts.ts';
import { noteSpentBytes } from '../support/engine.ts';

const EXCUSES: Record<Obstacle, string> = {
  queue: 'the detectors are overloaded',
  memory: 'the sidecar is short of memory',
  storage: 'the sidecar cannot write to its storage, and its disk may be full',
  restart: 'a detector is restarting',
};
const BACKEND_BUSY: Refusal = {
  kind: 'unavailable',
  message: 'too much is waiting for the backend; try again',
};
/** With its wrapping, a part fits in a buffer of 4 MiB. */
const PART_BYTES = 3 * 2 ** 20;
/** What is needed beside the bytes themselves: for JSON, to join and rewrite it; for a part, its copy and its scan. */
const COPIES = { json: 1.6, part: 2.5 };
const MAX_REASONS = 8;

export interface ExportRequest {
  signal: Signal;
  /** Decompressed. The intake takes the list over, and may empty it. */
  body: Buffer[];
  /** Absent for gRPC, which is always protobuf. */
  original?: Original;
}

export interface IntakeOptions {
  pool: Pool;
  /** Where everything is passed on to, if anywhere, and how many bytes may be on their way there. */
  forward: { backend: Backend; maxBytes: number } | undefined;
  allowance: Allowance;
  metrics: Metrics;
  rejections: Rejections;
  log: Logger;
}

export const refusalFor = (obstacle: Obstacle): Refusal => ({
  kind: 'unavailable',
  message: `${EXCUSES[obstacle]}; try again`,
});

function acceptanceOf(rejections: Map<string, number>): Acceptance {
  if (rejections.size === 0) return ACCEPTED;
  const reasons = [...rejections].map(([reason, count]) =>
    count > 1 ? `${reason} (${count} times)` : reason,
  );
  const rejected = [...rejections.values()].reduce((sum, count) => sum + count);
  return { kind: 'accepted', rejected, message: reasons.slice(0, MAX_REASONS).join('; ') };
}

/** The one way in for both transports. Detection and forwarding run side by side, and fail apart. */
export class Intake {
  private forwardingBytes = 0;
  private backendWasWell = true;
  private readonly options: IntakeOptions;

  constructor(options: IntakeOptions) {
    this.options = options;
  }

  /** Never rejects. */
  async admit(request: ExportRequest): Promise<Outcome> {
    const bytes = lengthOf(request.body);
    try {
      return this.tally(request.signal, await this.process(request));
    } catch (error) {
      if (error instanceof DecodeError)
        return this.count(request.signal, {
          kind: error instanceof TooLargeError ? 'too_large' : 'invalid',
          message: error.message,
        });
      this.options.log.error({ err: error }, 'a request failed');
      return this.count(request.signal, { kind: 'failed', message: 'internal error' });
    } finally {
      noteSpentBytes(bytes);
    }
  }

  /** Transports call this themselves for a request that they refuse before admitting it. */
  count<T extends Refusal>(signal: Signal, refusal: T): T {
    this.options.rejections.noteRefusal(refusal.kind);
    return this.tally(signal, refusal);
  }

  /** A backend's refusal comes only here, since our remedies do not apply to it. */
  private tally<T extends Outcome>(signal: Signal, outcome: T): T {
    this.options.metrics.requests.inc({ signal, outcome: outcome.kind });
    if (outcome.kind === 'unavailable' && signal === 'traces') this.options.pool.noteBacklog();
    return outcome;
  }

  private async process({ signal, body, original }: ExportRequest): Promise<Outcome> {
    const { pool, forward, allowance } = this.options;
    const bytes = lengthOf(body);
    const obstacle = forward || signal !== 'traces' ? undefined : pool.refuseUnread(bytes);
    if (obstacle) return refusalFor(obstacle);

    const isJson = original?.encoding === 'json';
    const fits = (size: number, copies: number): boolean =>
      size <= LARGE_BODY_BYTES || allowance.makeRoom(size * copies);
    if (isJson && !fits(bytes, COPIES.json)) return refusalFor('memory');
    const protobuf = isJson ? [jsonToProtobuf(signal, body)] : body;
    const parts = lengthOf(protobuf) > LARGE_BODY_BYTES ? partsOf(protobuf, PART_BYTES) : [protobuf];
    if (!parts.every((part) => fits(lengthOf(part), COPIES.part))) return refusalFor('memory');
    const detection = this.detect(signal, parts);
    if (forward === undefined) {
      // It has been copied. Kept while it queues, it would grow old, and pile up until a major collection.
      if (parts.length === 1) body.length = 0;
      return detection;
    }

    // The transcoder's output is only lent, unless it is large.
    const isLent = isJson && bytes <= LARGE_BODY_BYTES;
    const payload = { signal, original, protobuf: isLent ? [Buffer.concat(protobuf)] : protobuf };
    const [ours, theirs] = await Promise.all([detection, this.forward(payload)]);
    if (theirs.kind !== 'accepted' || ours.kind !== 'accepted') return theirs;
    const message = [ours.message, theirs.message].filter(Boolean).join('; ');
    // The two may have rejected the same spans, so the larger count is the one that is certain.
    return { kind: 'accepted', rejected: Math.max(ours.rejected, theirs.rejected), message };
  }

  /** Not async, so that a DecodeError is thrown before anything is forwarded. */
  private detect(signal: Signal, parts: readonly (readonly Buffer[])[]): Promise<Outcome> {
    const { pool, forward } = this.options;
    const submit = (part: readonly Buffer[]): Promise<Submission> =>
      pool.submitRequest(signal, part, forward ? 'shed' : 'refuse');
    const [first = [], ...rest] = parts;
    for (const part of rest) pool.validate(signal, part);
    return submit(first).then(async (submission) => {
      const submissions = [submission];
      // Parts that are shed must still be marked as missed.
      for (const part of rest)
        if (forward || submissions.at(-1)?.kind === 'applied') submissions.push(await submit(part));
      return this.outcomeOf(submissions);
    });
  }

  private outcomeOf(submissions: readonly Submission[]): Outcome {
    const { forward, metrics } = this.options;
    const refused = submissions.find((submission) => submission.kind === 'refused');
    const rejections = new Map<string, number>();
    for (const submission of submissions) {
      if (forward || !refused) metrics.spansReceived.inc(submission.spans);
      if (submission.kind === 'applied') addCounts(rejections, submission.rejections);
      else if (forward) metrics.spansShed.inc(submission.spans);
    }
    if (refused) return refusalFor(refused.obstacle);
    for (const [problem, count] of rejections) this.options.rejections.note('event', count, problem);
    const acceptance = acceptanceOf(rejections);
    if (acceptance.rejected > 0) metrics.eventsRejected.inc(acceptance.rejected);
    return acceptance;
  }

  private async forward(payload: Payload): Promise<Outcome> {
    const { backend, maxBytes } = this.options.forward as NonNullable<IntakeOptions['forward']>;
    const bytes = lengthOf(payload.protobuf);
    if (this.forwardingBytes > 0 && this.forwardingBytes + bytes > maxBytes) return BACKEND_BUSY;
    this.forwardingBytes += bytes;
    const outcome = await backend.send(payload);
    this.forwardingBytes -= bytes;
    if (payload.signal === 'traces') this.logChange(outcome);
    return outcome;
  }

  private logChange({ kind, message }: Outcome): void {
    const isWell = kind === 'accepted';
    if (isWell === this.backendWasWell) return;
    this.backendWasWell = isWell;
    if (isWell) this.options.log.info('forwarding works again');
    else this.options.log.warn({ problem: message }, 'forwarding is failing; detection goes on');
  }
}
