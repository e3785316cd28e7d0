import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Metafile } from 'esbuild';

const FILE = 'licenses.txt';
const PACKAGE = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

export const POINTER = `/*! The licences of the libraries in this file are in ${FILE}. */`;

function noticeOf(directory: string): string {
  const read = (file: string): string => readFileSync(join(directory, file), 'utf8');
  const { name, version, license } = JSON.parse(read('package.json'));
  const [file] = globSync('{LICENSE,LICENCE,license}*', { cwd: directory });
  if (file === undefined && !license) throw new Error(`${name} is bundled, and states no licence`);
  return `${name}\n${version}\n\n${file ? read(file) : license}`;
}

/** Most libraries have their notice in a file of its own, which a bundler leaves behind. */
export function writeLicenses({ inputs }: Metafile, outdir: string): void {
  const directories = new Set(Object.keys(inputs).flatMap((input) => PACKAGE.exec(input) ?? []));
  writeFileSync(join(outdir, FILE), [...directories].map(noticeOf).join(`\n${'-'.repeat(80)}\n`));
}
