// `npm run bench [NAME...]`. Each bar is a ratio of things measured in this run. It never fails on a figure.
import assert from 'node:assert/strict';
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { importSource } from '../../scripts/import-source.mjs';
import { root, runNode } from '../../scripts/run.mjs';
import { removeFolder, temporaryFolder } from '../support/profile.mjs';
import { chatBody, writeSessionLog } from './generate.mjs';
import { cli, installPeers, median, race, show, spawn, timeMs } from './measure.mjs';
import { benchMiddleware, benchProxy } from './shipping.mjs';

runNode(['esbuild.mjs']);
let installed;
const peers = () => (installed ??= installPeers());
const home = temporaryFolder();
const core = await importSource('scripts/engine.ts');
const { createHandlers } = await importSource('src/extension/worker/handlers.ts');
const counter = (await importSource('src/node/counter.ts')).loadCounter('vocabulary', path.join(root, 'dist'));
const say = (isMet, text) => console.log(`${isMet === null ? '     ' : isMet ? 'ok   ' : 'SHORT'} ${text}`);
const times = (ratio) => `${ratio.toPrecision(ratio < 100 ? 2 : 3)}x`;

const BARE_LOOP = `const lines = require('readline').createInterface({ input: require('fs').createReadStream(process.argv[1]) });
  lines.on('line', (line) => JSON.parse(line));`;

function worker(name) {
  const handlers = createHandlers(counter, { storageFolder: home });
  const context = { signal: new AbortController().signal, onProgress() {} };
  return (method, params) => handlers[method]({ uri: name, name, config: {}, isEdited: true, ...params }, context);
}

