// However logs are split, copied, rotated or resumed, every command judges the same calls.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { librarySpecOf } from '../../../src/core/recipes/recipe-file';
import { totalUsd } from '../../../src/core/stepper/bill';
import { totalsOf } from '../../../src/core/stepper/totals';
import { checkTraffic } from '../../../src/service/check/check';
import { comparePaths } from '../../../src/service/compare';
import { contextOfPaths } from '../../../src/service/context';
import { checkFile } from '../../../src/service/editor/check';
import { OpenFile } from '../../../src/service/editor/open-file';
import { lintPaths } from '../../../src/service/lint';
import { AS_RECORDED } from '../../../src/service/preview/as-recorded';
import { missDetailOf } from '../../../src/service/preview/misses';
import { openPreview } from '../../../src/service/preview/open';
import { summaryOf } from '../../../src/service/preview/summary';
import { recommendForPaths } from '../../../src/service/recommend';
import { reportOn } from '../../../src/service/report';
import { SessionLog, usage } from '../support/claude-code';
import { SEEDED } from '../support/generate';
import { IMPORTS } from '../support/imports';
import { emptyHost } from '../support/preview';
import { analysisOf, at, body, logText, marked, user, words } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';
import { claudeCodeLogOf, claudeCodeScript, requestLogOf, requestScript, rounded } from '../support/traffic';

const RUNS = { ...SEEDED, numRuns: 4 };
const linesOf = (log: string) => log.split(/(?<=\n)/);
const filesOf = (...logs: string[][]) =>
  Object.fromEntries(logs.flatMap((lines, nth) => (lines.length > 0 ? [[`${9 - nth}.jsonl`, lines.join('')]] : [])));
const check = (paths: string[], recipe?: string) =>
  checkTraffic(workspaceOf(), { paths, recipe, scenario: {}, tolerance: 0 });
const turns = (count: number, pauseSeconds: number) => ({
  ttls: ['5m', '5m'],
  events: Array.from({ length: count }, () => ({ kind: 'turn', size: 40, pauseSeconds })),
});

async function opened(name: string, text: string) {
  const file = new OpenFile(emptyHost());
  file.text.set(text);
  return { file, context: { name, isSaved: true, isPrompt: false, config: {}, configFile: undefined } };
}

async function previewOn(name: string, text: string) {
  const { file, context } = await opened(name, text);
  await openPreview(file, { ...context, folder: undefined }, {});
  return file.preview!;
}

const previewTotals = async (name: string, text: string) =>
  totalsOf((await previewOn(name, text)).traffic.analysis.steps);

async function expectAgreement(log: string, files: Record<string, string>, { hasSameReplay = true } = {}) {
  const [whole, split] = [sandbox({ 'a.jsonl': log }), sandbox(files)];
  const [paths, scenario] = [[split.path('.')], {}];
  const { cost, waste } = await previewTotals(whole.path('a.jsonl'), log);
  for (const figures of [await reportOn(workspaceOf(), paths), await check(paths)])
    expect(rounded([figures.costUsd, figures.wasteUsd])).toEqual(rounded([totalUsd(cost), waste.costUsd]));
  expect((await contextOfPaths(workspaceOf(), { paths, scenario })).costUsd).toBeCloseTo(cost!.input, 6);

  const replayedUsd = async (named: string[]) =>
    (await comparePaths(workspaceOf(), { paths: named, scenario, specs: [] })).comparison.baseline.costUsd!;
  const { recipe } = (await recommendForPaths(workspaceOf(), { paths, scenario, requirements: { isLossless: true } }))
    .recommendation;
  expect(recipe.costBeforeUsd).toBeCloseTo(await replayedUsd(paths), 6);
  if (hasSameReplay) expect(recipe.costBeforeUsd).toBeCloseTo(await replayedUsd([whole.path('a.jsonl')]), 6);
  if (recipe.steps.length === 0) return;
  const steps = recipe.steps.map(({ title, spec, appliedBy }) => ({ title, spec, appliedBy }));
  whole.write({ 'recipe.json': { version: 1, steps } });
  // A check leaves out the steps that are the user's to take.
  const specs = [librarySpecOf({ steps })];
  const compared = await comparePaths(workspaceOf(), { paths, scenario, specs, recipeFile: whole.path('recipe.json') });
  const [all, ofLibrary] = compared.comparison.policies;
  expect(all.costUsd).toBeCloseTo(recipe.costAfterUsd!, 6);
  expect((await check(paths, whole.path('recipe.json'))).inputCostUsd).toBeCloseTo(ofLibrary.costUsd!, 6);
}

