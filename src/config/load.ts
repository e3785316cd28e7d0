import { readFileSync } from 'node:fs';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { type Config, configSchema } from './schema.ts';

type Path = readonly PropertyKey[];
type Environment = Record<string, string | undefined>;

interface Problem {
  path: Path;
  message: string;
}

/** Its message has a line for each mistake. It quotes no value, since any may be a secret. */
export class ConfigError extends Error {}

const REFERENCE = /\$\$|\$\{env:([A-Za-z_]\w*)(?::-([^}]*))?\}|\$\{/g;

export function loadConfig(file: string | undefined, environment: Environment = process.env): Config {
  return parseConfig(file === undefined ? '' : readText(file), file, environment);
}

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
  const input = expand(toValue(document, name), [], environment, problems) ?? {};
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
      .map(({ path, message, offset }) => `${at(offset)}: ${keyOf(path) || 'the file'}: ${message}`)
      .join('\n'),
  );
}

function readText(file: string): string {
  try {
    // The parser takes a bare CR for text, and so a file that opens with a comment for nothing else.
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw new ConfigError(
      `${file}: ${error instanceof TypeError ? 'not UTF-8 text' : (error as Error).message}`,
    );
  }
}

function toValue(document: Document, name: string): unknown {
  try {
    return document.toJS();
  } catch (error) {
    throw new ConfigError(`${name}: not valid YAML: ${(error as Error).message}`);
  }
}

/** Fills in environment variables after parsing, so that none can add keys. A key with no value is left out. */
function expand(value: unknown, path: Path, environment: Environment, problems: Problem[]): unknown {
  if (Array.isArray(value))
    return value.map((item, at) => expand(item, [...path, at], environment, problems));
  if (typeof value === 'object' && value !== null) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key], environment, problems)]),
    );
  }
  if (typeof value !== 'string') return value ?? undefined;
  return value.replace(REFERENCE, (match, variable: string | undefined, fallback: string | undefined) => {
    if (match === '$$') return '$';
    const found =
      variable && (fallback === undefined ? environment[variable] : environment[variable] || fallback);
    if (variable === undefined)
      problems.push({ path, message: 'write ${env:NAME} or ${env:NAME:-default}, or $$ for a $' });
    else if (found === undefined)
      problems.push({ path, message: `the environment variable ${variable} is not set` });
    return found ?? '';
  });
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  const { path } = issue;
  if (issue.code === 'unrecognized_keys')
    return issue.keys.map((key) => ({ path: [...path, key], message: 'unknown key' }));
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

const keyOf = (path: Path): string =>
  path
    .map((part, at) => (typeof part === 'number' ? `[${part}]` : `${at > 0 ? '.' : ''}${String(part)}`))
    .join('');

/** Where the key is written, or else the nearest one above it that is. */
function offsetOf(document: Document, path: Path): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
