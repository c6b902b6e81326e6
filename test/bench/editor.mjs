// What the editor asks of its worker thread. Each benchmark starts the built worker anew, so its first analysis is cold.
import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { importSource } from '../../scripts/import-source.mjs';
import { MOST_GROWTH, requestLog, sessionLog } from './commands.mjs';
import { chatBody, pythonSource, writeSessionLog } from './generate.mjs';
import { cli, DIST, home, median, race, say, show, timeMs, times } from './measure.mjs';

const KEYSTROKES = 31;
const APPENDED_REQUESTS = 21;
const MOST_CANCEL_MS = 200;
const AS_RECORDED = { spec: 'as-recorded', caching: 'as-written' };

/** Gives `use` a worker with one file, and ends the worker afterwards. */
async function withWorker(name, use) {
  const { WorkerClient } = await importSource('src/extension/worker-client.ts');
  const client = new WorkerClient(path.join(DIST, 'worker.js'), { storageFolder: home }, console.error);
  const call = (method, params) => client.call(method, { uri: name, name, config: {}, ...params });
  const worker = {
    call,
    query: (method, params) => call('query', { method, params }),
    setText: (text, baseline) => client.sendText(name, text, baseline),
    ping: () => client.call('close', { uri: 'no file' }),
  };
  try {
    // Starting the thread is not analysis.
    await worker.ping();
    return await use(worker);
  } finally {
    client.dispose();
  }
}

/** All that the preview asks for to read a file in full and chart it. Returns the number of requests. */
async function showChart({ call, query }, file) {
  await call('readFile', { file });
  assert.equal((await call('preview')).problem, undefined);
  await query('summary', null);
  return (await query('overview', AS_RECORDED)).read.length;
}

export async function benchKeystroke() {
  const request = JSON.stringify(chatBody(190, 1500), null, 2);
  for (const [what, name, baseline, word, rule, bar] of [
    ['a request of 200,000 tokens', 'a.json', request, 'Ref ', 'edit-loses-cache', 0.05],
    ['a prompt in 2,000 lines of Python', 'app.py', pythonSource(), 'Rule 100', 'edit-loses-cache', 0.1],
    ['the code of that file', 'app.py', pythonSource(), 'def step150', undefined, 0.1],
  ]) {
    await withWorker(name, async ({ call, setText }) => {
      let findings;
      const check = async (text) => {
        // As the editor does, it asks without waiting for the text to arrive.
        [, { findings }] = await Promise.all([setText(text, baseline), call('check', { isEdited: true })]);
      };
      const first = await timeMs(() => check(baseline));
      const [later] = await race(KEYSTROKES, (round) => check(baseline.replace(word, word + 'x'.repeat(round + 1))));
      assert.equal(findings[0]?.rule, rule);
      say(
        later <= first * bar,
        `a keystroke in ${what}: ${times(later / first)} the first analysis (${show(later)} and ${show(first)})`,
      );
    });
  }
}

export async function benchLive() {
  const [opening, ...pieces] = piecesOf(readFileSync(sessionLog(5000 + APPENDED_REQUESTS), 'utf8'));
  const file = path.join(home, 'live.jsonl');
  writeFileSync(file, opening);
  await withWorker(file, async (worker) => {
    const whole = await timeMs(() => showChart(worker, file));
    const later = [];
    for (const [index, piece] of pieces.entries()) {
      appendFileSync(file, piece);
      later.push(await timeMs(async () => assert.equal(await showChart(worker, file), 5001 + index)));
    }
    say(
      median(later) <= whole / 50,
      `one request appended to a live log of 5,000: 1/${(whole / median(later)).toFixed(0)} of the whole analysis (${show(median(later))} and ${show(whole)})`,
    );
  });
}

/** The log's first 5,000 requests, and then the lines of each further one. */
function piecesOf(log) {
  const lineOf = (request) => log.lastIndexOf('\n', log.indexOf(`"msg_1_${request}"`)) + 1;
  const starts = [0, ...Array.from({ length: APPENDED_REQUESTS }, (_, index) => lineOf(5000 + index))];
  return starts.map((start, index) => log.slice(start, starts[index + 1]));
}

