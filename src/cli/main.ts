#!/usr/bin/env node
import { Command } from 'commander';
import { ConfigError, loadConfig } from '../config/load.ts';
import { StartError } from '../sidecar/start-error.ts';
import { VERSION } from '../support/version.ts';

/** CI reads 1 as a stuck workflow, so nothing else that goes wrong in `analyze` may exit with it. */
const ANALYZE_EXIT_CODES = { clean: 0, stuck: 1, failed: 2 };

const program = new Command('tangle')
  .description(
    'Finds deadlocks, livelocks and handoff cycles in the OpenTelemetry traces of multi-agent workflows.',
  )
  .version(VERSION)
  .showHelpAfterError();

// The servers are imported only by the commands that run them, which keeps the others quick.
program
  .command('serve')
  .description('receive OTLP and report the workflows that are stuck')
  .option('-c, --config <file>', 'a YAML file; without one, the defaults apply')
  .action(async (options: { config?: string }) => {
    // Unheard, it would end the process while the servers are still loading.
    process.on('SIGHUP', () => {});
    const config = loadConfig(options.config);
    await (await import('./serve.ts')).serve(config, options.config);
  });

program
  .command('analyze')
  .description('report the workflows that are stuck in saved traces')
  .argument('<file...>', 'OTLP, Tempo or Jaeger files, directories of them, or - for standard input')
  .option('-c, --config <file>', 'a YAML file, as serve takes it')
  .option('--json', 'print one JSON document in place of the readable report')
  .addHelpText('after', '\nExits with 0 if clean, 1 if anything is at warning or above, and 2 for bad input.')
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : ANALYZE_EXIT_CODES.failed))
  .action(async (paths: string[], options: { config?: string; json?: boolean }) => {
    try {
      const config = loadConfig(options.config);
      const { analyze } = await import('./analyze.ts');
      process.exitCode = ANALYZE_EXIT_CODES[await analyze(paths, config, options)];
    } catch (error) {
      console.error(error instanceof ConfigError ? error.message : error);
      process.exitCode = ANALYZE_EXIT_CODES.failed;
    }
  });

program
  .command('validate')
  .description('check a configuration file')
  .argument('[file]', 'the file to check')
  .option('-c, --config <file>', 'the same, as serve takes it')
  .action((argument: string | undefined, options: { config?: string }) => {
    const file = argument ?? options.config;
    loadConfig(file);
    console.log(file === undefined ? 'No file was given, so the defaults apply.' : `${file} is valid.`);
  });

program
  .command('demo')
  .description('play four workflows into a private sidecar, print its verdicts and offer its page')
  .action(async () => (await import('./demo/demo.ts')).demo());

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof ConfigError || error instanceof StartError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
