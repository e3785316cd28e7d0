import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type ResolverConfig, resolver as resolverSchema } from '../config/resolvers.ts';
import type { Config } from '../config/schema.ts';
import type { Detection } from '../detections/detection.ts';
import { ruleFor } from '../detections/rules.ts';
import { createAlert } from './actions/alert.ts';
import { createCancel } from './actions/cancel.ts';
import type { Reach } from './actions/reach.ts';
import { createTiebreaker } from './actions/tiebreaker.ts';
import { createEscalation, type EscalationParts } from './escalation/escalate.ts';
import type { Link, Resolver } from './resolver.ts';

export interface ResolverParts extends EscalationParts {
  reach: Reach;
}

type Chains = Pick<Config, 'rules' | 'resolvers'>;

/** For an operator, who may ask for an action that no chain has. */
const DEFAULTS = ['alert', 'cancel_youngest', 'cancel_all', 'tiebreaker'].map((type) =>
  resolverSchema.parse({ type }),
);

/** An endpoint's URL and routing key are secrets, and this is stored. */
function identityOf(entry: ResolverConfig): string {
  if (entry.type !== 'escalate') return entry.type;
  const destination = [
    entry.dry_run,
    entry.format,
    entry.url.href,
    entry.format === 'pagerduty' && entry.routing_key,
  ];
  return hash('sha256', JSON.stringify(destination)).slice(0, 16);
}

function keyed({ resolvers, rules }: Chains): Map<ResolverConfig, string> {
  const entries = [...resolvers, ...rules.flatMap((rule) => rule.resolvers ?? []), ...DEFAULTS];
  const variants = new Map<string, ResolverConfig[]>();
  // Equal entries are one resolver, so that its key does not depend on how many rules repeat it.
  return new Map(
    entries.map((entry) => {
      const identity = identityOf(entry);
      const known = variants.getOrInsert(identity, []);
      const at = known.findIndex((other) => isDeepStrictEqual(other, entry));
      return [entry, `${identity}/${at >= 0 ? at : known.push(entry) - 1}`];
    }),
  );
}

/** Every resolver that the configuration names, and which of them are for which detection. */
export class Resolvers {
  private config: Chains = { rules: [], resolvers: [] };
  private keys = new Map<ResolverConfig, string>();
  private readonly links = new Map<string, Link & { entry: ResolverConfig }>();
  private readonly closing = new Set<Promise<unknown>>();
  private readonly parts: ResolverParts;

  constructor(parts: ResolverParts) {
    this.parts = parts;
  }

  get allKeys(): string[] {
    return [...this.links.keys()];
  }

  /** A resolver whose entry has not changed goes on as it is. Returns those that are new. */
  configure(config: Chains): Link[] {
    this.config = config;
    this.keys = keyed(config);
    const entries = new Map(this.keys.entries().map(([entry, key]) => [key, entry]));
    for (const link of this.links.values())
      if (!isDeepStrictEqual(link.entry, entries.get(link.key))) this.retire(link);
    const fresh = [...entries]
      .filter(([key]) => !this.links.has(key))
      .map(([key, entry]) => ({
        key,
        entry,
        type: entry.type,
        isDryRun: entry.dry_run,
        resolver: resolverOf(entry, key, this.parts),
      }));
    for (const link of fresh) this.links.set(link.key, link);
    return fresh;
  }

  linkOf(key: string): Link | undefined {
    return this.links.get(key);
  }

  chainOf(detection: Detection): Link[] {
    return this.linksOf(ruleFor(detection, this.config.rules)?.resolvers ?? this.config.resolvers);
  }

  /** With the settings of the detection's own chain, if it has one of this type. */
  find(detection: Detection, type: Link['type']): Link | undefined {
    const others = this.linksOf([...this.config.resolvers, ...DEFAULTS]);
    return [...this.chainOf(detection), ...others].find((link) => link.type === type);
  }

  async close(): Promise<void> {
    await Promise.all([...this.closing, ...this.links.values().map(({ resolver }) => resolver.close?.())]);
  }

  private retire({ key, resolver }: Link): void {
    this.links.delete(key);
    const closing: Promise<unknown> = Promise.resolve(resolver.close?.()).then(() =>
      this.closing.delete(closing),
    );
    this.closing.add(closing);
  }

  private linksOf(entries: readonly ResolverConfig[]): Link[] {
    return entries.map((entry) => this.links.get(this.keys.get(entry) as string) as Link);
  }
}

function resolverOf(entry: ResolverConfig, key: string, parts: ResolverParts): Resolver {
  const { reach, clock } = parts;
  switch (entry.type) {
    case 'alert':
      return createAlert(entry, reach);
    case 'tiebreaker':
      return createTiebreaker(entry, reach, clock);
    case 'escalate':
      return createEscalation(entry, key, parts);
    default:
      return createCancel(entry, reach);
  }
}