export async function benchPreview() {
  const file = path.join(home, 'preview.jsonl');
  const { requests } = writeSessionLog(file, { bytes: 100e6 });
  const showFirstChart = async ({ call }) => assert.equal((await call('firstPass')).costsUsd.length, requests);
  const [reports, charts] = [[], []];
  for (let round = 0; round < 3; round++) {
    reports.push(cli(['report', file]).ms);
    charts.push(await withWorker(file, (worker) => timeMs(() => showFirstChart(worker))));
  }
  const [report, chart] = [median(reports), median(charts)];
  say(
    chart <= report * 1.5,
    `a 100 MB log, to its first chart: ${times(chart / report)} report's first run on it (${show(chart)} and ${show(report)})`,
  );
  await withWorker(file, async (worker) => {
    await showFirstChart(worker);
    const rest = await timeMs(() => showChart(worker, file));
    const page = (from) =>
      timeMs(() => worker.query('rows', { scenario: AS_RECORDED, unfolded: [], from, count: 180 }));
    const [rows, scroll] = [await page(0), await page(1)];
    const trimmed = { ...AS_RECORDED, spec: 'token-window:budget=60000,trimTo=30000' };
    const window = await timeMs(() => worker.query('overview', trimmed));
    say(
      null,
      `then the rest: ${show(rest)}; its blocks ${show(rows)}; each further page ${show(scroll)}; a new window ${show(window)}`,
    );
  });
  rmSync(file);
}

/** A cancellation is a message, so the longest that the worker leaves any message waiting is the longest it can take. */
async function longestSilenceMs({ ping }, job) {
  let [isDone, longestMs] = [false, 0];
  const listen = async () => {
    for (; !isDone; await setTimeout(5)) longestMs = Math.max(longestMs, await timeMs(ping));
  };
  await Promise.all([listen(), job().finally(() => (isDone = true))]);
  return longestMs;
}

export async function benchCancel() {
  const file = sessionLog(2000);
  await withWorker(file, async (worker) => {
    const { call, query } = worker;
    const jobs = {
      opening: () => showChart(worker, file),
      findings: () => call('check', { isEdited: false }),
      Misses: () => query('misses', null),
      Context: () => query('context', { shown: {} }),
      Compare: () => query('compare', { scenario: AS_RECORDED, extraSpecs: [] }),
      Recall: () => query('recall', AS_RECORDED),
      recipe: () => query('recipe', { withTrims: true }),
      report: () => call('report', { paths: [file] }),
    };
    const silences = [];
    for (const [name, job] of Object.entries(jobs)) silences.push([await longestSilenceMs(worker, job), name]);
    silences.sort(([a], [b]) => b - a);
    say(
      silences[0][0] <= MOST_CANCEL_MS,
      `cancelling a job on 2,000 requests, at worst: ${silences.map(([ms, name]) => `${name} ${show(ms)}`).join(', ')}`,
    );
  });
}

/** Each tab of the preview and each tool for agents, on an application's log and on an agent's. */
export async function benchTabs() {
  async function timesOn(file) {
    return withWorker(file, async (worker) => {
      const { call, query } = worker;
      const tool = (name) => async () =>
        assert.ok(!(await call('callTool', { name, input: { path: file }, folders: [home] })).isError);
      const jobs = {
        opening: () => showChart(worker, file),
        Overview: () => query('recipe', { withTrims: true }),
        Layers: () => query('layers', {}),
        Context: () => query('context', { shown: {} }),
        Request: () => query('rows', { scenario: AS_RECORDED, unfolded: [], from: 0, count: 180 }),
        Misses: () => query('misses', null),
        Compare: () => query('compare', { scenario: AS_RECORDED, extraSpecs: [] }),
        Recall: () => query('recall', { ...AS_RECORDED, spec: 'sliding-window' }),
        ...Object.fromEntries(
          ['explain_misses', 'show_context', 'recommend_recipe', 'check'].map((name) => [name, tool(name)]),
        ),
      };
      const timesMs = [];
      for (const [name, job] of Object.entries(jobs)) timesMs.push([name, await timeMs(job)]);
      return timesMs;
    });
  }
  for (const [whose, logOf] of Object.entries({ "an application's": requestLog, "an agent's": sessionLog })) {
    const [small, large] = [await timesOn(logOf(200)), await timesOn(logOf(2000))];
    const rows = large.map(([name, ms], at) => ({ name, ms, growth: ms / small[at][1] }));
    say(
      rows.every(({ growth }) => growth <= MOST_GROWTH),
      `tabs and tools on ${whose} log, ten times the requests (2,000): ${rows.map(({ name, ms, growth }) => `${name} ${times(growth)} (${show(ms)})`).join(', ')}`,
    );
  }
}
