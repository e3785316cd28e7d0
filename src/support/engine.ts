// V8's defaults suit a program that makes many small objects. Ours makes few, and goes through large buffers.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_EVERY_BYTES = 8 * 2 ** 20;
const SHRINKING = { type: 'major', execution: 'sync', flavor: 'last-resort' } as const;

type Collector = (options: { type: 'minor' | 'major' }) => void;

let collect: Collector | undefined;
let uncollectedBytes = 0;

/** It holds for the whole process. V8 reads these flags afresh each time, so they can be set late. */
export function tuneEngine(): void {
  // Left to itself, it lets a shard's heap grow fourfold, yet marks the receiver's after every few requests.
  setFlagsFromString('--heap-growing-percent=100');
  // So little survives that helper threads spend more in waiting for work than in doing it.
  setFlagsFromString('--no-parallel-scavenge');
  // The readers are made of many one-line methods, more than the usual budget lets it inline.
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=3000');
  // What runs once a request gains too little from the top compiler to pay for it. What runs for each span is soon there.
  setFlagsFromString('--invocation-count-for-turbofan=30000');
  setFlagsFromString('--expose-gc');
  collect = runInNewContext('gc');
}

/**
 * A major collection of this thread's heap, if the engine has been tuned.
 * @param shrinks also gives back the heap's spare room and its compiled code, which only pays while there is no work
 */
export function collectGarbage(shrinks = false): void {
  (collect ?? (globalThis.gc as Collector | undefined))?.(shrinks ? SHRINKING : { type: 'major' });
}

/** Frees request bodies and journal pages by minor collections. They would otherwise pile up until a major one. */
export function noteSpentBytes(bytes: number): void {
  uncollectedBytes += bytes;
  if (uncollectedBytes < COLLECT_EVERY_BYTES) return;
  uncollectedBytes = 0;
  collect?.({ type: 'minor' });
}
