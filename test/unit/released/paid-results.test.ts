import { expect, test } from 'vitest';
import { failure, loopbackApi } from '../support/sandbox';
import { fixtureText, released, releasedProject } from './release';

const paidPartOf = ({ tokens, written, answers }) =>
  tokens ??
  written?.map(({ request, purpose, text, latencyMs }) => ({ request, purpose, text, latencyMs })) ??
  answers.map(({ text }) => text);

const refusingApi = () => loopbackApi((_, response) => failure(response, 400));

test.each(Object.entries(released('paid-results')))('%s is not paid for again', async (args, paid) => {
  const api = await refusingApi();
  const { stdout, stderr } = await releasedProject().run(`${args} --counter estimate --yes --json`, api.env);
  expect({ calls: api.calls.length, stderr }).toEqual({ calls: 0, stderr: '' });
  expect(paidPartOf(JSON.parse(stdout))).toEqual(paid);
});

test.each(['count chat.json', 'summarize chat.json --policy state-block:every=2', 'ask chat.json'])(
  'without the store, %s does call',
  async (args) => {
    const api = await refusingApi();
    await releasedProject({ hasResults: false }).run(`${args} --yes`, api.env);
    expect(api.calls).not.toEqual([]);
  },
);

test('the store is found in XDG_CACHE_HOME', async () => {
  const [project, api] = [releasedProject({ hasResults: false }), await refusingApi()];
  project.write({ 'cache/prefix-lens/results.jsonl': fixtureText('results.jsonl') });
  const { tokens } = await project.json('count chat.json', { ...api.env, XDG_CACHE_HOME: project.path('cache') });
  expect(tokens).toBe(released('paid-results')['count chat.json']);
});

test('render puts a stored text in place of the placeholder', async () => {
  const args = 'chat.json --policy state-block:every=2';
  const { stdout } = await releasedProject().run(`render ${args}`);
  for (const { text } of released('paid-results')[`summarize ${args}`]) expect(stdout).toContain(text);
  expect(stdout).not.toContain('PLACEHOLDER');
});

test('a new result is added to the stored ones', async () => {
  const [project, api] = [releasedProject(), await loopbackApi(() => ({ input_tokens: 7 }))];
  expect((await project.json('count short.json --yes', api.env)).tokens).toBe(7);
  expect((await project.json('count chat.json --yes', api.env)).tokens).toBe(
    released('paid-results')['count chat.json'],
  );
  expect(api.calls).toHaveLength(1);
});
