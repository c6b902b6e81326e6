import { spawnSync } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { root, runNpm } from '../../scripts/run.mjs';
import { temporaryFolder } from '../support/profile.mjs';

export const DIST = path.join(root, 'dist');

/** Holds the generated input, and is the HOME of every program that is measured. */
export const home = temporaryFolder();

const PEERS = { ccusage: '20.0.24', '@langchain/core': '1.5.1', 'gpt-tokenizer': '4.1.2' };

let installed;

/** A `require` for the peers. They are installed at first use, apart from the product's dependencies. */
export const peers = () => (installed ??= installPeers());

function installPeers() {
  const folder = path.join(root, '.cache', 'peers');
  mkdirSync(folder, { recursive: true });
  writeFileSync(path.join(folder, 'package.json'), JSON.stringify({ private: true, dependencies: PEERS }));
  runNpm(['install', '--ignore-scripts', '--prefer-offline'], { cwd: folder, stdio: 'pipe' });
  return createRequire(path.join(folder, 'package.json'));
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timeMs(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each. They take turns, so that noise on the machine hits all alike. */
export async function race(rounds, ...works) {
  const times = works.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, work] of works.entries()) times[index].push(await timeMs(() => work(round)));
  }
  return times.map(median);
}

/** With `--import`, Node.js would first search the whole program for its exports, which no user waits for. */
export const REPORT_MEMORY = ['--require', path.join(home, 'report-memory.cjs')];
writeFileSync(
  REPORT_MEMORY[1],
  `if (require('worker_threads').isMainThread) process.on('exit', () => console.error(process.resourceUsage().maxRSS));`,
);

/** Runs a program with nothing of this machine's environment. */
export function spawn(program, args, env) {
  const { status, stdout, stderr } = spawnSync(program, args, { env, encoding: 'utf8', maxBuffer: 2 ** 29 });
  if (status !== 0) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  return { stdout, stderr };
}

const BARE_LOOP = `const lines = require('readline').createInterface({ input: require('fs').createReadStream(process.argv[1]) });
  lines.on('line', (line) => JSON.parse(line));`;

/** The least that any reader of a log must do. */
export const parseBarely = (file) => spawn(process.execPath, ['-e', BARE_LOOP, file], {});

const removeIndex = () => rmSync(path.join(home, '.cache'), { recursive: true, force: true });

/** Runs a command as a process of its own, start-up included. Unless it `keepsIndex`, a report is a first one. */
export function cli(args, { nodeFlags = [], dist = DIST, keepsIndex = false } = {}) {
  if (!keepsIndex) removeIndex();
  const start = performance.now();
  const { stdout, stderr } = spawn(
    process.execPath,
    [...nodeFlags, ...REPORT_MEMORY, path.join(dist, 'cli.js'), ...args, '--json'],
    { HOME: home },
  );
  const ms = performance.now() - start;
  return { ms, result: JSON.parse(stdout), peakMb: Number(stderr.trim().split('\n').at(-1)) / 1024 };
}

export const show = (ms) => (ms < 999.5 ? `${ms.toPrecision(3)} ms` : `${(ms / 1000).toPrecision(3)} s`);

export const times = (ratio) => `${ratio.toPrecision(ratio < 99.5 ? 2 : 3)}x`;

/** Prints one row. `isMet` is null for a figure that has no bar. */
export const say = (isMet, text) => console.log(`${isMet === null ? '     ' : isMet ? 'ok   ' : 'SHORT'} ${text}`);
