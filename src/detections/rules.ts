import type { Rule } from '../config/schema.ts';
import type { Detection } from './detection.ts';

/** The first that matches decides. */
export function ruleFor(detection: Detection, rules: readonly Rule[]): Rule | undefined {
  return rules.find(({ match }) => matches(match, detection));
}

function matches(
  match: Rule['match'],
  { type, agents, tool, laps, service, environment }: Detection,
): boolean {
  const agrees = (wanted: string | undefined, actual: string | null): boolean =>
    wanted === undefined || wanted === actual;
  return (
    agrees(match.type, type) &&
    agrees(match.tool, tool) &&
    agrees(match.service, service) &&
    agrees(match.environment, environment) &&
    (match.agents ?? []).every((agent) => agents.includes(agent)) &&
    laps >= (match.laps ?? 0)
  );
}
