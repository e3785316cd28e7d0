import type { Attributes } from '@opentelemetry/api';
import type { Stamp } from './events.ts';

interface Wait {
  attributes: Attributes;
  /** Undefined while the sidecar has not been told of it. */
  since: Stamp | undefined;
  /** Several instances of an agent may wait for one target, which the sidecar sees as one wait. */
  holders: number;
  /** The holders that hold up a turn which would otherwise count as at work. */
  pauses: number;
}

/**
 * One agent's waits. They are stated only while no instance of the agent is at work: a pool is not
 * stuck because one of its workers is idle.
 */
export class Waits {
  private readonly waits = new Map<string, Wait>();
  /** The running turns that do not wait from start to end, less the pauses in them. */
  private working = 0;
  private readonly emit: (type: string, attributes: Attributes, stamp?: Stamp) => Stamp;

  constructor(emit: Waits['emit']) {
    this.emit = emit;
  }

  get any(): boolean {
    return this.waits.size > 0;
  }

  /** Returns a function that ends this holder's part in the wait. */
  add(target: string, resource: string | undefined, isPause: boolean): () => void {
    const attributes = { 'tangle.target.agent': target, 'tangle.resource': resource };
    const wait = this.waits.get(target) ?? { attributes, since: undefined, holders: 0, pauses: 0 };
    // The sidecar may have ended it since, on hearing that its target had finished.
    if (wait.since) this.emit('wait_for', attributes);
    this.waits.set(target, wait);
    wait.holders++;
    wait.pauses += +isPause;
    this.changeWorking(-isPause);
    this.tell(wait);
    return () => {
      if (this.waits.get(target) !== wait) return;
      if (--wait.holders === 0) return this.release(target);
      wait.pauses -= +isPause;
      this.changeWorking(+isPause);
    };
  }

  release(target: string): void {
    const wait = this.waits.get(target);
    this.waits.delete(target);
    if (wait === undefined || wait.since) this.emit('release', { 'tangle.target.agent': target });
    this.changeWorking(wait?.pauses ?? 0);
  }

  /** The agent has finished, which ends them all. */
  clear(): void {
    for (const { pauses } of this.waits.values()) this.working += pauses;
    this.waits.clear();
  }

  changeWorking(change: number): void {
    const wasWorking = this.working > 0;
    this.working += change;
    if (wasWorking !== this.working > 0) for (const wait of this.waits.values()) this.tell(wait);
  }

  /** Whether it has been open without a break since the event with this sequence number. */
  isOpenSince(target: string, sequence: number): boolean {
    return (this.waits.get(target)?.since?.sequence ?? Number.POSITIVE_INFINITY) <= sequence;
  }

  restate(): void {
    for (const { attributes, since } of this.waits.values())
      if (since) this.emit('wait_for', { ...attributes }, since);
  }

  /** Gives each stated wait's attributes. */
  *stated(): Generator<Attributes> {
    for (const { attributes, since } of this.waits.values()) if (since) yield attributes;
  }

  private tell(wait: Wait): void {
    if (this.working <= 0) wait.since ??= this.emit('wait_for', { ...wait.attributes });
    else if (wait.since) {
      wait.since = undefined;
      this.emit('release', { ...wait.attributes });
    }
  }
}
