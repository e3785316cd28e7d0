// Writes dist. Run it from the project's root.
import { rmSync } from 'node:fs';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { POINTER, writeLicenses } from './licenses.ts';

/** The CommonJS libraries load Node's own modules with it. */
const REQUIRE = "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);";

/** They cost a start nothing, and a CommonJS one would lose its named exports in a chunk. */
const leaveLazyLibraries: Plugin = {
  name: 'leave-lazy-libraries',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[^.]/ }, ({ kind }) =>
      kind === 'dynamic-import' ? { external: true } : undefined,
    ),
};

async function bundle(outdir: string, options: BuildOptions, prelude = ''): Promise<void> {
  const banner = { js: `${POINTER}\n${prelude}` };
  const { metafile } = await build({
    ...options,
    outdir,
    banner,
    bundle: true,
    format: 'esm',
    metafile: true,
  });
  writeLicenses(metafile, outdir);
}

rmSync('dist', { recursive: true, force: true });

// Finding and keeping a thousand files would be a third of a start, and a tenth of an idle sidecar's memory.
await bundle(
  'dist',
  {
    entryPoints: ['src/cli/main.ts', 'src/pool/worker.ts'],
    platform: 'node',
    // One is native, and Fastify is never asked for the others.
    external: [
      'xxhash-addon',
      '@fastify/ajv-compiler',
      '@fastify/fast-json-stringify-compiler',
      'light-my-request',
    ],
    plugins: [leaveLazyLibraries],
    splitting: true,
    // As deep as the sources, so that their relative paths to proto and package.json hold.
    chunkNames: 'chunks/[name]-[hash]',
    // The engine keeps every source in memory. Names stay, for stack traces and profiles.
    minifyWhitespace: true,
    legalComments: 'none',
    lineLimit: 500,
  },
  REQUIRE,
);

await bundle('dist/page', {
  entryPoints: {
    index: 'src/page/index.html',
    icon: 'src/page/icon.svg',
    page: 'src/page/main.tsx',
    style: 'src/page/styles/index.css',
  },
  loader: { '.html': 'copy', '.svg': 'copy' },
  minify: true,
  target: 'es2024',
  define: { 'process.env.NODE_ENV': '"production"' },
});
