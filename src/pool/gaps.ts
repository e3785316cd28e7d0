import type { Command } from '../shard/protocol.ts';

const MAX_NAMED = 10_000;

/** The workflows of one shard that may have missed spans since it was last told. */
export class Gaps {
  /** Undefined for all of them. */
  private named: Set<string> | undefined = new Set();

  add(workflow: string): void {
    if ((this.named?.add(workflow).size ?? 0) > MAX_NAMED) this.addAll();
  }

  addAll(): void {
    this.named = undefined;
  }

  take(): Command | undefined {
    const { named } = this;
    if (named?.size === 0) return undefined;
    this.named = new Set();
    return { kind: 'gap', workflows: named && [...named] };
  }
}
