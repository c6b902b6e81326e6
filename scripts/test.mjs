// `npm test`: installs what is missing, builds and runs every suite. `test.mjs SUITE [VITEST ARGUMENTS]` runs one.
import { installDependencies, runTool } from './run.mjs';
import { ensureChromium, ensureCodeServer, usesCodeServer } from './test-tools.mjs';
import { buildVsix } from './vsix.mjs';

const allSuites = ['unit', 'editor', 'e2e', 'install'];
const args = process.argv.slice(2);
const suites = allSuites.includes(args[0]) ? [args.shift()] : allSuites;

installDependencies();
if (usesCodeServer() && (suites.includes('editor') || suites.includes('e2e'))) {
  ensureCodeServer();
  ensureChromium();
}
buildVsix();
try {
  runTool('vitest', 'vitest', ['run', ...suites.map((suite) => `--project=${suite}`), ...args]);
} catch {
  process.exitCode = 1; // Vitest has printed what failed
}
