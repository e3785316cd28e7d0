import { LRUCache } from 'lru-cache';
import { dialectsIn } from '../dialects/registry.ts';
import type { Tally } from '../shard/protocol.ts';
import type { Clock } from '../support/clock.ts';

const MAX_SERVICES = 1000;

/** A service whose spans a dialect has read since the start. */
export interface SeenService {
  service: string | null;
  dialects: string[];
  last_seen: string;
}

/** Who sends us agents' spans. When it is full, the service that has been silent longest is left out. */
export class Sources {
  private readonly services = new LRUCache<string, { dialects: number; seenAt: number }>({
    max: MAX_SERVICES,
  });
  private readonly clock: Pick<Clock, 'wall'>;

  constructor(clock: Pick<Clock, 'wall'>) {
    this.clock = clock;
  }

  noteTallies(tallies: ReadonlyMap<string, Tally> | undefined): void {
    for (const [service, { dialects }] of tallies ?? []) {
      if (dialects === 0) continue;
      const known = this.services.peek(service)?.dialects ?? 0;
      this.services.set(service, { dialects: known | dialects, seenAt: this.clock.wall() });
    }
  }

  /** By name. */
  list(): SeenService[] {
    return [...this.services.entries()]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([service, { dialects, seenAt }]) => ({
        service: service || null,
        dialects: dialectsIn(dialects),
        last_seen: new Date(seenAt).toISOString(),
      }));
  }
}
