import { hashText } from '../support/hash.ts';

export const shardOf = (workflow: string, shards: number): number =>
  shards === 1 ? 0 : (hashText(workflow) >>> 0) % shards;
