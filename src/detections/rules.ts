import type { Rule } from '../config/schema.ts';
import type { Finding } from '../detect/finding.ts';

/** The first rule that matches decides. With none, the detector's own view stands. */
export function severityOf(finding: Finding, rules: readonly Rule[]): Rule['severity'] {
  return rules.find(({ match }) => matches(match, finding))?.severity ?? finding.severity;
}

function matches(match: Rule['match'], { type, agents, tool, laps, anchor }: Finding): boolean {
  const agrees = (wanted: string | undefined, actual: string | null): boolean =>
    wanted === undefined || wanted === actual;
  return (
    agrees(match.type, type) &&
    agrees(match.tool, tool) &&
    agrees(match.service, anchor.service) &&
    agrees(match.environment, anchor.environment) &&
    (match.agents ?? []).every((agent) => agents.includes(agent)) &&
    laps >= (match.laps ?? 0)
  );
}
