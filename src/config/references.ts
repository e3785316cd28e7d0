import { resolve } from 'node:path';
import { type FileError, readText } from './files.ts';

export type Path = readonly PropertyKey[];
export type Environment = Record<string, string | undefined>;

export interface Problem {
  path: Path;
  message: string;
}

export interface Sources {
  environment: Environment;
  /** Where relative paths begin. */
  directory: string;
}

const REFERENCE = /\$\$|\$\{env:([A-Za-z_]\w*)(?::-([^}]*))?\}|\$\{file:([^}]+)\}|\$\{/g;
const FILE_KEY = /\.(?:auth|tls)\.\w+_file$/;

/** Fills in references after parsing, so that none can add keys. A key with no value is left out. */
export function expand(value: unknown, path: Path, sources: Sources, problems: Problem[]): unknown {
  if (Array.isArray(value)) return value.map((item, at) => expand(item, [...path, at], sources, problems));
  if (typeof value === 'object' && value !== null) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key], sources, problems)]),
    );
  }
  if (typeof value !== 'string') return value ?? undefined;
  const text = fillIn(value, sources, (message) => problems.push({ path, message }));
  return text && FILE_KEY.test(`.${path.join('.')}`) ? resolve(sources.directory, text) : text;
}

function fillIn(text: string, { environment, directory }: Sources, note: (problem: string) => void): string {
  return text.replace(REFERENCE, (match, variable?: string, fallback?: string, file?: string) => {
    if (match === '$$') return '$';
    if (variable !== undefined) {
      const found = fallback === undefined ? environment[variable] : environment[variable] || fallback;
      if (found !== undefined) return found;
      note(`the environment variable ${variable} is not set`);
    } else if (file !== undefined) {
      try {
        return readText(resolve(directory, file)).trim();
      } catch (error) {
        note(`its file: ${(error as FileError).message}`);
      }
    } else note('write ${env:NAME}, ${env:NAME:-default} or ${file:PATH}, or $$ for a $');
    return '';
  });
}
