// What every adapter relies on: one answer to one question, and jobs that stop and go on.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Stepper } from '../../../src/core/stepper/stepper';
import { analyzeFiles } from '../../../src/service/analyze';
import { comparePaths } from '../../../src/service/compare';
import { checkFile } from '../../../src/service/editor/check';
import { OpenFile } from '../../../src/service/editor/open-file';
import { lintPaths } from '../../../src/service/lint';
import { AS_RECORDED } from '../../../src/service/preview/as-recorded';
import { openPreview } from '../../../src/service/preview/open';
import { queriesOf } from '../../../src/service/preview/queries';
import { recallInPaths } from '../../../src/service/recall';
import { recommendForPaths } from '../../../src/service/recommend';
import { reportOn } from '../../../src/service/report';
import { Workspace } from '../../../src/service/workspace';
import { idleSession, usage } from '../support/claude-code';
import { emptyHost, previewOf } from '../support/preview';
import { at, chat, exact, logText } from '../support/requests';
import { sandbox } from '../support/sandbox';

const CONTEXT = { name: 'a.jsonl', isSaved: false, isPrompt: false, config: {}, isEdited: false };
const lineOf = (turn: number, fields = {}) =>
  at(turn, chat(turn + 1, fields), { id: `r${turn}`, usage: usage(0, 3000 + turn * 600) });
const logOf = (calls: number) => logText(Array.from({ length: calls }, (_, turn) => lineOf(turn)));

function countSteps() {
  const spy = vi.spyOn(Stepper.prototype, 'step');
  onTestFinished(() => spy.mockRestore());
  return () => spy.mock.calls.length;
}

/** A host that yields after every call, and a watch that is cancelled once `isTime` says so. */
function cancelling(isTime: () => boolean) {
  const controller = new AbortController();
  const host = Object.assign(emptyHost(), {
    isDueToYield: () => true,
    yieldToEvents: async () => {
      if (isTime()) controller.abort(new Error('Cancelled.'));
    },
  });
  return { host, watch: { signal: controller.signal } };
}

describe('a job stops at the call after which it is cancelled', () => {
  const scenario = {};
  const requirements = { recallFloor: 0 };
  test.each([
    ['analyze', 5, (workspace, files, watch) => analyzeFiles(workspace, { files, scenario }, watch).next()],
    ['lint', 5, (workspace, paths, watch) => lintPaths(workspace, { paths }, watch)],
    ['report', 5, (workspace, paths, watch) => reportOn(workspace, paths, watch)],
    ['compare', 50, (workspace, paths, watch) => comparePaths(workspace, { paths, scenario }, watch)],
    [
      'recommend',
      50,
      (workspace, paths, watch) => recommendForPaths(workspace, { paths, scenario, requirements }, watch),
    ],
    [
      'recall',
      30,
      (workspace, paths, watch) => recallInPaths(workspace, { paths, scenario, spec: 'unbounded' }, watch),
    ],
  ])('%s', async (_, last, run) => {
    const steps = countSteps();
    const { host, watch } = cancelling(() => steps() >= last);
    const probes = {
      version: 1,
      probes: [{ question: 'q', evidence: chat(1).system[0].text.slice(0, 20), answer: 'a' }],
    };
    const { path } = sandbox({ 'a.jsonl': logOf(20), 'a.probes.json': probes });
    await expect(run(new Workspace(host), [path('a.jsonl')], watch)).rejects.toThrow('Cancelled.');
    expect(steps()).toBe(last);
  });
});

test('a replay that one view cancels is finished, not started again, by the next', async () => {
  const { host, watch } = cancelling(() => steps() >= 5);
  const session = previewOf(logOf(20), exact(), host);
  const steps = countSteps();
  await expect(session.replay(AS_RECORDED, watch)).rejects.toThrow('Cancelled.');
  const resumed = await session.replay(AS_RECORDED, {});
  expect(steps()).toBe(20);
  expect(resumed.steps).toEqual((await previewOf(logOf(20)).replay(AS_RECORDED, {})).steps);
});

test.each([
  ['a request log', logOf(20), logText([lineOf(20)])],
  [
    'a Claude Code log',
    idleSession().text,
    idleSession().user('More').reply('m9', 'Ok', usage(31_100, 50)).text.slice(idleSession().text.length),
  ],
])('%s that grows by a call costs one step for the editor and one for the preview', async (_, first, added) => {
  const open = async (file: OpenFile, text: string) => {
    file.text.append(text);
    const { findings, status } = await checkFile(file, CONTEXT, {});
    await openPreview(file, CONTEXT, {});
    return { findings, status, misses: queriesOf(file.preview).misses(null) };
  };
  const file = new OpenFile(emptyHost());
  await open(file, first);
  const steps = countSteps();
  const grown = await open(file, added);
  expect(steps()).toBe(2);
  expect(grown).toEqual(await open(new OpenFile(emptyHost()), first + added));
});

test('on another model, Request, Compare and the command line show one change against one base', async () => {
  const [spec, model] = ['token-window:budget=3000,trimTo=1500', 'claude-opus-5-5'];
  const scenario = { ...AS_RECORDED, spec, model };
  const queries = queriesOf(previewOf(chat(30)));
  const overview = await queries.overview(scenario, {});
  const view = await queries.compare({ scenario, extraSpecs: [] }, {});
  const paths = [sandbox({ 'a.json': chat(30) }).path('a.json')];
  const { comparison } = await comparePaths(new Workspace(emptyHost()), { paths, scenario: { model }, specs: [spec] });
  const costs = [comparison.baseline.costUsd, comparison.policies[0].costUsd];
  expect(costs[0]).toBeGreaterThan(0);
  expect([overview.baselineUsd, overview.costUsd]).toEqual(costs);
  expect([view.baseline.costUsd, view.policies.find(({ score }) => score.spec === spec).score.costUsd]).toEqual(costs);
  expect([overview.baseName, view.recipe.costBeforeUsd]).toEqual(['as recorded on Opus 5.5', costs[0]]);
});

test("a conversation that ends on another vendor's model shows what its Claude calls cost, and their miss", async () => {
  const claude = [lineOf(0), lineOf(1)];
  const mixed = queriesOf(previewOf(logText([...claude, lineOf(2, { model: 'llama-4' })])));
  const { costUsd } = await queriesOf(previewOf(logText(claude))).overview(AS_RECORDED, {});
  expect(await mixed.overview(AS_RECORDED, {})).toMatchObject({
    isSimulated: true,
    costUsd: null,
    leastCostUsd: costUsd,
    unpricedText: 'No cost is known for 1 of 3 requests (to llama-4), so the total is a lower bound.',
    missIndexes: expect.arrayContaining([1]),
  });
  expect((await mixed.overview({ ...AS_RECORDED, spec: 'unbounded' }, {})).leastCostUsd).toBeGreaterThan(0);
});
