// A number that goes up on each lap either counts the laps, which is no news, or marks a place in the work.
import type { Role } from './volatile.ts';

const LAP = 'attempt|retry|try|iteration|round|revision|loop|lap|turn|hop';
const LAPS = 'attempts|retries|tries|iterations|rounds|revisions|loops|laps|turns|hops';
const TALLY = 'count|counter|number|num|no|left|remaining';
const CALL = '(?:llm|model|tool)_call';

/** "step" is not one: by itself, it is a place in a plan. */
const COUNTER = new RegExp(
  `(?:^|_)(?:(?:${LAP}|${LAPS}|${CALL}s?)(?:_?(?:${TALLY}))?|loop_step|step_count(?:er)?|(?:num|n|remaining)_steps|steps_(?:${TALLY}))$|^steps$`,
);
const RETRY_COUNTER = /attempt|retry|retries/;
const ORDINAL = /^(?:current_)?(?:iteration|round|turn)(?:_(?:number|num|no))?$/;

/** @param itemCount the length of the longest list of work that the field could be an index into */
export function countsLaps(key: string, value: number, role: Role, itemCount: () => number): boolean {
  const name = key.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase();
  if (!COUNTER.test(name)) return false;
  if (role === 'arguments') return RETRY_COUNTER.test(name);
  return !ORDINAL.test(name) || value > itemCount();
}
