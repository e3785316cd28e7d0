import type { ReadableSpan, SpanExporter, SpanProcessor } from '@opentelemetry/sdk-trace';

const MAX_QUEUED = 8192;
const MAX_RETRIED = 1024;
const RETRY_MS = 1000;
/** The sidecar knows a span that comes again for five minutes. */
const RETRY_FOR_SECONDS = 240;

export interface SenderListener {
  /** With no error, a delivery has succeeded. */
  onResult(error: Error | undefined): void;
  /** Events were dropped, and the sidecar can be reached again. */
  onGap(): void;
}

/**
 * Exports each event at once, with any others that are waiting. A failed request's events go with the
 * next one and never ahead of it: a sidecar whose backend is down refuses requests that it has acted on.
 */
export class Sender implements SpanProcessor {
  private queue: ReadableSpan[] = [];
  private hasGap = false;
  private isBusy = false;
  private isClosed = false;
  private inFlight: Promise<unknown> = Promise.resolve();
  private readonly exporter: SpanExporter;
  private readonly listener: SenderListener;

  constructor(exporter: SpanExporter, listener: SenderListener) {
    this.exporter = exporter;
    this.listener = listener;
  }

  onStart(): void {}

  onEnd(span: ReadableSpan): void {
    if (this.isClosed) return;
    if (this.queue.push(span) > MAX_QUEUED) {
      this.queue.splice(0, MAX_QUEUED / 2);
      this.hasGap = true;
    }
    if (this.isBusy) return;
    this.isBusy = true;
    setImmediate(() => void this.pump());
  }

  async forceFlush(): Promise<void> {
    await Promise.all([this.inFlight, this.export()]);
  }

  async shutdown(): Promise<void> {
    this.isClosed = true;
    await this.forceFlush();
    await this.exporter.shutdown();
  }

  private async pump(): Promise<void> {
    while (this.queue.length > 0 && !this.isClosed) {
      this.inFlight = this.export();
      if (await this.inFlight) continue;
      setTimeout(() => void this.pump(), RETRY_MS).unref();
      return;
    }
    this.isBusy = false;
  }

  private async export(): Promise<boolean> {
    const batch = this.queue.splice(0);
    if (batch.length === 0) return true;
    const { code, error } = await new Promise<{ code: number; error?: Error }>((settle) =>
      this.exporter.export(batch, settle),
    );
    if (code !== 0) {
      const oldest = Date.now() / 1000 - RETRY_FOR_SECONDS;
      const kept = batch.slice(-MAX_RETRIED).filter(({ endTime }) => endTime[0] > oldest);
      this.hasGap ||= kept.length < batch.length;
      this.queue = [...kept, ...this.queue];
    } else if (this.hasGap) {
      this.hasGap = false;
      this.listener.onGap();
    }
    this.listener.onResult(code === 0 ? undefined : (error ?? new Error('the export failed')));
    return code === 0;
  }
}