describe('every command agrees on a request log that is', () => {
  const SPLITS: Record<string, (lines: string[], cut: number) => string[][]> = {
    rotated: (lines, cut) => [lines.slice(0, cut), lines.slice(cut)],
    'rotated with an overlap': (lines, cut) => [lines.slice(0, cut + 1), lines.slice(cut)],
    'joined with a copy': (lines, cut) => [[...lines, ...lines.slice(0, cut + 1)]],
    copied: (lines, cut) => [lines.slice(0, cut), lines, lines],
    'dealt to two workers': (lines) => [0, 1].map((turn) => lines.filter((_, nth) => nth % 2 === turn)),
  };
  test.each(Object.keys(SPLITS))('%s', { timeout: 60_000 }, (how) =>
    fc.assert(
      fc.asyncProperty(requestScript, fc.nat(99), fc.boolean(), async (script, cut, hasIds) => {
        // A retry starts in the same second as the call that was refused, and only one file can show their order.
        const events = script.events.map((event) => (event.kind === 'reject' ? { ...event, kind: 'turn' } : event));
        const written = requestLogOf({ ...script, events });
        const log = hasIds || how === 'joined with a copy' ? written : written.replaceAll(/"id":"msg_\d+",/g, '');
        await expectAgreement(log, filesOf(...SPLITS[how](linesOf(log), cut % linesOf(log).length)));
      }),
      RUNS,
    ),
  );

  test('joined with a copy of itself, even where a call has no reply', async () => {
    const records = linesOf(requestLogOf(turns(4, 400))).map((line) => JSON.parse(line));
    const log = logText(records.with(3, { ...records[3], response: undefined }));
    const figuresOf = async (text: string) => {
      const { json, path } = sandbox({ 'a.jsonl': text });
      const [{ requests }] = (await json('analyze a.jsonl')).files;
      const { costUsd, wasteUsd } = await check([path('.')]);
      const { cost, waste } = await previewTotals(path('a.jsonl'), text);
      const { findings } = (await json('lint a.jsonl')).files[0];
      const { requests: shown, peakTokens } = summaryOf(await previewOn(path('a.jsonl'), text));
      const { file, context } = await opened(path('a.jsonl'), text);
      const { status } = await checkFile(file, { ...context, isEdited: false }, {});
      const analyzedUsd = requests.reduce((sum, request) => sum + request.costUsd, 0);
      return rounded([
        shown,
        peakTokens,
        status.text,
        analyzedUsd,
        costUsd,
        wasteUsd,
        cost,
        waste.costUsd,
        findings.map(({ message }) => message),
      ]);
    };
    expect(await figuresOf(log + log)).toEqual(await figuresOf(log));
  });

  test('joined with a copy of itself, where it has ids but no times', async () => {
    const records = linesOf(requestLogOf(turns(3, 10))).map((line) => ({ ...JSON.parse(line), timestamp: undefined }));
    const { json } = sandbox({ 'a.jsonl': logText([...records, ...records]) });
    expect((await json('report a.jsonl')).requests).toBe(records.length);
  });

  test('joined with a copy of itself, where chats share a prompt that expires', () => {
    const system = [marked(words(3000))];
    const chats = [0, 1, 2].map((nth) =>
      at(nth * 900, body({ system, messages: [user(`Question ${nth}`)] }), {
        id: `m${nth}`,
        usage: usage(0, 3010, 5, '5m'),
      }),
    );
    const wasteOf = (records) => totalsOf(analysisOf(records).steps).waste;
    expect(wasteOf(chats).wastefulRequests).toBe(2);
    expect(wasteOf([...chats, ...chats])).toEqual(wasteOf(chats));
  });

  test('long enough to be streamed', { timeout: 60_000 }, () => {
    const log = requestLogOf(turns(45, 400));
    return expectAgreement(log, filesOf(linesOf(log).slice(0, 24), linesOf(log).slice(22)));
  });
});

