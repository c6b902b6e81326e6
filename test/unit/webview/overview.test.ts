// @vitest-environment happy-dom
import { screen, waitFor } from '@testing-library/preact';
import { expect, test } from 'vitest';
import { overviewOf } from '../../../src/service/preview/overview';
import { recipeOf } from '../../../src/service/preview/recommend';
import { conversation, logOf } from '../library/support';
import { idleSession, SessionLog, usage } from '../support/claude-code';
import { LONG, conversation as openAiConversation } from '../support/openai';
import { previewOf } from '../support/preview';
import { logText, words } from '../support/requests';
import { markedLog } from '../support/marked-log';
import { unreadTrace } from '../support/unread-trace';
import { click, openPage, panel, sees, showTab } from './page';

function expectNoAllClear() {
  expect(panel().textContent).not.toContain('Change nothing');
  expect(screen.getByRole('region', { name: 'What to change' }).className).toContain('is-unsettled');
}

test('the headline does not wait for the trims, and they do not change it', async () => {
  const { text } = new SessionLog().user('Hi').reply('m', 'Hello', usage(20_000, 0));
  let finish!: () => void;
  const held = new Promise<void>((resolve) => (finish = resolve));
  const recipe = async (params) => {
    if (params.withTrims) await held;
    return recipeOf(previewOf(text), params, {});
  };
  await openPage(text, { tab: 'Overview' }, { recipe });
  await sees('Trying what trimming would save');
  await sees('Change nothing');
  finish();
  await waitFor(() => expect(panel().textContent).not.toContain('Trying what trimming would save'));
  await sees('Change nothing');
});

test('waste that no change wins back is not called fine', async () => {
  const log = idleSession();
  const recipe = async (params) => ({
    ...(await recipeOf(previewOf(log.text), params, {})),
    verdict: 'change-nothing',
    headline: '$0.12 was wasted, but no change that was tried wins it back.',
    steps: [],
    further: [],
  });
  await openPage(log.text, {}, { recipe });
  await sees('$0.12 was wasted, but no change that was tried wins it back');
  expectNoAllClear();
});

test('a log with usage alone gets no advice, trim or projection, and says why', async () => {
  const scenario = { spec: 'sliding-window', caching: 'as-written' } as const;
  await openPage(unreadTrace(4), { scenario, projectedTurns: 100 });
  for (const tab of ['Overview', 'Layers', 'Compare', 'Recall']) {
    showTab(tab);
    await sees('so it cannot be replayed');
    expect(panel().textContent).not.toMatch(/Change nothing|Project to/);
  }
  showTab('Request');
  await sees('Request 3');
  expect(screen.queryByRole('combobox', { name: 'Policy' })).toBeNull();
  await expect(overviewOf(previewOf(unreadTrace(4)), scenario, {})).rejects.toThrow('cannot be replayed');
});

test('a log of hours gives the saving over 30 days, as a projection', async () => {
  await openPage(logText(markedLog()), { tab: 'Overview' });
  await sees(/saves about \$[\d.,]+ in 30 days\. This is a projection/);
});

test('a saving far above the waste is explained', async () => {
  const system = (turn) => `Current time: 2026-12-01 09:0${turn}\n${words(3000)}`;
  const unmarked = conversation(6, (turn) => ({ system: system(turn), messages: [{ role: 'user', content: 'Hi' }] }));
  await openPage(logOf(unmarked), { tab: 'Overview' });
  await sees('wasted, because waste counts only what the cache could have served');
});

test('the figures of a model that promises no hit are called a best case', async () => {
  await openPage(logText(openAiConversation(3, () => LONG, { model: 'gpt-4o' })), { tab: 'Overview' });
  await screen.findByText('cached, at most');
  await screen.findByText('estimated cost, at best');
});

test('a saving within the waste needs no explanation', async () => {
  await openPage(idleSession().text, { tab: 'Overview' });
  await sees('Replayed on this file');
  expect(panel().textContent).not.toContain('waste counts only');
});

test('a warning that the API would reject the newest request leads to that request', async () => {
  const { text } = idleSession();
  const overview = async (scenario) => ({
    ...(await overviewOf(previewOf(text), scenario, {})),
    warnings: [{ text: 'The API would reject it.' }],
  });
  await openPage(text, { tab: 'Request', index: 1 }, { overview });
  await sees('Request 1');
  await click('Show');
  await sees('Request 3');
});

test('a log without prices is charted in tokens', async () => {
  await openPage(idleSession().text.replaceAll('claude-opus-4-7', 'claude-unheard-of-9'));
  expect(await screen.findByRole('region', { name: 'Size of each request' })).toBeTruthy();
  expect(screen.queryByRole('region', { name: 'Cost of each request' })).toBeNull();
});
