import type { Config } from '../config/schema.ts';
import { Analysis, type Verdict } from './analysis.ts';
import { Faults, type Problem, problemOf } from './read/faults.ts';
import { type FileRequest, readTraces, type Watcher } from './read/traces.ts';

export interface Outcome extends Verdict {
  /** Those that held spans or log records. */
  files: { file: string; spans: number }[];
  passedOver: { file: string; reason: string }[];
  problems: Problem[];
}

export type ProgressListener = (
  file: string,
  bytesRead: number,
  size: number | undefined,
  spans: number,
) => void;

/** Judges all the paths as one body of traces. What cannot be read is a problem, and costs nothing else. */
export async function analyzePaths(
  paths: readonly string[],
  config: Config,
  onProgress: ProgressListener,
): Promise<Outcome> {
  const analysis = new Analysis(config);
  const files = new Map<string, { spans: number; faults: Faults }>();
  const passedOver: Outcome['passedOver'] = [];
  const problems: Problem[] = [];
  const watcher: Watcher = {
    onProblem: (problem) => problems.push(problem),
    onPassedOver: (file, reason) => passedOver.push({ file, reason }),
    onProgress: (file, bytesRead, size) => onProgress(file, bytesRead, size, analysis.spans),
  };
  let hasTraces = false;
  const take = ({ file, signal, protobuf, place }: FileRequest): void => {
    const tally = files.get(file) ?? { spans: 0, faults: new Faults(file) };
    files.set(file, tally);
    hasTraces ||= signal === 'traces';
    const before = analysis.spans;
    try {
      analysis.take(protobuf, signal);
    } catch (error) {
      tally.faults.blame(error, place);
    }
    tally.spans += analysis.spans - before;
  };
  for (const path of new Set(paths)) for await (const request of readTraces(path, watcher)) take(request);

  const verdict = analysis.finish();
  for (const { faults } of files.values()) problems.push(...faults.problems);
  if (!hasTraces && problems.length === 0) {
    for (const file of files.keys())
      problems.push(problemOf(file, 'holds no traces: it has only log records'));
  }
  return {
    ...verdict,
    files: [...files].map(([file, { spans }]) => ({ file, spans })),
    passedOver,
    problems,
  };
}
