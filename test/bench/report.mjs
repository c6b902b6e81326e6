// `report`, against ccusage and against a loop that only parses.
import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { writeSessionLog } from './generate.mjs';
import { cli, home, parseBarely, peers, race, say, show, spawn, times } from './measure.mjs';

const ROUNDS = 5;

/** Writes logs where Claude Code would, and returns its configuration folder and the logs. */
function writeProject(name, count, bytesOf) {
  const configFolder = path.join(home, name);
  const folder = path.join(configFolder, 'projects', 'demo');
  mkdirSync(folder, { recursive: true });
  const files = Array.from({ length: count }, (_, index) => {
    const file = path.join(folder, `session-${index}.jsonl`);
    writeSessionLog(file, { bytes: bytesOf(index), seed: index + 1 });
    return file;
  });
  return { configFolder, files };
}

/** The median times of `report`, of ccusage and of the `others`. Throws unless the two agree on every token. */
async function raceCcusage(configFolder, ...others) {
  // The native program itself, without the script that starts it.
  const manifest = peers().resolve(`@ccusage/ccusage-${process.platform}-${process.arch}/package.json`);
  const native = path.join(path.dirname(manifest), 'bin');
  const ccusage = path.join(native, readdirSync(native)[0]);
  chmodSync(ccusage, 0o755);
  const env = { HOME: home, CLAUDE_CONFIG_DIR: configFolder };
  let [usage, totals] = [];
  const timesMs = await race(
    ROUNDS,
    () => ({ usage } = cli(['report', configFolder]).result),
    () => ({ totals } = JSON.parse(spawn(ccusage, ['claude', 'session', '--offline', '--json'], env).stdout)),
    ...others,
  );
  rmSync(configFolder, { recursive: true });
  assert.deepEqual(
    [usage.input, usage.cacheWrite5m + usage.cacheWrite1h, usage.cacheRead, usage.output],
    [totals.inputTokens, totals.cacheCreationTokens, totals.cacheReadTokens, totals.outputTokens],
  );
  return timesMs;
}

export async function benchReport() {
  const { configFolder, files } = writeProject('one', 1, () => 200e6);
  const [ours, peer, bare] = await raceCcusage(configFolder, () => parseBarely(files[0]));
  say(ours <= bare, `report on 200 MB, against a bare loop: ${times(ours / bare)} (${show(ours)} and ${show(bare)})`);
  say(ours <= peer * 2, `report on 200 MB, against ccusage: ${times(ours / peer)} (${show(ours)} and ${show(peer)})`);
}

export async function benchFolder() {
  // Most conversations are short, and a few hold most of the bytes: 200 MB in all.
  const { configFolder } = writeProject('many', 200, (index) => (index % 10 === 0 ? 6.4e6 : 0.4e6));
  const [ours, peer] = await raceCcusage(configFolder);
  say(ours <= peer, `report on 200 logs, against ccusage: ${times(ours / peer)} (${show(ours)} and ${show(peer)})`);
}

export function benchHuge() {
  const file = path.join(home, 'huge.jsonl');
  const { requests } = writeSessionLog(file, { bytes: 1.5e9 });
  const { ms, result, peakMb } = cli(['report', file], { nodeFlags: ['--max-old-space-size=512'] });
  rmSync(file);
  say(result.requests === requests, `report on 1.5 GB with a 512 MB heap: ${show(ms)}, ${peakMb.toFixed(0)} MB`);
}
