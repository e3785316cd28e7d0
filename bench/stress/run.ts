import { Argument, Command } from 'commander';
import { crowd, deadlockStorm, endlessTrace, loopStorm, scaling } from './hogs.ts';
import { overload } from './overload.ts';
import { largest, refusals } from './refusals.ts';
import { soak } from './soak.ts';

const TRIALS = {
  refusals,
  largest,
  scaling,
  'endless-trace': endlessTrace,
  crowd,
  'loop-storm': loopStorm,
  'deadlock-storm': deadlockStorm,
  overload,
  soak: () => soak(program.opts<{ workflows: number }>().workflows),
};

const program: Command = new Command('npm run bench:stress --')
  .addArgument(
    new Argument('[trial...]', 'what to run').choices(Object.keys(TRIALS)).default(Object.keys(TRIALS)),
  )
  .option('--workflows <number>', 'how many the soak sends', Number, 5_000_000)
  .parse();

for (const name of program.processedArgs[0] as (keyof typeof TRIALS)[]) {
  console.log(name);
  await TRIALS[name]();
}
