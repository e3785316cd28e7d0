import { analyzePaths, type Outcome } from '../analyze/outcome.ts';
import { describeProblem } from '../analyze/read/faults.ts';
import { jsonReport } from '../analyze/report/json.ts';
import { Progress } from '../analyze/report/progress.ts';
import { readableReport } from '../analyze/report/readable.ts';
import { printable } from '../analyze/report/words.ts';
import type { Config } from '../config/schema.ts';
import { tuneEngine } from '../support/engine.ts';

export type Result = 'clean' | 'stuck' | 'failed';

export async function analyze(
  paths: string[],
  config: Config,
  { json }: { json?: boolean },
): Promise<Result> {
  const { stdout, stderr } = process;
  // Unheard, a closed pipe would end the process with 1, which means stuck.
  for (const stream of [stdout, stderr]) stream.on('error', () => {});
  const note = (text: string): void => void stderr.write(`tangle: ${printable(text)}\n`);

  tuneEngine();
  const progress = new Progress(stderr, () => performance.now());
  const outcome = await analyzePaths(paths, config, (...state) => progress.update(...state));
  progress.clear();

  for (const { file, reason } of outcome.passedOver) note(`${file}: passed over: ${reason}`);
  const report = json ? jsonReport(outcome) : readableReport(outcome, stdout.isTTY && stdout.hasColors());
  const failure = await new Promise<NodeJS.ErrnoException | null | undefined>((done) =>
    stdout.write(report, done),
  );
  for (const problem of outcome.problems) note(describeProblem(problem));
  if (!failure || failure.code === 'EPIPE') return resultOf(outcome);
  note(`the report could not be written: ${failure.message}`);
  return 'failed';
}

function resultOf({ problems, detections }: Outcome): Result {
  if (problems.length > 0) return 'failed';
  return detections.some(({ severity }) => severity !== 'info') ? 'stuck' : 'clean';
}
