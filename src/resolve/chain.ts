import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import type { Severity } from '../detect/finding.ts';
import type { Detection } from '../detections/detection.ts';
import type { Sink } from '../detections/ledger.ts';
import type { Resolver } from './resolver.ts';

const MAX_OPEN_RUNS = 100_000;

export interface Link {
  type: string;
  dryRun: boolean;
  resolver: Resolver;
}

/** Takes each detection at `warning` or above down the resolvers, until one succeeds. */
export class ResolverChain implements Sink {
  /** By detection, the resolvers that were tried. They are told when it resolves. */
  private readonly runs = new LRUCache<string, Promise<Resolver[]>>({
    maxSize: MAX_OPEN_RUNS,
    sizeCalculation: () => 1,
  });
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly links: readonly Link[];
  private readonly log: Logger;

  constructor(links: readonly Link[], log: Logger) {
    this.links = links;
    this.log = log;
  }

  confirmed(detection: Detection, before: Severity | undefined): void {
    if (detection.severity === 'info' || (before !== undefined && before !== 'info')) return;
    this.runs.set(detection.id, this.track(this.run(detection)));
  }

  resolved(detection: Detection): void {
    const run = this.runs.get(detection.id);
    if (run === undefined) return;
    this.runs.delete(detection.id);
    this.track(
      run.then((tried) => {
        for (const resolver of tried) resolver.resolved?.(detection);
      }),
    );
  }

  async close(): Promise<void> {
    await Promise.all(this.underWay);
    await Promise.all(this.links.map(({ resolver }) => resolver.close?.()));
  }

  private async run(detection: Detection): Promise<Resolver[]> {
    const tried: Resolver[] = [];
    for (const { type, dryRun, resolver } of this.links) {
      const about = { resolver: type, detection_id: detection.id };
      if (dryRun) {
        this.log.info(about, 'dry run: this resolver would be tried');
        continue;
      }
      tried.push(resolver);
      const succeeded = await resolver.attempt(detection);
      this.log.debug({ ...about, succeeded }, 'resolver tried');
      if (succeeded) break;
    }
    return tried;
  }

  private track<T>(work: Promise<T>): Promise<T> {
    this.underWay.add(work);
    void work.finally(() => this.underWay.delete(work));
    return work;
  }
}
