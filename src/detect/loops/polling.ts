import type { Event } from '../event.ts';

const SLOW_BEAT_MS = 30_000;
const SLEEP_TOOL =
  /(?:^|[^a-z])(?:sleep|pause|delay)|^wait(?:_?(?:for_?)?(?:seconds?|secs?|ms|minutes?|time))?$/i;

/**
 * One tool giving the same error-free result, with a pending status, a sleep in the lap or a slow beat.
 * Nodes that call no tool and no model may be doing the same by themselves, and so may a model that is
 * asked one question on a schedule.
 */
export function isPolling(lap: readonly Event[], beatMs: number): boolean {
  const [only] = lap;
  if (lap.length === 1 && only?.step?.kind === 'model' && !only.step.asked)
    return beatMs - (only.time - only.step.start) >= SLOW_BEAT_MS;
  if (lap.some(({ type, step }) => type === 'send' && step?.outcome === 'pending')) return true;
  // A decorated node may well be calling a model that nothing traces, and such laps are slow anyway.
  const isPlainCode = lap.every(
    ({ type, step }) => step?.kind === 'node' && (type !== 'send' || lap.length === 1),
  );
  const calls = isPlainCode
    ? lap
    : lap.filter(({ step }) => step?.kind === 'tool' && step.outcome !== 'transfer');
  const probes = calls.filter(({ label }) => !SLEEP_TOOL.test(label));
  if (calls.length === 0 || calls.some(({ step }) => step?.outcome === 'failed')) return false;
  if (probes.some(({ label }) => label !== probes[0]?.label)) return false;
  return (
    probes.length < calls.length ||
    beatMs >= SLOW_BEAT_MS ||
    probes.some(({ step }) => step?.outcome === 'pending')
  );
}
