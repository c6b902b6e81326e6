import { defineConfig } from 'vitest/config';

/** Suites that start an editor or a package manager run one file at a time. */
const slowSuite = (name, timeoutMs) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    fileParallelism: false,
    testTimeout: timeoutMs,
    hookTimeout: timeoutMs,
    expect: { poll: { timeout: 20_000, interval: 200 } },
  },
});

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.{ts,tsx}'], testTimeout: 30_000 } },
      slowSuite('e2e', 120_000),
      slowSuite('install', 300_000),
    ],
  },
});
