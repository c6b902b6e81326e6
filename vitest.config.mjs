import { defineConfig } from 'vitest/config';

/** Suites that start an editor or a package manager run after the unit tests, one file at a time. */
const slowSuite = (name, groupOrder, timeoutMs) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    sequence: { groupOrder },
    fileParallelism: false,
    testTimeout: timeoutMs,
    hookTimeout: timeoutMs,
    expect: { poll: { timeout: 30_000, interval: 200 } },
  },
});

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/unit/**/*.test.{ts,tsx}'],
          globalSetup: 'test/unit/support/build-cli.mjs',
          testTimeout: 60_000,
        },
      },
      slowSuite('editor', 1, 300_000),
      slowSuite('e2e', 2, 180_000),
      slowSuite('install', 3, 300_000),
    ],
  },
});
