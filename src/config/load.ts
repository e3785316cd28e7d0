import { dirname } from 'node:path';
import { type Document, isMap, isNode, isScalar, LineCounter, type Pair, parseDocument } from 'yaml';
import type * as z from 'zod';
import { FileError, readText } from './files.ts';
import { type Environment, expand, type Path, type Problem } from './references.ts';
import { type Config, configSchema } from './schema.ts';

/** Its message has a line for each mistake. It quotes no value, since any may be a secret. */
export class ConfigError extends Error {}

const UNKNOWN_KEY = 'unknown key';
const PLAIN_NAME = /^[a-z_.-]{1,32}$/i;

export function loadConfig(file: string | undefined, environment: Environment = process.env): Config {
  try {
    return parseConfig(file === undefined ? '' : readText(file), file, environment);
  } catch (error) {
    throw error instanceof FileError ? new ConfigError(`${file}: ${error.message}`) : error;
  }
}

/** @param name the file that the source is from. Relative paths begin at its directory. */
export function parseConfig(source: string, name = 'config', environment: Environment = {}): Config {
  const lines = new LineCounter();
  const document = parseDocument(source, {
    lineCounter: lines,
    merge: true,
    prettyErrors: false,
    logLevel: 'silent',
  });
  const at = (offset: number): string => `${name}:${lines.linePos(offset).line}`;
  const [error] = document.errors;
  if (error)
    throw new ConfigError(
      `${at(error.pos[0])}: not valid YAML: ${error.code.toLowerCase().replaceAll('_', ' ')}`,
    );

  const problems: Problem[] = [];
  const input =
    expand(toValue(document, name), [], { environment, directory: dirname(name) }, problems) ?? {};
  const result = configSchema.safeParse(input, { reportInput: true });
  if (result.success && problems.length === 0) return result.data;
  const unexpanded = new Set(problems.map(({ path }) => keyOf(path)));
  problems.push(
    ...(result.error?.issues.flatMap(problemsOf) ?? []).filter(({ path }) => !unexpanded.has(keyOf(path))),
  );
  const located = problems.map((problem) => ({ ...problem, offset: offsetOf(document, problem.path) }));
  throw new ConfigError(
    located
      .sort((a, b) => a.offset - b.offset)
      .map((problem) => {
        const key = keyOf(withoutSecrets(document, problem)) || 'the file';
        return `${at(problem.offset)}: ${key}: ${problem.message}`;
      })
      .join('\n'),
  );
}

function toValue(document: Document, name: string): unknown {
  try {
    return document.toJS();
  } catch {
    // The parser's own message has the alias, which may be a secret that begins with a star.
    throw new ConfigError(
      `${name}: not valid YAML: an alias or merge cannot be resolved; quote a value that begins with *`,
    );
  }
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map((key) => ({ path: [...path, key], message: UNKNOWN_KEY }));
  if (issue.code === 'invalid_union' && typeof issue.input === 'object') {
    // Of the alternatives, the one that is a mapping has the most to say about a mapping.
    const inner = issue.errors
      .flat()
      .filter((each) => each.path.length > 0 || each.code === 'unrecognized_keys');
    if (inner.length > 0)
      return inner.flatMap((each) => problemsOf({ ...each, path: [...path, ...each.path] }));
  }
  const message = issue.message.replace(/^Invalid [\w ]+[:.] /, '').replace(/^Expected/, 'expected');
  const isMissing = issue.code !== 'custom' && issue.input === undefined;
  return [
    { path, message: isMissing ? `is required: ${message.replace(', received undefined', '')}` : message },
  ];
}

/** A slip makes a key of a secret: `{ token:hush }`, `{ token: hu,sh }`. Such a key is no plain name, or has no value. */
function withoutSecrets(document: Document, { path, message }: Problem): Path {
  const shown = path.map((part) => (typeof part === 'number' || PLAIN_NAME.test(String(part)) ? part : '…'));
  const isUsersOwn = message === UNKNOWN_KEY || path.at(-2) === 'headers';
  const written = pairAt(document, path)?.value;
  const hasValue = isScalar(written) ? written.value !== null : isNode(written);
  return isUsersOwn && !hasValue ? shown.with(-1, '…') : shown;
}

const keyOf = (path: Path): string =>
  path
    .map((part, at) => (typeof part === 'number' ? `[${part}]` : `${at > 0 ? '.' : ''}${String(part)}`))
    .join('');

function pairAt(document: Document, path: Path): Pair | undefined {
  const parent = document.getIn(path.slice(0, -1), true);
  if (!isMap(parent)) return undefined;
  return parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1));
}

/** Where the key is written, or else the nearest one above it that is. */
function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return 0;
  const node = pairAt(document, path)?.key ?? document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
