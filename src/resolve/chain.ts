import type { Severity } from '../detect/finding.ts';
import type { Detection, ResolverAttempt } from '../detections/detection.ts';
import type { Sink } from '../detections/ledger.ts';
import type { DetectionStore } from '../detections/store.ts';
import type { Progress, RunTable } from '../storage/runs.ts';
import type { Storage } from '../storage/storage.ts';
import type { Clock } from '../support/clock.ts';
import type { Link, Result } from './resolver.ts';
import type { Resolvers } from './resolvers.ts';

const MAX_ATTEMPTS_KEPT = 32;
const MAX_AGENTS_SHOWN = 32;
const UNTRIED: Progress = { left: [], tried: [], pausedUntil: null };

/** One detection's way down its chain. It is in memory only while something is being done for it. */
interface Run {
  detection: Detection;
  progress: Progress;
  over: AbortController;
  /** Whatever is done for it is done in turn, after this. */
  work: Promise<unknown>;
}

export interface ChainOptions {
  resolvers: Resolvers;
  runs: RunTable;
  storage: Storage;
  store: DetectionStore;
  clock: Clock;
  /** Laps are believed late, so they may all be from before an action that has since worked. */
  isStillOn(detection: Detection): Promise<boolean>;
  onAttempt(detection: Detection, attempt: ResolverAttempt): void;
}

const asConfirmed = (detection: Detection): Detection => ({
  ...detection,
  status: 'confirmed',
  resolved_at: null,
  resolution: null,
});

/** Takes each detection at `warning` or above down its resolvers, until one succeeds. */
export class ResolverChain implements Sink {
  private readonly active = new Map<string, Run>();
  private readonly options: ChainOptions;

  constructor(options: ChainOptions) {
    this.options = options;
  }

  confirmed(detection: Detection, before: Severity | undefined): void {
    if (detection.severity === 'info' || (before !== undefined && before !== 'info')) return;
    const { resolvers, runs, storage } = this.options;
    const left = resolvers.chainOf(detection).map(({ key }) => key);
    // It is stored with the detection, so that no crash can come between the two.
    runs.set(detection.id, { ...(runs.get(detection.id) ?? UNTRIED), left });
    // A page under an id that could still be lost would be sent again under another.
    storage.afterCommit(() => {
      const run = this.runOf(detection);
      // An operator's action may have begun the run already.
      run.progress = { ...run.progress, left };
      void this.inTurn(run, () => this.follow(run));
    });
  }

  updated(detection: Detection): void {
    const active = this.active.get(detection.id);
    if (active) active.detection = detection;
    const isDue = (progress: Progress | undefined): boolean =>
      detection.laps >= (progress?.pausedUntil ?? Number.POSITIVE_INFINITY);
    if (!isDue(this.options.runs.get(detection.id))) return;
    const run = this.runOf(detection);
    void this.inTurn(run, async () => {
      if (!isDue(run.progress) || !(await this.options.isStillOn(run.detection)) || run.over.signal.aborted)
        return;
      this.advance(run, { pausedUntil: null });
      await this.follow(run);
    });
  }

  resolved(detection: Detection): void {
    const { runs, storage } = this.options;
    if (this.active.has(detection.id) || runs.get(detection.id))
      storage.afterCommit(() => this.end(detection));
  }

  private end(detection: Detection): void {
    const { resolvers, runs } = this.options;
    const run = this.runOf(detection);
    run.over.abort();
    void this.inTurn(run, async () => {
      const told = run.progress.tried.map((key) =>
        resolvers.linkOf(key)?.resolver.resolved?.({ ...detection, attempts: run.detection.attempts }),
      );
      void Promise.all(told).then(() => runs.set(detection.id, undefined));
    });
  }

  /** An operator's action on a confirmed detection. It leaves the chain where it is. */
  trigger(detection: Detection, link: Link): Promise<ResolverAttempt> {
    const run = this.runOf(detection);
    return this.inTurn(run, async () => (await this.attempt(run, link, 'operator')).attempt);
  }

