// What the words of a search mean, as a condition on groups.
import { inSignature } from '../detections/detection.ts';

const MAX_WORDS = 16;
/** Trace ids and summaries have no index, and reading every detection would hold up the sidecar. */
const MAX_SCANNED = 2000;

const HAS_EVERY_WORD = `NOT EXISTS (SELECT 1 FROM json_each(:words) AS word WHERE NOT (
  instr(lower(signature), lower(word.value ->> 1))
  OR instr(lower(concat_ws(' ', service, environment, iif(groups.type = 'coordination_deadlock', 'handoff cycle', ''))),
    lower(word.value ->> 0))))`;
const OF_WORKFLOW = 'SELECT group_id FROM detections WHERE workflow_id IN (:search, lower(:search))';
const OF_LATEST = `SELECT group_id FROM detections
  WHERE seq > (SELECT max(seq) FROM detections) - ${MAX_SCANNED}
    AND (body ->> 'trace_id' = lower(:search) OR instr(lower(body ->> 'summary'), lower(:search)))`;

export const SEARCH_TERM = `(groups.id IN (${OF_WORKFLOW} UNION ${OF_LATEST}) OR ${HAS_EVERY_WORD})`;

/** For the parameters of `SEARCH_TERM`. */
export function searchValuesOf(text: string): Record<string, string> {
  const search = text.trim() || text;
  // A row parts names with commas, and shortens long names and long lists.
  const words = search.replace(/ and [\d,]+ more$/, '').match(/[^\s,…]+/g) ?? [search];
  return {
    search,
    words: JSON.stringify(words.slice(0, MAX_WORDS).map((word) => [word, inSignature(word)])),
  };
}
