// `npm run bench -- [NAME...] [--log FILE] [--against DIST]`. Each bar is a ratio of things measured in this run.
// It never fails on a figure.
import { parseArgs } from 'node:util';
import { runNode } from '../../scripts/run.mjs';
import { removeFolder } from '../support/profile.mjs';
import { benchAgainst, benchCompare, benchGrowth, benchRecommend } from './commands.mjs';
import { benchCancel, benchKeystroke, benchLive, benchPreview, benchTabs } from './editor.mjs';
import { benchCounting, benchHostile, benchReplay } from './engine.mjs';
import { benchFleet, benchLargeFleet } from './fleet.mjs';
import { home } from './measure.mjs';
import { benchReaders } from './readers.mjs';
import { benchContext, benchHuge, benchOneLog, benchReport, benchWholeRequests } from './report.mjs';
import { benchMiddleware, benchProxy } from './shipping.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { log: { type: 'string' }, against: { type: 'string' } },
});

const BENCHMARKS = {
  report: benchReport,
  'whole-requests': benchWholeRequests,
  'one-log': benchOneLog,
  context: benchContext,
  huge: benchHuge,
  fleet: benchFleet,
  'large-fleet': benchLargeFleet,
  counting: benchCounting,
  replay: benchReplay,
  hostile: benchHostile,
  readers: benchReaders,
  compare: benchCompare,
  recommend: () => benchRecommend(values.log),
  growth: benchGrowth,
  keystroke: benchKeystroke,
  live: benchLive,
  preview: benchPreview,
  tabs: benchTabs,
  cancel: benchCancel,
  middleware: benchMiddleware,
  proxy: benchProxy,
  ...(values.against && { against: () => benchAgainst(values.against) }),
};

try {
  const names = Object.keys(BENCHMARKS);
  const unknown = positionals.find((name) => !names.includes(name));
  if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from ${names.join(', ')}.`);
  runNode(['esbuild.mjs']);
  for (const name of positionals.length > 0 ? positionals : names) {
    try {
      await BENCHMARKS[name]();
    } catch (error) {
      // The others are still worth their minutes.
      console.error(`BROKE ${name}:`, error);
      process.exitCode = 1;
    }
  }
} finally {
  removeFolder(home);
}