  /** Tells resolvers that have just been made what they have tried, and takes up whatever was broken off. */
  resume(fresh: readonly Link[]): void {
    const { runs } = this.options;
    const remembering = fresh.filter(({ resolver }) => resolver.resume);
    for (const detection of runs.unfinished(remembering.map(({ key }) => key))) {
      const { tried, left, pausedUntil, notes } = runs.get(detection.id) ?? UNTRIED;
      for (const { key, resolver } of remembering)
        if (tried.includes(key)) resolver.resume?.(asConfirmed(detection), notes?.[key]);
      if (this.active.has(detection.id)) continue;
      if (left.length > 0 && pausedUntil === null) {
        const run = this.runOf(asConfirmed(detection));
        void this.inTurn(run, () => this.follow(run));
      }
      if (detection.status === 'resolved') this.end(detection);
    }
  }

  async drain(): Promise<void> {
    while (this.active.size > 0) await Promise.all(this.active.values().map(({ work }) => work));
  }

  private runOf(detection: Detection): Run {
    return this.active.getOrInsertComputed(detection.id, (id) => ({
      detection,
      progress: this.options.runs.get(id) ?? UNTRIED,
      over: new AbortController(),
      work: Promise.resolve(),
    }));
  }

  private advance(run: Run, change: Partial<Progress>): void {
    run.progress = { ...run.progress, ...change };
    this.options.runs.set(run.detection.id, run.progress);
  }

  private async follow(run: Run): Promise<void> {
    const { resolvers } = this.options;
    while (run.progress.left.length > 0 && run.progress.pausedUntil === null) {
      const [key, ...rest] = run.progress.left;
      const link = resolvers.linkOf(key as string);
      if (link === undefined) {
        // The configuration has changed. What has taken its place must not be passed over.
        const keys = resolvers.chainOf(run.detection).map((each) => each.key);
        this.advance(run, { left: keys.filter((each) => !run.progress.tried.includes(each)) });
        continue;
      }
      const { outcome, next } = await this.attempt(run, link, 'chain');
      if (typeof next === 'object')
        this.advance(run, { pausedUntil: next.laps, ...(next.from === 'following' && { left: rest }) });
      else this.advance(run, { left: next === 'end' || outcome === 'succeeded' ? [] : rest });
    }
  }

  private async attempt(
    run: Run,
    { key, type, isDryRun, resolver }: Link,
    by: ResolverAttempt['by'],
  ): Promise<Result & { attempt: ResolverAttempt }> {
    const { store, clock, onAttempt } = this.options;
    const at = new Date(clock.wall()).toISOString();
    if (!isDryRun) this.advance(run, { tried: [...new Set(run.progress.tried).add(key)] });
    const result = await resolver.attempt({
      detection: run.detection,
      signal: run.over.signal,
      by,
      isDryRun,
    });
    const { outcome, detail, agents = [], note } = result;
    if (note) this.advance(run, { notes: { ...run.progress.notes, [key]: note } });
    const attempt = { resolver: type, by, outcome, detail, agents: agents.slice(0, MAX_AGENTS_SHOWN), at };
    const attempts = [...run.detection.attempts, attempt].slice(-MAX_ATTEMPTS_KEPT);
    run.detection = { ...run.detection, attempts };
    store.setAttempts(run.detection.id, attempts);
    onAttempt(run.detection, attempt);
    // A dry run must not hold back the resolvers that are meant.
    return { ...result, attempt, next: isDryRun ? undefined : result.next };
  }

  private inTurn<T>(run: Run, task: () => Promise<T>): Promise<T> {
    const work = run.work.then(task).finally(() => {
      if (run.work === work) this.active.delete(run.detection.id);
    });
    run.work = work;
    return work;
  }
}
