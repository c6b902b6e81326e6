import path from 'node:path';
import { expect, test, vi } from 'vitest';
import { parseConfig } from '../../../src/core/config/config';
import { parseRecipe } from '../../../src/core/recipes/recipe-file';
import { recipeMiddleware } from '../../../src/library';
import { fixtureText, releasedProject } from './release';

async function findingsByFile(args: string) {
  const { files } = await releasedProject().json(args);
  return Object.fromEntries(
    files.map(({ path: file, findings }) => [file.split(path.sep).slice(1).join('/'), findings]),
  );
}

test('a configuration chooses the files of a folder', async () => {
  expect(Object.keys(await findingsByFile('lint configured')).sort()).toEqual([
    'alias.json',
    'examples/all.json',
    'examples/one.json',
    'five-markers.json',
    'in-house.json',
    'no-model.json',
    'prompts/system.md',
    'short.json',
  ]);
});

test('a configuration sets severities, ignores rules and names fallback models', async () => {
  const findings = await findingsByFile('lint configured');
  const rulesIn = (file: string) => findings[file].map(({ rule, severity }) => `${rule} ${severity}`).join();
  expect(rulesIn('short.json')).toContain('below-minimum error');
  expect(rulesIn('in-house.json')).toContain('context-window-exceeded warning');
  expect(rulesIn('five-markers.json')).not.toContain('too-many-breakpoints');
  expect(rulesIn('examples/one.json')).not.toContain('below-minimum');
  expect(findings['examples/all.json']).toEqual([]);
  expect(findings['short.json'].map(({ message }) => message).join()).toContain('Haiku 4.5');
});

test('a configuration sets the default model, aliases, prices and minimums', async () => {
  const project = releasedProject();
  const requestOf = async (args: string) => (await project.json(`analyze ${args}`)).files[0].requests[0];
  const { costUsd } = await requestOf('short.json --model claude-opus-4-7');
  expect((await requestOf('short.json')).costUsd).not.toBe(costUsd);
  expect((await requestOf('configured/no-model.json')).costUsd).toBe(costUsd);
  expect((await requestOf('configured/alias.json')).costUsd).toBe(costUsd);
  const { predicted, costUsd: dollarPerToken } = await requestOf('configured/in-house.json');
  expect(predicted.cacheWrite5m).toBeGreaterThan(0);
  expect(dollarPerToken).toBeCloseTo(predicted.input + predicted.cacheWrite5m);
});

test('a configuration names policies', async () => {
  const project = releasedProject();
  const named = await project.json('render chat.json --config configured/prefix-lens.config.json --policy production');
  expect(named).toEqual(await project.json('render chat.json --policy cap-tool-results+sliding-window:turns=2'));
  expect(named.messages).toHaveLength(5);
});

test('every probe of a probe file is placed or listed', async () => {
  const [atLast, atFifth, nowhere] = JSON.parse(fixtureText('project/chat.probes.json')).probes;
  const [{ probes, unplaced }] = (await releasedProject().json('recall chat.json --policy sliding-window:turns=2'))
    .files;
  expect(probes.filter(({ probe }) => !probe.isDerived)).toMatchObject([
    { probe: { ...atLast, request: 6 }, state: 'kept' },
    { probe: atFifth, state: 'lost', fromRequest: 4 },
  ]);
  expect(unplaced).toMatchObject([nowhere]);
});

const recordsOf = (log: string) =>
  log
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test("the recorder's log gives back each accepted request with its time and betas", async () => {
  const sent = ({ timestamp, betas, request: { model, system, messages } }) => ({
    timestamp,
    betas,
    model,
    system,
    messages,
  });
  const { stdout } = await releasedProject().run('render recorded.jsonl --all');
  const accepted = recordsOf(fixtureText('project/recorded.jsonl')).filter(({ response }) => !response.error);
  expect(recordsOf(stdout).map(sent)).toEqual(accepted.map(sent));
});

test("the recorder's log gives the usage of plain and streamed calls, and none for a rejected one", async () => {
  const project = releasedProject();
  const [{ requests, problems }] = (await project.json('analyze recorded.jsonl')).files;
  expect(problems).toEqual([]);
  expect(requests).toMatchObject([
    { id: 'msg_1', recorded: { input: 3, cacheRead: 0, cacheWrite5m: 1900, output: 20 } },
    { id: 'msg_2', recorded: { input: 3, cacheRead: 1900, cacheWrite5m: 380, output: 20 } },
    { id: 'msg_3', recorded: { cacheWrite5m: 2660, output: 20 }, miss: { serverReason: 'system_changed' } },
    { id: null, recorded: null },
  ]);
  expect(await project.json('report recorded.jsonl')).toMatchObject({
    requests: 3,
    usage: { input: 9, cacheRead: 1900, cacheWrite5m: 4940, cacheWrite1h: 0, output: 60 },
  });
});

test('a recipe opens with all that it says', () => {
  const text = fixtureText('project/lease.recipe.json');
  expect(parseRecipe(text)).toEqual({ ...JSON.parse(text), version: 2, templates: [] });
});

test('a recipe still splits the question off, moves the clock and places its breakpoints', async () => {
  const [{ request }] = recordsOf(fixtureText('project/lease.jsonl'));
  const next = vi.fn(async (_request) => new Response('{}'));
  const middleware = recipeMiddleware(releasedProject().path('lease.recipe.json'));
  const url = 'http://127.0.0.1/v1/messages';
  await middleware({ url, method: 'POST', headers: new Headers(), body: JSON.stringify(request) }, next);
  const { system, messages } = JSON.parse(next.mock.calls[0][0].body);
  const [clock, rules] = request.system.split('\n');
  const [lease, question] = request.messages[0].content.split('\n\n');
  const outline = (blocks) => blocks.map(({ text, cache_control }) => [text.trim(), Boolean(cache_control)]);
  expect(outline(system)).toEqual([[rules, true]]);
  expect(outline(messages.flatMap(({ content }) => content))).toEqual([
    [lease, true],
    [question, false],
    [clock, false],
  ]);
});

test('a stored spec that names "recommended" is read as all-trims, unless the name is the user\'s own', () => {
  const policiesOf = (policies) => parseConfig(JSON.stringify({ version: 1, policies })).policies;
  expect(policiesOf({ live: 'stable-tools + recommended' })).toEqual({ live: 'stable-tools +all-trims' });
  const own = { recommended: 'cap-tool-results', live: 'recommended' };
  expect(policiesOf(own)).toEqual(own);
  const steps = [{ title: 'Trim', spec: 'recommended', appliedBy: 'library' }];
  expect(parseRecipe(JSON.stringify({ version: 1, steps })).steps[0].spec).toBe('all-trims');
});
