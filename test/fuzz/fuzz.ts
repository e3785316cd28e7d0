import { createContext, Script } from 'node:vm';
import { mix } from '../../src/support/hash.ts';
import { seeded } from '../simulation/random.ts';
import { contentInput } from './mutate-content.ts';
import { jsonInput } from './mutate-json.ts';
import { protobufInput } from './mutate-protobuf.ts';
import { Subject } from './subject.ts';

export const FUZZERS = { protobuf: protobufInput, json: jsonInput, content: contentInput };
export const RUNS = Number(process.env.FUZZ_RUNS ?? 1000);
export const SEED = Number(process.env.FUZZ_SEED ?? 1);
/** These share a pipeline, so that one input meets what others have left behind. */
const INPUTS_IN_A_ROUND = 100;
/** A round takes a few hundredths of a second. */
const HANG_MS = 20_000;

// Only a script's time limit can stop a loop that never yields.
const watched = { script: new Script('work()'), context: createContext({}) };
function unlessItHangs(work) {
  watched.context.work = work;
  watched.script.runInContext(watched.context, { timeout: HANG_MS });
}

/** Each round has a seed of its own, one more than the last, so a failure is repeated without the rounds before it. */
export function fuzz(name, { seed = SEED, runs = RUNS } = {}) {
  const totals = { inputs: 0, accepted: 0, events: 0, detections: {} };
  for (let round = seed; totals.inputs < runs; round++) {
    const random = seeded(mix(0, round));
    const subject = new Subject();
    let input = null;
    try {
      unlessItHangs(() => {
        for (let count = 0; count < INPUTS_IN_A_ROUND; count++, totals.inputs++) {
          input = FUZZERS[name](random);
          const events = subject.take(input, random);
          totals.accepted += +(events !== undefined);
          totals.events += events ?? 0;
        }
        for (const { type } of subject.finish()) totals.detections[type] = (totals.detections[type] ?? 0) + 1;
      });
    } catch (cause) {
      const last = `Its last input, as ${input?.signal} in base64: ${input?.body.toString('base64')}`;
      const repeat = `FUZZ_SEED=${round} FUZZ_RUNS=${INPUTS_IN_A_ROUND}`;
      throw new Error(`The ${name} fuzzer fails with ${repeat}: ${cause.message}\n${last}`, { cause });
    }
  }
  return totals;
}
