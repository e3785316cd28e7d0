import type { Command } from '../shard/protocol.ts';

const MAX_NAMED = 10_000;

/** The workflows of one shard that have had spans shed since it was last told. */
export class Gaps {
  private named = new Set<string>();

  add(workflow: string): void {
    if (this.named.size <= MAX_NAMED) this.named.add(workflow);
  }

  take(): Command | undefined {
    const { named } = this;
    if (named.size === 0) return undefined;
    this.named = new Set();
    return { kind: 'gap', workflows: named.size > MAX_NAMED ? undefined : [...named] };
  }
}
