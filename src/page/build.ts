import { globSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

const outdir = join(import.meta.dirname, '../../dist/page');

const { metafile } = await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: { index: 'index.html', icon: 'icon.svg', page: 'main.tsx', style: 'styles/index.css' },
  loader: { '.html': 'copy', '.svg': 'copy' },
  outdir,
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2024',
  define: { 'process.env.NODE_ENV': '"production"' },
  banner: { js: '/*! The licences of the libraries in this file are in licenses.txt. */' },
  metafile: true,
});

// Most libraries have their notice in a file of its own, which a bundler leaves behind.
const PACKAGE = /^.*node_modules\/((?:@[^/]+\/)?[^/]+)/;
const packages = new Map(
  Object.keys(metafile.inputs).flatMap((input) => {
    const [directory, name] = PACKAGE.exec(input) ?? [];
    return directory ? [[name, join(import.meta.dirname, directory)]] : [];
  }),
);
const notices = [...packages].map(([name, directory]) => {
  const [file] = globSync('{LICENSE,LICENCE,license}*', { cwd: directory });
  if (file === undefined) throw new Error(`${name} is bundled, and has no licence file`);
  return `${name}\n\n${readFileSync(join(directory, file), 'utf8')}`;
});
writeFileSync(join(outdir, 'licenses.txt'), notices.join(`\n${'-'.repeat(80)}\n`));
