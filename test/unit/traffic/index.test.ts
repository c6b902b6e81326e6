// Reading logs apart, on other threads or from the index never changes a report.
import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createNodeHost } from '../../../src/node/host';
import { createIndexStore } from '../../../src/node/index-store';
import { readBatch } from '../../../src/service/books/read-groups';
import { contextOfPaths } from '../../../src/service/context';
import { reportOn } from '../../../src/service/report';
import { Workspace } from '../../../src/service/workspace';
import { idleSession, usage } from '../support/claude-code';
import { FORMATS } from '../support/formats';
import { SEEDED } from '../support/generate';
import { IMPORTS } from '../support/imports';
import { logText, START_MS, user, wordCounter } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';
import { claudeCodeLogOf, claudeCodeScript, requestLogOf, requestScript, rounded } from '../support/traffic';

const CONFIG = 'prefix-lens.config.json';
const linesOf = (log: string) => log.split(/(?<=\n)/);
/** The same session with ids of its own. */
const renamed = (log: string, name: string) => log.replaceAll(/"(msg_\d+|error_\d+|[mu]\d+|s\d*)"/g, `"$1${name}"`);
/** A file that has only just changed is not indexed. */
const settle = () => setTimeout(25);

/** Takes every file for a pipe, so that all are read as one. */
function plainWorkspace() {
  const host = createNodeHost(wordCounter);
  return new Workspace(Object.assign(host, { files: { ...host.files, stateOf: () => undefined } }));
}

const plainReportOn = (paths: string[]) => reportOn(plainWorkspace(), paths);

function indexed(files: Record<string, unknown>) {
  const box = sandbox(files);
  const folder = path.join(box.root, 'index');
  async function report(paths = [box.path('.')], { build = 'one', nowMs = Date.now() } = {}) {
    const host = createNodeHost(wordCounter, undefined, { index: createIndexStore(folder, build) });
    const opened = new Set<string>();
    const stream = (file: string) => (opened.add(path.basename(file)), createNodeHost(wordCounter).files.stream(file));
    Object.assign(host, { files: { ...host.files, stream }, nowMs: () => nowMs });
    return { report: await reportOn(new Workspace(host), paths), opened: [...opened].toSorted() };
  }
  return { ...box, folder, report, stored: () => readdirSync(folder).map((name) => path.join(folder, name)) };
}

const sessions = () => ({ 'a.jsonl': renamed(idleSession().text, 'a'), 'b.jsonl': renamed(idleSession().text, 'b') });

const anyLog = fc.oneof(
  { arbitrary: claudeCodeScript.map(claudeCodeLogOf), weight: 4 },
  { arbitrary: requestScript.map((script) => requestLogOf(script)), weight: 1 },
  { arbitrary: fc.constantFrom(FORMATS.codex.text, ...Object.values(IMPORTS).map(({ text }) => text)), weight: 2 },
);
const KINDS = ['append', 'truncate', 'replace', 'same size', 'remove', 'copy', 'resume', 'price', 'exclude'];
const anyChange = fc.record({
  kind: fc.constantFrom(...KINDS),
  file: fc.nat(3),
  other: fc.nat(3),
  share: fc.double({ min: 0, max: 1, noNaN: true }),
  asksFor: fc.constantFrom('.', '.', '.', 'p', 'q'),
});

const PAUSING = claudeCodeLogOf({
  ttls: ['5m', '5m'],
  events: Array.from({ length: 8 }, () => ({ kind: 'turn', size: 40, pauseSeconds: 1000 })),
});
const EACH_KIND = KINDS.map((kind) => [
  Array(4).fill(PAUSING),
  [{ kind, file: 2, other: 0, share: 0.53, asksFor: '.' }],
]);

