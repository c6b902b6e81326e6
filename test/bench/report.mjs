// `report`, against ccusage and against a loop that only parses.
import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { writeSessionLog } from './generate.mjs';
import { cli, home, median, parseBarely, peers, race, say, show, spawn, timeMs, times } from './measure.mjs';

const ROUNDS = 5;

/** Writes logs where Claude Code would, and returns its configuration folder and the logs. */
function writeProject(name, count, optionsOf) {
  const configFolder = path.join(home, name);
  const folder = path.join(configFolder, 'projects', 'demo');
  mkdirSync(folder, { recursive: true });
  const files = Array.from({ length: count }, (_, index) => {
    const file = path.join(folder, `session-${index}.jsonl`);
    writeSessionLog(file, { ...optionsOf(index), seed: index + 1 });
    return file;
  });
  return { configFolder, files };
}

/** The native program itself, without the script that starts it. */
function ccusageOn(configFolder) {
  const manifest = peers().resolve(`@ccusage/ccusage-${process.platform}-${process.arch}/package.json`);
  const native = path.join(path.dirname(manifest), 'bin');
  const program = path.join(native, readdirSync(native)[0]);
  chmodSync(program, 0o755);
  const env = { HOME: home, CLAUDE_CONFIG_DIR: configFolder };
  return () => spawn(program, ['claude', 'session', '--offline', '--json'], env).stdout;
}

function assertSameTokens({ usage }, { totals }) {
  assert.deepEqual(
    [usage.input, usage.cacheWrite5m + usage.cacheWrite1h, usage.cacheRead, usage.output],
    [totals.inputTokens, totals.cacheCreationTokens, totals.cacheReadTokens, totals.outputTokens],
  );
}

function sayRatio(work, [ours, other], bar) {
  say(ours <= other * bar, `${work}: ${times(ours / other)} (${show(ours)} and ${show(other)})`);
}

export async function benchReport() {
  // Most conversations are short, and a few hold most of the bytes.
  const bytesOf = (index) => (index % 10 === 0 ? 6.4e6 : 0.4e6);
  const { configFolder, files } = writeProject('many', 1000, (index) => ({ bytes: bytesOf(index) }));
  const ccusage = ccusageOn(configFolder);
  const [first, again, peer] = [[], [], []];
  for (let round = 1; round <= ROUNDS; round++) {
    first.push(cli(['report', configFolder]).ms);
    // One of the long ones. With its seed it is written the same up to where it ended.
    writeSessionLog(files[0], { bytes: bytesOf(0) + round * 1e5, seed: 1 });
    const { ms, result } = cli(['report', configFolder], { keepsIndex: true });
    again.push(ms);
    let printed;
    peer.push(await timeMs(() => (printed = ccusage())));
    assertSameTokens(result, JSON.parse(printed));
  }
  rmSync(configFolder, { recursive: true });
  sayRatio('report on 1 GB after one log has grown, against ccusage', [again, peer].map(median), 0.5);
  sayRatio('report on 1 GB for the first time, against ccusage', [first, peer].map(median), 3);
}

export async function benchWholeRequests() {
  for (const [name, addsToolAt] of [['no miss that needs them'], ['a new tool in each', 10]]) {
    const { configFolder } = writeProject('whole', 200, () => ({ bytes: 1e6, holdsBodies: true, addsToolAt }));
    const ccusage = ccusageOn(configFolder);
    assertSameTokens(cli(['report', configFolder]).result, JSON.parse(ccusage()));
    const timesMs = await race(3, () => cli(['report', configFolder]), ccusage);
    rmSync(configFolder, { recursive: true });
    sayRatio(`a first report on 200 logs with whole requests and ${name}, against ccusage`, timesMs, 3);
  }
}

export async function benchOneLog() {
  const logs = { '200 MB': { bytes: 200e6 }, '20,000 small calls': { requests: 20_000, scale: 0.02 } };
  for (const [name, size] of Object.entries(logs)) {
    const file = path.join(home, 'one.jsonl');
    writeSessionLog(file, size);
    const [first, again, bare] = await race(
      ROUNDS,
      () => cli(['report', file]),
      () => cli(['report', file], { keepsIndex: true }),
      () => parseBarely(file),
    );
    sayRatio(`report on one log of ${name}, against a bare loop`, [first, bare], 1);
    sayRatio('the same again', [again, bare], 1);
  }
}

export async function benchContext() {
  const { configFolder } = writeProject('short', 2000, () => ({ bytes: 50e3 }));
  const timesMs = await race(
    3,
    () => cli(['context', configFolder]),
    () => cli(['report', configFolder]),
  );
  rmSync(configFolder, { recursive: true });
  sayRatio('context on 2,000 logs, against a first report', timesMs, 3);
}

export function benchHuge() {
  const file = path.join(home, 'huge.jsonl');
  const { requests } = writeSessionLog(file, { bytes: 1.5e9 });
  const { ms, result, peakMb } = cli(['report', file], { nodeFlags: ['--max-old-space-size=512'] });
  rmSync(file);
  say(result.requests === requests, `report on 1.5 GB with a 512 MB heap: ${show(ms)}, ${peakMb.toFixed(0)} MB`);
}
