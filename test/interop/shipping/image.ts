// Follows the Dockerfile without a container engine. Each stage is a folder that bubblewrap makes the root of
// its commands, and this machine's system and Node stand in for the base image.
import { cpSync, mkdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, matchesGlob, posix, relative } from 'node:path';
import { inProject } from '../../support/processes.ts';
import { run, tool } from './commands.ts';

const NODE = dirname(dirname(realpathSync(process.execPath)));
const BASE_IMAGE = new RegExp(`^node:${process.versions.node.split('.')[0]}-\\w+-slim$`);

const lent = (option, paths) => paths.flatMap((path) => [option, path, path]);
export const BASE_MOUNTS = [
  ...lent('--ro-bind-try', ['/usr', '/bin', '/lib', '/lib64', NODE]),
  ...['--proc', '/proc', '--dev', '/dev'],
];
/** So that npm finds its registry and cache as it does on this machine. */
const BUILD_MOUNTS = [
  ...lent('--ro-bind-try', ['/etc', '/run/systemd/resolve', join(homedir(), '.npmrc')]),
  ...lent('--bind-try', [join(homedir(), '.npm')]),
  ...['--tmpfs', '/tmp'],
];

const linesOf = (file) =>
  readFileSync(inProject(file), 'utf8')
    .replaceAll('\\\n', '')
    .split('\n')
    .filter((line) => line.trim() && !line.startsWith('#'));

/** The last pattern that matches a path, or a folder above it, decides. */
function isIgnored(path, patterns) {
  const paths = path.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/'));
  const matches = (pattern) =>
    pattern === '*' || paths.some((each) => matchesGlob(each, pattern.replace(/^!/, '')));
  return patterns.findLast(matches)?.startsWith('!') === false;
}

function copyContext(context) {
  const patterns = linesOf('.dockerignore');
  const filter = (source) => {
    const path = relative(inProject(''), source);
    return path === '' || !isIgnored(path, patterns) || patterns.some((each) => each.startsWith(`!${path}/`));
  };
  cpSync(inProject(''), context, { recursive: true, verbatimSymlinks: true, filter });
}

function copy(text, stage, { stages, context }) {
  const [, from, paths] = text.match(/^(?:--from=(\S+) )?([^-].*)$/);
  const sources = paths.split(/\s+/);
  const destination = sources.pop();
  const target = join(stage.root, posix.resolve(stage.workdir, destination));
  for (const source of sources.map((each) => join(from ? stages.get(from).root : context, each))) {
    const isFolder = statSync(source).isDirectory();
    const to = !isFolder && destination.endsWith('/') ? join(target, basename(source)) : target;
    cpSync(source, to, { recursive: true, verbatimSymlinks: true });
  }
}

const INSTRUCTIONS = {
  COPY: copy,
  RUN: (text, { root, workdir, user, env }) => {
    if (user !== '0:0') throw new Error('RUN after USER is not replayed');
    const sandbox = ['--bind', root, '/', ...BASE_MOUNTS, ...BUILD_MOUNTS, '--chdir', workdir];
    return run(tool('bwrap'), [...sandbox, '/bin/sh', '-c', text], { env });
  },
  WORKDIR: (text, stage) => {
    stage.workdir = posix.resolve(stage.workdir, text);
    mkdirSync(join(stage.root, stage.workdir), { recursive: true });
  },
  ENV: (text, { env }) => {
    const [, name, value] = text.match(/^(\w+)=(\S+)$/);
    env[name] = value.replace(/\$(\w+)/g, (_, other) => env[other]);
  },
  USER: (text, stage) => Object.assign(stage, { user: text }),
  VOLUME: (text, stage) => Object.assign(stage, { volume: text }),
  EXPOSE: (text, stage) => Object.assign(stage, { ports: text.split(' ').map(Number) }),
  ENTRYPOINT: (text, stage) => Object.assign(stage, { entrypoint: JSON.parse(text) }),
  HEALTHCHECK: (text, stage) => Object.assign(stage, { healthcheck: JSON.parse(text.split(' CMD ')[1]) }),
  LABEL: () => {},
};

/** Resolves to the last stage: its root, and how it asks to be run. */
export async function buildImage(directory) {
  const build = { stages: new Map(), context: join(directory, 'context') };
  copyContext(build.context);
  let stage: object | undefined;
  for (const line of linesOf('Dockerfile')) {
    const [, instruction, text] = line.match(/^(\w+) (.*)$/);
    if (instruction === 'FROM') {
      const [base, name = 'final'] = text.split(' AS ');
      if (!BASE_IMAGE.test(base)) throw new Error(`this machine cannot stand in for ${base}`);
      const env = { PATH: `${NODE}/bin:/usr/bin:/bin` };
      stage = { root: join(directory, name), workdir: '/', user: '0:0', env };
      mkdirSync(stage.root);
      build.stages.set(name, stage);
    } else if (instruction in INSTRUCTIONS) await INSTRUCTIONS[instruction](text, stage, build);
    else throw new Error(`${instruction} is not replayed`);
  }
  return stage;
}
