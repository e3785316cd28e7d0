// Recorded runs of real models: one trace each, labelled by trace id.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { alarmsIn, readRequests } from './judge.ts';

export interface Run {
  id: string;
  label: 'stuck' | 'healthy' | 'team_no_loop';
  family: string;
  difficulty?: string;
  /** No rule or threshold was chosen by looking at it. */
  isHeldOut: boolean;
  /** At the third sighting, as the labels were made, and at our default of the fourth. */
  isFlagged: boolean;
  isFlaggedByDefault: boolean;
}

export async function judgeRuns(folder: string): Promise<Run[]> {
  const labels: Record<string, Run> = JSON.parse(await readFile(join(folder, 'labels.json'), 'utf8'));
  const requests = await readRequests(join(folder, 'traces.jsonl.gz'));
  const flagged = (detectors: object): Set<string> =>
    new Set(alarmsIn(requests, detectors).map(({ workflow_id }) => workflow_id));
  const [atThird, byDefault] = [flagged({ livelock: { min_repeats: 2 } }), flagged({})];
  return Object.entries(labels).map(([trace, run]) => ({
    ...run,
    isHeldOut: Number.parseInt(trace.slice(0, 8), 16) % 3 === 0,
    isFlagged: atThird.has(trace),
    isFlaggedByDefault: byDefault.has(trace),
  }));
}
