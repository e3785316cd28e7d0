import type { Detection } from '../../detections/detection.ts';

/** A rule matches a detection that has all its agents, so a few are enough to tell a large one. */
const MAX_AGENTS = 12;
const PLAIN = /^[a-z_][\w-]*$/i;
const KEYWORDS = /^(?:true|false|null)$/i;

export type Subject = Pick<Detection, 'type' | 'agents' | 'service' | 'environment' | 'tool'>;

/** JSON's strings are YAML's too. What cannot be seen is escaped, and a doubled $ is no reference. */
function scalar(text: string): string {
  if (PLAIN.test(text) && !KEYWORDS.test(text)) return text;
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text)
    .replaceAll('$', () => '$$')
    .replace(/(?! )[\p{C}\p{Z}]/gu, (character) => character.split('').map(escapeUnit).join(''));
}

/** The item of `rules` that hides detections like this one. */
export function silencingRule({ type, agents, tool, service, environment }: Subject): string {
  const names = agents.slice(0, MAX_AGENTS).map(scalar);
  const conditions = [
    `type: ${type}`,
    ...(names.length > 0 ? [`agents: [${names.join(', ')}]`] : []),
    ...Object.entries({ tool, service, environment }).flatMap(([key, value]) =>
      value ? `${key}: ${scalar(value)}` : [],
    ),
  ];
  return ['  - match:', ...conditions.map((line) => `      ${line}`), '    severity: ignore', ''].join('\n');
}
