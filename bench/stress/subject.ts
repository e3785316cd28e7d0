import { setTimeout as sleep } from 'node:timers/promises';
import { Pool } from 'undici';
import { templateOf } from '../requests.ts';
import { type RunningServer, startServer } from '../servers.ts';
import { eventSpans, type Span } from '../spans.ts';

export const MIB = 2 ** 20;
const LIMIT_MIB = 512;
const RETRY_MS = 100;
const WATCH_MS = 200;
const DEADLINE_MS = 60_000;

export const encoded = (spans: Span[]): Buffer => templateOf(spans, 'protobuf').request(0);

export function check(holds: boolean, claim: string): void {
  console.log(`  ${holds ? 'ok    ' : 'FAILED'} ${claim}`);
  if (!holds) process.exitCode = 1;
}

/** A sidecar with its defaults, whose /metrics is scraped for as long as it runs. */
export class Subject {
  readonly residentMib: number[] = [];
  slowestScrapeMs = 0;
  refusals = 0;
  private isWatched = true;
  private readonly watching: Promise<void>;
  private readonly connections: Pool;
  readonly server: RunningServer;

  private constructor(server: RunningServer) {
    this.server = server;
    this.connections = new Pool(`http://${server.addresses.http}`);
    this.watching = this.watch();
  }

  static async start(): Promise<Subject> {
    return new Subject(await startServer('sidecar'));
  }

  async post(
    body: Buffer,
    headers: Record<string, string> = {},
  ): Promise<{ status: number; text: string; isRetryable: boolean }> {
    const request = {
      path: '/v1/traces',
      method: 'POST',
      headers: { 'content-type': 'application/x-protobuf', ...headers },
      body,
    };
    const response = await this.connections.request(request);
    const isRetryable = response.statusCode === 503 && response.headers['retry-after'] !== undefined;
    return { status: response.statusCode, text: await response.body.text(), isRetryable };
  }

  /** Retries until it is accepted. */
  async deliver(body: Buffer): Promise<void> {
    for (const end = performance.now() + DEADLINE_MS; ;) {
      const { status, text, isRetryable } = await this.post(body);
      if (status === 200) return;
      if (!isRetryable || performance.now() > end) throw new Error(`answered ${status}: ${text}`);
      this.refusals++;
      await sleep(RETRY_MS);
    }
  }

  /** The series of a metric that are not zero. */
  async metric(name: string): Promise<Record<string, number>> {
    const series = (await this.server.read('/metrics')).matchAll(
      new RegExp(`^${name}(?:\\{(.*)\\})? (.+)$`, 'gm'),
    );
    const entries = series.map(
      ([, labels = '', value]) => [labels.replace(/\w+=|"/g, ''), Number(value)] as const,
    );
    return Object.fromEntries(entries.filter(([, value]) => value > 0));
  }

  /** Sends a deadlock, and checks that it is confirmed. */
  async plant(workflow: string): Promise<void> {
    await this.deliver(encoded(eventSpans(workflow, [['wait_for', 'a', 'b']])));
    await this.deliver(encoded(eventSpans(workflow, [['wait_for', 'b', 'a']], 10)));
    const start = performance.now();
    let total = 0;
    while (total === 0 && performance.now() - start < DEADLINE_MS) {
      await sleep(WATCH_MS);
      total = JSON.parse(
        await this.server.read(`/v1/detections?type=deadlock&workflow_id=${workflow}`),
      ).total;
    }
    check(
      total === 1,
      `a planted deadlock is confirmed, after ${((performance.now() - start) / 1000).toFixed(1)} s`,
    );
  }

  async finish(): Promise<void> {
    this.isWatched = false;
    await this.watching;
    const peak = this.server.usage().peakBytes / MIB;
    check(peak < LIMIT_MIB, `peak resident memory is ${peak.toFixed(0)} MiB`);
    const counts = {
      evictions: await this.metric('tangle_evictions_total'),
      refusals: await this.metric('tangle_refusals_total'),
    };
    check(
      (await this.metric('tangle_shard_restarts_total'))[''] === undefined,
      `no thread died; ${JSON.stringify(counts)}`,
    );
    console.log(`         the slowest scrape took ${this.slowestScrapeMs.toFixed(0)} ms`);
    await this.connections.close();
    await this.server.stop();
  }

  private async watch(): Promise<void> {
    while (this.isWatched) {
      const start = performance.now();
      this.residentMib.push(((await this.metric('process_resident_memory_bytes'))[''] as number) / MIB);
      this.slowestScrapeMs = Math.max(this.slowestScrapeMs, performance.now() - start);
      await sleep(WATCH_MS);
    }
  }
}