test('every command agrees on a Claude Code log that is resumed and copied', { timeout: 60_000 }, () =>
  fc.assert(
    fc.asyncProperty(claudeCodeScript, fc.nat(99), async (script, cut) => {
      const log = claudeCodeLogOf(script);
      const lines = linesOf(log);
      const ends = lines.flatMap((line, index) => (/"Answer \d+"/.test(line) ? index + 1 : []));
      // What the log lacks is sized from the usage of each file, so a replay of its opening alone may differ.
      await expectAgreement(log, filesOf(lines.slice(0, ends[cut % ends.length]), lines, lines), {
        hasSameReplay: false,
      });
    }),
    RUNS,
  ),
);

test.each(Object.keys(IMPORTS))('a copy of a log in the format %s is not paid for twice', async (format) => {
  const { text } = IMPORTS[format];
  const { path } = sandbox({ 'a.json': text, 'b.json': text });
  const [once, twice] = [[path('a.json')], [path('a.json'), path('b.json')]];
  expect((await reportOn(workspaceOf(), twice)).usage).toEqual((await reportOn(workspaceOf(), once)).usage);
});

describe('a miss on the first request of a log', () => {
  const rotated = linesOf(requestLogOf(turns(4, 1000)));
  const agent = new SessionLog().user('Start').reply('m0', 'One', usage(0, 30_000));
  const before = agent.lines.length;
  agent.seconds += 7200;
  const resumed = linesOf(agent.user('Go on').reply('m1', 'Two', usage(0, 30_100), { sessionId: 'next' }).text);

  test.each([
    ['rotated', rotated.slice(0, 3).join(''), rotated.slice(3).join('')],
    ['resumed', resumed.slice(0, before).join(''), resumed.slice(before).join('')],
  ])('that was %s is seen by lint, check and the editor', async (_, first, second) => {
    const { path } = sandbox({ 'a.jsonl': first, 'b.jsonl': second });
    const missesIn = ({ findings }) => findings.filter(({ rule }) => rule === 'ttl-expired');
    const linted = async (name: string) => (await lintPaths(workspaceOf(), { paths: [path(name)] })).files.at(-1)!;
    expect(missesIn(await linted('b.jsonl'))).toEqual([]);
    expect(missesIn(await linted('.'))).toMatchObject([{ request: 0 }]);
    const { file, context } = await opened(path('b.jsonl'), second);
    expect(missesIn((await checkFile(file, { ...context, isEdited: false }, {})) as never)).toMatchObject([
      { request: 0 },
    ]);
    expect((await check([path('.')])).wasteUsd).toBeCloseTo(
      totalsOf(analysisOf(first + second).steps).waste.costUsd!,
      6,
    );
  });

  test('is in the preview of a rotated log, which gives the request before it no number', async () => {
    const { path } = sandbox({ 'a.jsonl': rotated.slice(0, 3).join(''), 'b.jsonl': rotated[3] });
    const preview = await previewOn(path('b.jsonl'), rotated[3]);
    const whole = analysisOf(rotated.join('')).steps[3];
    expect(whole.waste.costUsd).toBeGreaterThan(0);
    expect(rounded(preview.traffic.analysis.steps[0].waste)).toEqual(rounded(whole.waste));
    expect(missDetailOf(preview, { index: 0, cause: 'ttl-expired' }).parentIndex).toBeUndefined();
  });

  test('is all that the preview counts of a resumed log that repeats the one before', async () => {
    const { path } = sandbox({ 'a.jsonl': resumed.slice(0, before).join(''), 'b.jsonl': agent.text });
    const { cost } = await previewTotals(path('b.jsonl'), agent.text);
    expect(cost).toEqual(analysisOf(agent.text).steps[1].cost);
  });
});

test.each([AS_RECORDED, { ...AS_RECORDED, ttl: '1h' }])(
  'the preview of a rotated log replays it from the cache that the log before left: %o',
  async (scenario) => {
    const lines = linesOf(requestLogOf(turns(6, 10), false));
    const [first, second] = [lines.slice(0, 3).join(''), lines.slice(3).join('')];
    const usagesOf = async (files, text: string) => {
      const preview = await previewOn(sandbox({ ...files, 'b.jsonl': text }).path('b.jsonl'), text);
      return (await preview.replay(scenario, {})).steps.map((step) => step.usage);
    };
    const rest = (await usagesOf({}, first + second)).slice(3);
    expect(rest[0].cacheRead).toBeGreaterThan(0);
    expect(await usagesOf({ 'a.jsonl': first }, second)).toEqual(rest);
  },
);
