import { setTimeout as sleep } from 'node:timers/promises';
import type { Feed, Request } from './feed.ts';
import type { RunningServer } from './servers.ts';
import type { Fate } from './spans.ts';
import type { Sender, Transport } from './transports.ts';

const IN_FLIGHT = 4;
/** Three times `grace`, and as much again. */
const VERDICT_DEADLINE_MS = 60_000;

export const inParallel = (lanes: number, lane: () => Promise<void>): Promise<unknown> =>
  Promise.all(Array.from({ length: lanes }, lane));

/** A server, and the load that it is given. */
export class Contender {
  spans = 0;
  answerMs: number[] = [];
  readonly server: RunningServer;
  private readonly sender: Sender;
  private readonly feed: Feed;

  constructor(server: RunningServer, transport: Transport, feed: Feed) {
    this.server = server;
    this.sender = transport.connect(server.addresses);
    this.feed = feed;
  }

  /** As fast as it answers, but no more spans than this in a second. */
  async load(seconds: number, maxRate = Number.POSITIVE_INFINITY): Promise<void> {
    const [start, first] = [performance.now(), this.spans];
    await inParallel(IN_FLIGHT, async () => {
      while (performance.now() < start + seconds * 1000) {
        const earlyMs = start + (1000 * (this.spans - first)) / maxRate - performance.now();
        await (earlyMs > 0 ? sleep(earlyMs) : this.send(this.feed.next()));
      }
    });
  }

  /** A sidecar that lost spans, or took them for repeats, would be quick for the wrong reason. */
  async verify(fates: readonly Fate[]): Promise<void> {
    for (const request of this.feed.rest()) await this.send(request);
    const stats = JSON.parse(await this.server.read('/v1/stats'));
    const counted = stats.spans_received || stats.events_processed;
    if (counted !== this.spans || stats.events_duplicate || stats.events_rejected || stats.spans_shed)
      throw new Error(`of ${this.spans} spans, not all were examined: ${JSON.stringify(stats)}`);
    const deadline = performance.now() + VERDICT_DEADLINE_MS;
    const totalOf = async (query: string): Promise<number> =>
      JSON.parse(await this.server.read(`/v1/detections?limit=1&${query}`)).total;
    for (const type of ['deadlock', 'livelock']) {
      while ((await totalOf(`type=${type}&status=suspected`)) > 0 && performance.now() < deadline)
        await sleep(250);
      const planted = this.feed.copies * fates.filter((fate) => fate === type).length;
      const found = (await totalOf(`type=${type}`)) + (await totalOf(`type=${type}&status=resolved`));
      if (found !== planted) throw new Error(`${planted} ${type}s were planted, and ${found} found`);
    }
  }

  async stop(): Promise<void> {
    await this.sender.close();
    await this.server.stop();
  }

  private async send({ body, spans }: Request): Promise<void> {
    this.spans += spans;
    const start = performance.now();
    await this.sender.send(body);
    this.answerMs.push(performance.now() - start);
  }
}