test('the index never changes an answer, whatever happens to logs, prices and configuration', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(anyLog, { minLength: 4, maxLength: 4 }),
      fc.array(anyChange, { minLength: 3, maxLength: 6 }),
      async (drawn, changes) => {
        const names = ['p/a.jsonl', 'p/b.jsonl', 'q/c.jsonl', 'p/a/subagents/agent-d.jsonl'];
        const logs = drawn.map((log, nth) => renamed(log, `-${nth}`));
        const texts = logs.map((log) => linesOf(log).slice(0, 11).join('').slice(0, -9));
        const box = indexed({ ...Object.fromEntries(names.map((name, nth) => [name, texts[nth]])), 'q/x.json': {} });
        for (const { kind, file, other, share, asksFor } of changes) {
          await settle();
          await box.report([box.path(asksFor)]);
          const lines = linesOf(logs[other]);
          const text = {
            append: logs[file],
            truncate: texts[file].slice(0, texts[file].length * share),
            replace: renamed(logs[other], 'x'),
            'same size': texts[file].replace(/(?<="output_tokens":\s*)\d/g, '7'),
            copy: texts[other],
            // Only the line that it goes on from ties it to the other log.
            resume: lines
              .slice(linesOf(texts[other]).length - 1)
              .join('')
              .replaceAll('"sessionId":"', '$&new '),
          }[kind];
          if (text !== undefined) box.write({ [names[file]]: (texts[file] = text) });
          if (kind === 'remove') rmSync(box.path(names[file]), { force: true });
          const price = { input: 1 + file, cacheWrite5m: 2, cacheWrite1h: 3, cacheRead: share, output: 9 };
          if (kind === 'price') box.write({ [CONFIG]: { version: 1, models: { 'claude-sonnet-5': { price } } } });
          if (kind === 'exclude') box.write({ [CONFIG]: { version: 1, exclude: [names[file]] } });
          await settle();
          const { report } = await box.report();
          expect(report).toEqual(await reportOn(workspaceOf(), [box.path('.')]));
          expect(rounded(report)).toEqual(rounded(await plainReportOn([box.path('.')])));
        }
      },
    ),
    { ...SEEDED, numRuns: EACH_KIND.length + Math.ceil(SEEDED.numRuns / 20), examples: EACH_KIND },
  ));

test('a second report opens only the log that has changed, and those that are tied to it', async () => {
  const box = indexed({ ...sessions(), 'notes.json': {} });
  await settle();
  expect((await box.report()).opened).toEqual(['a.jsonl', 'b.jsonl', 'notes.json']);
  expect((await box.report()).opened).toEqual([]);
  box.write({ 'b.jsonl': renamed(idleSession().user('More').text, 'b') });
  await settle();
  expect((await box.report()).opened).toEqual(['b.jsonl']);
  box.write({ 'c.jsonl': sessions()['a.jsonl'] });
  await settle();
  expect(await box.report()).toMatchObject({ opened: ['a.jsonl', 'c.jsonl'], report: { requests: 8 } });
  expect((await box.report(undefined, { build: 'two' })).opened).toHaveLength(4);
});

test('a change of one log among many leaves the entries of the others as they were stored', async () => {
  const logs = Array.from({ length: 12 }, (_, nth) => [`${nth}.jsonl`, renamed(idleSession().text, `n${nth}`)]);
  const box = indexed(Object.fromEntries(logs));
  await settle();
  await box.report();
  const [settled] = box.stored();
  const before = readFileSync(settled);
  for (const changed of [[3], [3], [4, 5]]) {
    expect(readFileSync(settled).equals(before)).toBe(true);
    for (const nth of changed) {
      const log = idleSession()
        .user('More')
        .reply('m4', 'Ok', usage(31_100, readFileSync(box.path(logs[nth][0])).length));
      box.write({ [logs[nth][0]]: renamed(log.text, `n${nth}`) });
    }
    await settle();
    expect((await box.report()).opened).toEqual(changed.map((nth) => logs[nth][0]));
    expect(await box.report()).toEqual({ report: await reportOn(workspaceOf(), [box.path('.')]), opened: [] });
  }
  expect(readFileSync(settled).equals(before)).toBe(false);
});

test('a log whose calls have no time is priced again on the next day', async () => {
  const request = { model: 'claude-sonnet-5', messages: [user('Hello')] };
  const line = { request, response: { usage: { input_tokens: 9, output_tokens: 1 } } };
  const box = indexed({ ...sessions(), 'undated.jsonl': logText([line, line]) });
  await settle();
  await box.report(undefined, { nowMs: START_MS });
  expect((await box.report(undefined, { nowMs: START_MS + 1 })).opened).toEqual([]);
  expect((await box.report(undefined, { nowMs: START_MS + 86_400_000 })).opened).toEqual(['undated.jsonl']);
});

