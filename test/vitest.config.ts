import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const shared = {
  root: fileURLToPath(new URL('.', import.meta.url)),
  testTimeout: 60_000,
  hookTimeout: 60_000,
  expect: { poll: { timeout: 20_000, interval: 10 } },
};

export default defineConfig({
  test: {
    projects: [
      { test: { ...shared, name: 'node', include: ['**/*.test.ts'], exclude: ['interop/**'] } },
      { test: { ...shared, name: 'interop', include: ['interop/*.test.ts'] } },
    ],
  },
});
