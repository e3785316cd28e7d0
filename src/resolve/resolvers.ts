import { type ResolverConfig, resolver as resolverSchema } from '../config/resolvers.ts';
import type { Config } from '../config/schema.ts';
import type { Detection } from '../detections/detection.ts';
import { ruleFor } from '../detections/rules.ts';
import type { RetryOptions } from '../export/outbox.ts';
import type { Clock } from '../support/clock.ts';
import { createAlert } from './actions/alert.ts';
import { createCancel } from './actions/cancel.ts';
import type { Reach } from './actions/reach.ts';
import { createTiebreaker } from './actions/tiebreaker.ts';
import { createEscalation } from './escalation/escalate.ts';
import type { Link, Resolver } from './resolver.ts';

export interface ResolverParts {
  reach: Reach;
  clock: Clock;
  retrying: RetryOptions;
}

/** Every resolver that the configuration names, and which of them are for which detection. */
export class Resolvers {
  private readonly links = new Map<ResolverConfig, Link>();
  private readonly config: Pick<Config, 'rules' | 'resolvers'>;
  /** For an operator, who may ask for an action that no chain has. */
  private readonly defaults = ['alert', 'cancel_youngest', 'cancel_all', 'tiebreaker'].map((type) =>
    resolverSchema.parse({ type }),
  );

  constructor(config: Resolvers['config'], parts: ResolverParts) {
    this.config = config;
    const entries = [
      ...config.resolvers,
      ...config.rules.flatMap(({ resolvers = [] }) => resolvers),
      ...this.defaults,
    ];
    for (const entry of entries)
      this.links.set(entry, {
        type: entry.type,
        isDryRun: entry.dry_run,
        resolver: resolverOf(entry, parts),
      });
  }

  chainOf(detection: Detection): Link[] {
    return this.linksOf(ruleFor(detection, this.config.rules)?.resolvers ?? this.config.resolvers);
  }

  /** With the settings of the detection's own chain, if it has one of this type. */
  find(detection: Detection, type: Link['type']): Link | undefined {
    const others = this.linksOf([...this.config.resolvers, ...this.defaults]);
    return [...this.chainOf(detection), ...others].find((link) => link.type === type);
  }

  async close(): Promise<void> {
    await Promise.all(this.links.values().map(({ resolver }) => resolver.close?.()));
  }

  private linksOf(entries: readonly ResolverConfig[]): Link[] {
    return entries.map((entry) => this.links.get(entry) as Link);
  }
}

function resolverOf(entry: ResolverConfig, { reach, clock, retrying }: ResolverParts): Resolver {
  switch (entry.type) {
    case 'alert':
      return createAlert(entry, reach);
    case 'tiebreaker':
      return createTiebreaker(entry, reach, clock);
    case 'escalate':
      return createEscalation(entry, clock, retrying);
    default:
      return createCancel(entry, reach);
  }
}