test('a damaged index, two reports at once and a folder that cannot be written cost only time', async () => {
  const box = indexed(sessions());
  await settle();
  const [{ report }, second] = await Promise.all([box.report(), box.report()]);
  expect(second.report).toEqual(report);
  const [file] = box.stored();
  const whole = readFileSync(file);
  await fc.assert(
    fc.asyncProperty(fc.nat(whole.length - 1), fc.boolean(), async (at, isCut) => {
      writeFileSync(file, isCut ? whole.subarray(0, at) : whole.with(at, whole[at] ^ 1));
      expect(await box.report()).toEqual({ report, opened: ['a.jsonl', 'b.jsonl'] });
    }),
    { ...SEEDED, numRuns: 20 },
  );
  rmSync(box.folder, { recursive: true });
  writeFileSync(box.folder, 'in the way');
  expect((await box.report()).report).toEqual(report);
});

test('the index is private, and forgets deleted logs and what a killed run left', async () => {
  const box = indexed(sessions());
  await settle();
  await box.report();
  const [file] = box.stored();
  if (process.platform !== 'win32')
    expect([box.folder, file].map((each) => statSync(each).mode & 0o077)).toEqual([0, 0]);
  expect(readFileSync(file, 'latin1')).toContain('b.jsonl');
  const leftOver = path.join(box.folder, '.prefix-lens-killed.tmp');
  writeFileSync(leftOver, '');
  utimesSync(leftOver, 0, 0);
  rmSync(box.path('b.jsonl'));
  await box.report();
  expect(box.stored()).toEqual([file]);
  expect(readFileSync(file, 'latin1')).not.toContain('b.jsonl');
});

test.each(['works', 'fails'])('a report is the same with a thread that %s', async (how) => {
  const box = sandbox({ ...sessions(), 'c.jsonl': sessions()['a.jsonl'], 'd.jsonl': FORMATS.codex.text });
  const counts = { read: 0, stopped: 0 };
  const thread = {
    async read(batch) {
      counts.read++;
      if (how === 'fails') throw new Error('Out of memory');
      return structuredClone(await readBatch(workspaceOf(), structuredClone(batch)));
    },
    stop: () => counts.stopped++,
  };
  const host = createNodeHost(wordCounter, undefined, { startThreads: (most) => (most > 0 ? [thread] : []) });
  Object.assign(host, { files: { ...host.files, stateOf: () => ({ sizeBytes: 1e8, stamp: undefined }) } });
  const paths = [box.path('.')];
  expect(await reportOn(new Workspace(host), paths)).toEqual(await reportOn(workspaceOf(), paths));
  expect(counts.read).toBeGreaterThan(1);
  expect(counts.stopped).toBe(1);
});

test('context is the same whether logs are read together, or apart on a thread', () =>
  fc.assert(
    fc.asyncProperty(fc.array(anyLog, { minLength: 3, maxLength: 3 }), async (logs) => {
      const own = logs.map((log, rank) => [`${rank}.jsonl`, renamed(log, `x${rank}`)]);
      const box = sandbox({ ...sessions(), ...Object.fromEntries(own), 'copy.jsonl': own[0][1] });
      let batches = 0;
      const read = async (batch) => (
        batches++,
        structuredClone(await readBatch(plainWorkspace(), structuredClone(batch)))
      );
      const host = createNodeHost(wordCounter, undefined, {
        startThreads: (most) => (most > 0 ? [{ read, stop() {} }] : []),
      });
      Object.assign(host, { files: { ...host.files, stateOf: () => ({ sizeBytes: 1e8, stamp: undefined }) } });
      const question = { paths: [box.path('.')], scenario: {} };
      expect(await contextOfPaths(new Workspace(host), question)).toEqual(
        await contextOfPaths(plainWorkspace(), question),
      );
      expect(batches).toBeGreaterThan(1);
    }),
    { ...SEEDED, numRuns: 20 },
  ));
