import { LRUCache } from 'lru-cache';
import { SEVERITIES, type Severity } from '../../detect/finding.ts';
import type { LinkedDetection } from '../../detections/links.ts';
import type { Attempt } from '../../export/outbox.ts';
import { groupIdOf } from '../../storage/groups.ts';
import type { Clock } from '../../support/clock.ts';
import type { Endpoint } from './endpoint.ts';
import type { Notifier } from './notifier.ts';

/** Agents with a run's id in their names would give each detection a group of its own. */
const MAX_BUSY_GROUPS = 20;
const MAX_MEMBERS = 100_000;
const MAX_DOUBLINGS = 4;
const MIXED = 'mixed';

/** What a message says of a failure group. */
export interface GroupView {
  key: string;
  /** It holds whatever came while too many other groups were busy. */
  isMixed: boolean;
  latest: LinkedDetection;
  severity: Severity;
  open: number;
  total: number;
}

interface Group extends GroupView {
  /** The last message said that something was open. */
  isFiring: boolean;
  hasCleared: boolean;
  /** Set while there is news, and settled when that is sent. */
  news: PromiseWithResolvers<void> | undefined;
  doublings: number;
  /** Set while the group must keep quiet. */
  stopTimer: (() => void) | undefined;
  /** Its messages go in turn. This is the last, until it has gone. */
  outstanding: Promise<Attempt> | undefined;
  /** How the latest attempt went. It stands for the members that are only counted. */
  health: Promise<Attempt>;
}

/**
 * Sends one message for all the workflows that are stuck in one way. That a group is stuck is told at
 * once, and so is its first recovery. Changes in its count are told at intervals that grow.
 */
export class Groups implements Notifier {
  private readonly groups = new Map<string, Group>();
  private readonly members = new LRUCache<string, Group>({
    maxSize: MAX_MEMBERS,
    sizeCalculation: () => 1,
    dispose: (group) => this.leave(group),
  });
  private busyCount = 0;
  private readonly endpoint: Endpoint;
  private readonly compose: (group: GroupView) => object;
  private readonly intervalMs: number;
  private readonly clock: Clock;

  constructor(endpoint: Endpoint, compose: Groups['compose'], intervalMs: number, clock: Clock) {
    this.endpoint = endpoint;
    this.compose = compose;
    this.intervalMs = intervalMs;
    this.clock = clock;
  }

  raise(detection: LinkedDetection): Promise<Attempt> {
    const { group, isWorse } = this.admit(detection);
    this.note(group, isWorse || !group.isFiring);
    return group.health;
  }

  resume(detection: LinkedDetection, key = groupIdOf(detection)): void {
    this.admit(detection, key).group.isFiring = true;
  }

  noteOf(id: string): string | undefined {
    return this.members.peek(id)?.key;
  }

  clear({ id }: LinkedDetection): Promise<void> | undefined {
    const group = this.members.peek(id);
    this.members.delete(id);
    return group?.news?.promise;
  }

  stop(): void {
    for (const group of this.groups.values()) {
      group.stopTimer?.();
      if (group.news) this.send(group);
    }
  }

  private admit(
    detection: LinkedDetection,
    key = this.keyFor(detection),
  ): { group: Group; isWorse: boolean } {
    const known = this.members.get(detection.id);
    const group = known ?? this.groups.getOrInsertComputed(key, () => createGroup(key, detection));
    if (known === undefined) {
      group.open++;
      group.total++;
      this.members.set(detection.id, group);
    }
    const isWorse = SEVERITIES.indexOf(detection.severity) > SEVERITIES.indexOf(group.severity);
    if (isWorse) group.severity = detection.severity;
    group.latest = detection;
    return { group, isWorse };
  }

  private keyFor(detection: LinkedDetection): string {
    const own = groupIdOf(detection);
    return this.groups.has(own) || this.busyCount < MAX_BUSY_GROUPS ? own : MIXED;
  }

  private leave(group: Group): void {
    group.open--;
    const isFirstRecovery = group.open === 0 && !group.hasCleared;
    group.hasCleared ||= isFirstRecovery;
    this.note(group, isFirstRecovery);
  }

  private note(group: Group, isUrgent: boolean): void {
    group.news ??= Promise.withResolvers();
    if (isUrgent || group.stopTimer === undefined) this.tell(group);
  }

  private tell(group: Group): void {
    this.send(group);
    if (group.stopTimer === undefined) this.rest(group);
  }

  private send(group: Group): void {
    const { outstanding: earlier, health } = group;
    const { key } = group;
    const { first, done } = this.endpoint.send({
      id: key,
      lane: key,
      body: JSON.stringify(this.compose(group)),
    });
    group.news?.resolve();
    group.news = undefined;
    group.isFiring = group.open > 0;
    group.outstanding = done;
    // The chain must not wait behind a message that is being retried.
    group.health = earlier ? health.then((last) => (last.kind === 'delivered' ? first : last)) : first;
    void done.then(() => {
      if (group.outstanding !== done) return;
      group.outstanding = undefined;
      group.health = done;
    });
  }

  private rest(group: Group): void {
    this.busyCount++;
    group.stopTimer = this.clock.after(this.intervalMs * 2 ** group.doublings, () => {
      this.busyCount--;
      group.stopTimer = undefined;
      group.doublings = group.news ? Math.min(group.doublings + 1, MAX_DOUBLINGS) : 0;
      if (group.news) this.tell(group);
      else if (group.outstanding) this.rest(group);
      else if (group.open === 0) this.groups.delete(group.key);
    });
  }
}

function createGroup(key: string, latest: LinkedDetection): Group {
  return {
    key,
    isMixed: key === MIXED,
    latest,
    severity: latest.severity,
    open: 0,
    total: 0,
    isFiring: false,
    hasCleared: false,
    news: undefined,
    doublings: 0,
    stopTimer: undefined,
    outstanding: undefined,
    health: Promise.resolve({ kind: 'delivered' }),
  };
}
