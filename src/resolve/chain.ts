import { LRUCache } from 'lru-cache';
import type { Severity } from '../detect/finding.ts';
import type { Detection, ResolverAttempt } from '../detections/detection.ts';
import type { Sink } from '../detections/ledger.ts';
import type { DetectionStore } from '../detections/store.ts';
import type { Clock } from '../support/clock.ts';
import type { Link, Pause, Resolver, Result } from './resolver.ts';

const MAX_OPEN_RUNS = 100_000;
const MAX_ATTEMPTS_KEPT = 32;
const MAX_AGENTS_SHOWN = 32;

/** One detection's way down its chain. */
interface Run {
  detection: Detection;
  over: AbortController;
  /** They are told when it resolves. */
  tried: Set<Resolver>;
  /** Whatever is done for it is done in turn, after this. */
  work: Promise<unknown>;
  paused: (Pause & { links: readonly Link[] }) | undefined;
}

export interface ChainOptions {
  chainOf(detection: Detection): readonly Link[];
  store: DetectionStore;
  clock: Clock;
  onAttempt(detection: Detection, attempt: ResolverAttempt): void;
}

/** Takes each detection at `warning` or above down its resolvers, until one succeeds. */
export class ResolverChain implements Sink {
  private readonly runs = new LRUCache<string, Run>({ maxSize: MAX_OPEN_RUNS, sizeCalculation: () => 1 });
  private readonly underWay = new Set<Promise<unknown>>();
  private readonly options: ChainOptions;

  constructor(options: ChainOptions) {
    this.options = options;
  }

  confirmed(detection: Detection, before: Severity | undefined): void {
    if (detection.severity === 'info' || (before !== undefined && before !== 'info')) return;
    const run = this.runOf(detection);
    void this.inTurn(run, () => this.follow(run, this.options.chainOf(detection)));
  }

  updated(detection: Detection): void {
    const run = this.runs.get(detection.id);
    if (run === undefined) return;
    run.detection = detection;
    const { paused } = run;
    if (paused === undefined || detection.laps < paused.laps) return;
    run.paused = undefined;
    void this.inTurn(run, async () => {
      if ((await paused.isStillOn()) && !run.over.signal.aborted) await this.follow(run, paused.links);
      else run.paused = paused;
    });
  }

  resolved(detection: Detection): void {
    const run = this.runs.get(detection.id);
    if (run === undefined) return;
    this.runs.delete(detection.id);
    run.over.abort();
    void this.inTurn(run, async () => {
      for (const resolver of run.tried)
        resolver.resolved?.({ ...detection, attempts: run.detection.attempts });
    });
  }

  /** An operator's action on a confirmed detection. It leaves the chain where it is. */
  trigger(detection: Detection, link: Link): Promise<ResolverAttempt> {
    const run = this.runOf(detection);
    return this.inTurn(run, async () => (await this.attempt(run, link, 'operator')).attempt);
  }

  async drain(): Promise<void> {
    await Promise.all(this.underWay);
  }

  private runOf(detection: Detection): Run {
    const run = this.runs.get(detection.id) ?? {
      detection,
      over: new AbortController(),
      tried: new Set<Resolver>(),
      work: Promise.resolve(),
      paused: undefined,
    };
    this.runs.set(detection.id, run);
    return run;
  }

  private async follow(run: Run, links: readonly Link[]): Promise<void> {
    for (const [at, link] of links.entries()) {
      const { outcome, next } = await this.attempt(run, link, 'chain');
      if (typeof next === 'object')
        run.paused = { ...next, links: links.slice(next.from === 'this' ? at : at + 1) };
      if (next !== undefined || outcome === 'succeeded') return;
    }
  }

  private async attempt(
    run: Run,
    { type, isDryRun, resolver }: Link,
    by: ResolverAttempt['by'],
  ): Promise<Result & { attempt: ResolverAttempt }> {
    const { store, clock, onAttempt } = this.options;
    const at = new Date(clock.wall()).toISOString();
    if (!isDryRun) run.tried.add(resolver);
    const result = await resolver.attempt({
      detection: run.detection,
      signal: run.over.signal,
      by,
      isDryRun,
    });
    const { outcome, detail, agents = [] } = result;
    const attempt = { resolver: type, by, outcome, detail, agents: agents.slice(0, MAX_AGENTS_SHOWN), at };
    const attempts = [...run.detection.attempts, attempt].slice(-MAX_ATTEMPTS_KEPT);
    run.detection = { ...run.detection, attempts };
    const stored = store.get(run.detection.id);
    if (stored) store.put({ ...stored, attempts });
    onAttempt(run.detection, attempt);
    // A dry run must not hold back the resolvers that are meant.
    return { ...result, attempt, next: isDryRun ? undefined : result.next };
  }

  private inTurn<T>(run: Run, task: () => Promise<T>): Promise<T> {
    const work = run.work.then(task);
    run.work = work;
    this.underWay.add(work);
    void work.finally(() => this.underWay.delete(work));
    return work;
  }
}