const benchmarks = {
  async report() {
    const file = path.join(home, 'projects', 'demo', '00000000-0000-4000-8000-000000000000.jsonl');
    mkdirSync(path.dirname(file), { recursive: true });
    writeSessionLog(file, { bytes: 200e6 });
    // The native program itself, without the script that starts it.
    const native = path.join(
      path.dirname(peers().resolve(`@ccusage/ccusage-${process.platform}-${process.arch}/package.json`)),
      'bin',
    );
    const ccusage = path.join(native, readdirSync(native)[0]);
    chmodSync(ccusage, 0o755);
    let [report, totals] = [];
    const [ours, bare, peer] = await race(
      7,
      () => (report = cli(home, ['report', file]).result),
      () => spawn(process.execPath, ['-e', BARE_LOOP, file], {}),
      () =>
        ({ totals } = JSON.parse(
          spawn(ccusage, ['claude', 'session', '--offline', '--json'], { HOME: home, CLAUDE_CONFIG_DIR: home }).stdout,
        )),
    );
    const { input, cacheWrite5m, cacheWrite1h, cacheRead, output } = report.usage;
    assert.deepEqual(
      [input, cacheWrite5m + cacheWrite1h, cacheRead, output],
      [totals.inputTokens, totals.cacheCreationTokens, totals.cacheReadTokens, totals.outputTokens],
    );
    say(ours <= bare, `report on 200 MB: ${show(ours)}, ${times(ours / bare)} a bare loop (${show(bare)})`);
    say(
      ours <= peer * 2,
      `report on 200 MB: ${times(ours / peer)} ccusage (${show(peer)}), with the same token totals`,
    );
  },

  async counting() {
    const { countTokens } = peers()('gpt-tokenizer');
    // Other people's prose and code, which neither counter has seen: each round takes its own part.
    const folder = path.join(root, 'node_modules');
    const names = readdirSync(folder, { recursive: true })
      .filter((name) => /(readme\.md|\.d\.ts)$/i.test(name))
      .sort((a, b) => a.localeCompare(b));
    const parts = [0, 1, 2, 3, 4].map((part) =>
      names
        .filter((_, index) => index % 5 === part)
        .map((name) => readFileSync(path.join(folder, name), 'utf8').replaceAll('<|', '< ')),
    );
    const megabytes = median(parts.map((texts) => texts.join('').length / 1e6));
    const [ours, peer] = await race(
      5,
      (round) => parts[round].forEach((text) => counter.count(text, 'new')),
      (round) => parts[round].forEach((text) => countTokens(text)),
    );
    say(
      peer / ours >= 1.5,
      `counting: ${((megabytes * 1000) / ours).toFixed(0)} MB/s, ${times(peer / ours)} the throughput of gpt-tokenizer`,
    );
  },

  async replay() {
    const { AIMessage, HumanMessage, trimMessages } = peers()('@langchain/core/messages');
    const body = chatBody(500);
    const text = JSON.stringify(body);
    const messages = body.messages.map(
      ({ role, content }) => new (role === 'user' ? HumanMessage : AIMessage)(content[0].text ?? content),
    );
    const tokenCounter = (list) => list.reduce((sum, { content }) => sum + Math.ceil(content.length / 3), 0);
    const policy = core.parsePolicy('token-window:budget=8000');
    const prepare = () => core.prepareRecording(core.readTranscript(text), core.createEngine(counter));
    const recording = prepare();
    const first = await timeMs(() => core.replay(recording, policy));
    const [ours, peer] = await race(
      21,
      () => core.replay(recording, policy),
      async () => {
        for (let length = 1; length <= messages.length; length += 2) {
          await trimMessages(messages.slice(0, length), {
            maxTokens: 8000,
            strategy: 'last',
            startOn: 'human',
            tokenCounter,
          });
        }
      },
    );
    const [whole] = await race(5, () => core.replay(prepare(), policy));
    say(
      peer / ours >= 50,
      `replaying 500 turns: ${show(ours)}, ${times(peer / ours)} faster than trimMessages (${show(peer)})`,
    );
    say(null, `the first replay, before the engine has optimised it: ${show(first)}, ${times(peer / first)}`);
    say(null, `with parsing and counting from nothing: ${show(whole)}, ${times(peer / whole)}`);
  },

  async scaling() {
    for (const command of ['analyze', 'compare']) {
      const runs = [];
      for (const requests of [1000, 10_000]) {
        const file = path.join(home, `scaling-${requests}.jsonl`);
        writeSessionLog(file, { requests });
        let peakMb;
        runs.push({ ms: await timeMs(() => ({ peakMb } = cli(home, [command, file]))), peakMb });
      }
      const [time, memory] = ['ms', 'peakMb'].map((key) => runs[1][key] / runs[0][key]);
      say(
        time <= 12 && memory <= 12,
        `${command}, 1,000 to 10,000 requests: ${times(time)} the time (${show(runs[1].ms)}), ${times(memory)} the memory (${runs[1].peakMb.toFixed(0)} MB)`,
      );
    }
  },

  async keystroke() {
    const text = JSON.stringify(chatBody(190, 1500), null, 2);
    const file = path.join(home, 'keystroke.json');
    writeFileSync(file, text);
    const { first, later, size } = JSON.parse(
      spawn(process.execPath, [path.join(root, 'test', 'bench', 'keystroke.mjs'), file], {}).stdout,
    );
    say(
      median(later) <= first / 5,
      `a keystroke in ${size}: ${show(median(later))}, ${times(median(later) / first)} the first analysis (${show(first)})`,
    );
  },

  async huge() {
    const file = path.join(home, 'huge.jsonl');
    const { requests } = writeSessionLog(file, { bytes: 1.5e9 });
    let run;
    const ms = await timeMs(() => (run = cli(home, ['report', file], ['--max-old-space-size=512'])));
    rmSync(file);
    say(
      run.result.requests === requests,
      `report on 1.5 GB with a 512 MB heap: ${show(ms)}, ${run.peakMb.toFixed(0)} MB resident`,
    );
  },

  async preview() {
    const file = path.join(home, 'preview.jsonl');
    writeSessionLog(file, { bytes: 100e6 });
    const call = worker(file);
    const scenario = { spec: 'as-recorded', caching: 'as-written' };
    const chart = await timeMs(async () => {
      await call('readFile', { file });
      await call('preview');
      await call('query', { method: 'overview', params: scenario });
    });
    const page = (from) => call('query', { method: 'rows', params: { scenario, unfolded: [], from, count: 180 } });
    const [rows, scroll] = [await timeMs(() => page(0)), await timeMs(() => page(1))];
    const window = await timeMs(() =>
      call('query', { method: 'overview', params: { ...scenario, spec: 'token-window:budget=60000,trimTo=30000' } }),
    );
    say(
      null,
      `a 100 MB log from disk: chart after ${show(chart)}, blocks ${show(rows)} later, each further page ${show(scroll)}, a new window ${show(window)}`,
    );
  },

  middleware: () => benchMiddleware({ say, times }),

  proxy: () => benchProxy({ say, times, home }),

  async hostile() {
    const shapes = {
      letter: 'a',
      space: ' ',
      'line break': '\n',
      accent: '\u0301\u0316',
      quote: '"',
      digit: '1',
      brace: '{',
      clock: 'today: ',
    };
    const ratios = [];
    for (const [name, unit] of Object.entries(shapes)) {
      const check = (characters) => {
        const body = chatBody(2);
        body.system[0].text += `${unit.repeat(characters / unit.length)}é.`;
        core.lint(core.analyze(core.readTranscript(JSON.stringify(body)), core.createEngine(counter)));
        core.lint(
          core.analyze(core.readDocument(`${body.system[0].text} {{a}} b`, 'a.prompty'), core.createEngine(counter)),
        );
      };
      const [small, large] = await race(
        3,
        () => check(200_000),
        () => check(2_000_000),
      );
      ratios.push([large / small, name]);
    }
    const [[ratio, name]] = ratios.sort(([a], [b]) => b - a);
    say(ratio < 20, `a run of one character, ten times as long: at worst ${times(ratio)} the time (${name})`);
  },
};

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks))
    await benchmarks[name]();
} finally {
  removeFolder(home);
}
