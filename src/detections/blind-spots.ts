import { LRUCache } from 'lru-cache';
import { createTally, type Tally } from '../shard/protocol.ts';

export const REMEDIES = {
  no_steps:
    'No agent steps can be read from these spans. Instrument the agent framework as docs/stacks.md shows, or map your own attributes to ours under `attributes` in the configuration.',
  no_content:
    "Steps arrive with their content absent or redacted, so loops cannot be told from progress. Switch on the instrumentation's content capture, or upgrade it if it is on. See docs/stacks.md.",
  content_cut:
    "Content arrives cut short, and such steps are not compared. Raise or unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT in the application's environment.",
  attributes_dropped:
    "The SDK drops attributes at its limit, and with them the output of late model calls. Set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000 in the application's environment.",
  split_traces:
    'Each model or tool call is a trace of its own, so no loop can be seen. Start one span around the whole run.',
} as const;
export type Blindness = keyof typeof REMEDIES;

const MAX_SERVICES = 1000;
const REVIEW_MS = 1000;
const HALF_LIFE_MS = 60 * 60_000;
/** Fewer spans than this say nothing of how a service is set up. */
const MIN_SPANS = 4;
/** Some instrumentation traces a call twice, and only once with its content. */
const MOST = 0.75;
const COUNTS = ['spans', 'readable', 'absent', 'cut', 'trimmed', 'alone'] as const;

export interface BlindSpot {
  reason: Blindness;
  /** Null if it is unnamed, or if no service has sent anything that can be read. */
  service: string | null;
  spans: number;
  remedy: string;
}

/** How many spans show each kind of blindness, or 0 if it is not the case. */
function evidenceIn({ spans, readable, absent, cut, trimmed, alone }: Tally): Record<Blindness, number> {
  const steps = readable + absent + cut;
  const most = (count: number): number => (count >= MIN_SPANS && count > MOST * steps ? count : 0);
  return {
    no_steps: steps === 0 && spans >= MIN_SPANS ? spans : 0,
    no_content: most(absent),
    content_cut: cut,
    attributes_dropped: trimmed,
    split_traces: most(alone),
  };
}

/** What keeps us from seeing a service's agents. It goes by recent spans, so that a remedy comes to show. */
export class BlindSpots {
  private readonly services = new LRUCache<string, Tally>({ max: MAX_SERVICES });
  private readonly told = new LRUCache<string, true>({ max: MAX_SERVICES * Object.keys(REMEDIES).length });
  private noticedAt = new Map<string, number>();
  private reviewAt = 0;
  private fadeAt = HALF_LIFE_MS;
  private unreadSpans = 0;
  private hasReadAny = false;

  /** @param isAnyRead some of the request was a workflow's */
  noteRequest(spans: number, isAnyRead: boolean): void {
    this.unreadSpans += spans;
    this.hasReadAny ||= isAnyRead;
  }

  noteTallies(tallies: ReadonlyMap<string, Tally> | undefined): void {
    for (const [service, tally] of tallies ?? []) {
      if (tally.spans === 0) continue;
      const total = this.services.get(service) ?? createTally();
      for (const key of COUNTS) total[key] += tally[key];
      this.services.set(service, total);
    }
  }

  list(): BlindSpot[] {
    const spot = (reason: Blindness, service: string, spans: number): BlindSpot[] =>
      spans > 0 ? [{ reason, service: service || null, spans, remedy: REMEDIES[reason] }] : [];
    if (!this.hasReadAny) return spot('no_steps', '', this.unreadSpans);
    return [...this.services.entries()].flatMap(([service, tally]) =>
      Object.entries(evidenceIn(tally)).flatMap(([reason, spans]) =>
        spot(reason as Blindness, service, spans),
      ),
    );
  }

  /**
   * Lets time pass, and returns the spots that have newly lasted for `grace`. Until then, what they
   * lack may be on its way. None is returned twice.
   */
  review(now: number, grace: number): BlindSpot[] {
    if (now < this.reviewAt) return [];
    this.reviewAt = now + Math.min(grace, REVIEW_MS);
    if (now >= this.fadeAt) this.fade(now);
    const before = this.noticedAt;
    this.noticedAt = new Map();
    return this.list().filter(({ reason, service }) => {
      const key = `${reason} ${service}`;
      const since = before.get(key) ?? now;
      this.noticedAt.set(key, since);
      return now - since >= grace && !this.told.has(key) && this.told.set(key, true);
    });
  }

  private fade(now: number): void {
    this.fadeAt = now + HALF_LIFE_MS;
    for (const tally of this.services.values()) {
      for (const key of COUNTS) tally[key] = Math.floor(tally[key] / 2);
    }
  }
}
