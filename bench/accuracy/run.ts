// Scores the detectors on a labelled corpus. docs/stacks.md gives the method.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  type Capture,
  disordered,
  findCaptures,
  type Judgement,
  judgeCapture,
  readCapture,
} from './captures.ts';
import { judgeRuns, type Run } from './runs.ts';

const SHUFFLES = 5;
const TARGETS = { stuck: 0.95, healthy: 0.004, team_no_loop: 0.03 };

type Scored = Omit<Capture, 'requests'> & Judgement & { isSteady: boolean };

const share = <T>(items: T[], test: (item: T) => boolean): string =>
  items.length === 0 ? '-' : `${items.filter(test).length}/${items.length}`;

function printTable<T>(
  heading: string,
  groups: [string, T[]][],
  columns: Record<string, (items: T[]) => string>,
): void {
  const rows = [
    [heading, ...Object.keys(columns)],
    ...groups.map(([name, items]) => [name, ...Object.values(columns).map((cell) => cell(items))]),
  ];
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  for (const row of rows)
    console.log(
      row.map((cell, at) => (at === 0 ? cell.padEnd(widthOf(at)) : cell.padStart(widthOf(at)))).join('  '),
    );
  console.log();
}

const groupsOf = <T>(items: T[], keyOf: (item: T) => string): [string, T[]][] =>
  [...Map.groupBy(items, keyOf)].sort(([a], [b]) => a.localeCompare(b));

async function scoreCaptures(root: string): Promise<boolean> {
  const scored: Scored[] = [];
  for (const name of await findCaptures(root)) {
    const capture = await readCapture(root, name);
    const judgement = judgeCapture(capture);
    const seeds = Array.from({ length: SHUFFLES }, (_, seed) => seed + 1);
    const isSteady = seeds.every((seed) => judgeCapture(disordered(capture, seed)).told === judgement.told);
    const { requests: _, ...labels } = capture;
    scored.push({ ...labels, ...judgement, isSteady });
  }
  const stuck = (items: Scored[]): Scored[] =>
    items.filter(({ verdict }) => verdict !== null && verdict !== 'nothing');
  const columns = {
    'stuck found': (items: Scored[]) => share(stuck(items), ({ isRight }) => isRight),
    'agents named': (items: Scored[]) => share(stuck(items), ({ namesAgents }) => namesAgents),
    'false alarms': (items: Scored[]) =>
      share(
        items.filter(({ verdict }) => verdict === 'nothing'),
        ({ isRight }) => !isRight,
      ),
    'same when shuffled and duplicated': (items: Scored[]) => share(items, ({ isSteady }) => isSteady),
  };
  printTable(
    'Captures by stack',
    [...groupsOf(scored, ({ name }) => name.split('/')[0] as string), ['all', scored]],
    columns,
  );
  printTable(
    'Captures by difficulty',
    groupsOf(scored, ({ difficulty }) => difficulty),
    columns,
  );
  for (const { name, verdict, told, isRight, isSteady } of scored) {
    if (!isRight) console.log(`WRONG ${name}: expected ${verdict}, got ${told || 'nothing'}`);
    if (!isSteady) console.log(`UNSTEADY ${name}: its verdict depends on the order of requests`);
  }
  return scored.every(({ isRight, isSteady }) => isRight && isSteady);
}

async function scoreRuns(folder: string): Promise<boolean> {
  const runs = await judgeRuns(folder);
  const labelled = (items: Run[], label: string): Run[] => items.filter((run) => run.label === label);
  const columnsFor = (isFlagged: (run: Run) => boolean) => ({
    'stuck found': (items: Run[]) => share(labelled(items, 'stuck'), isFlagged),
    'healthy flagged': (items: Run[]) => share(labelled(items, 'healthy'), isFlagged),
    'loop-free teams flagged': (items: Run[]) => share(labelled(items, 'team_no_loop'), isFlagged),
  });
  const atThird = columnsFor(({ isFlagged }) => isFlagged);
  const parts: [string, Run[]][] = [
    ...groupsOf(runs, ({ isHeldOut }) => (isHeldOut ? 'held out' : 'tuned on')),
    ['all', runs],
  ];
  printTable('Recorded runs, min_repeats: 2', parts, atThird);
  printTable(
    'The same by source',
    groupsOf(runs, ({ family }) => family),
    atThird,
  );
  printTable(
    'The same by difficulty',
    groupsOf(runs, ({ difficulty }) => difficulty ?? 'none'),
    atThird,
  );
  printTable(
    'Recorded runs, default settings',
    parts,
    columnsFor(({ isFlaggedByDefault }) => isFlaggedByDefault),
  );
  return Object.entries(TARGETS).every(([label, target]) => {
    const group = labelled(runs, label);
    const rate = group.filter(({ isFlagged }) => isFlagged).length / group.length;
    return label === 'stuck' ? rate >= target : rate <= target;
  });
}

const corpus = process.argv[2] ?? 'test';
if (!existsSync(join(corpus, 'captures'))) {
  console.error(`${corpus} has no captures/ folder. Usage: npm run bench:accuracy -- [CORPUS]`);
  process.exit(2);
}
const results = [await scoreCaptures(join(corpus, 'captures'))];
if (existsSync(join(corpus, 'runs'))) results.push(await scoreRuns(join(corpus, 'runs')));
console.log(results.every(Boolean) ? 'Every target is met.' : 'A target is missed.');
process.exitCode = results.every(Boolean) ? 0 : 1;
