import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { sample } from '../support/profile.mjs';

const editor = useEditor({
  files: {
    'chat.json': sample('support-chat.json'),
    'agent.jsonl': sample('agent-loop.jsonl'),
    'package.json': '{ "name": "app" }',
  },
});
const view = () => editor().webview();
const totals = () => view().getByRole('status', { name: 'Totals' }).innerText();
const blocks = () => view().getByRole('tree').innerText();
const page = () => view().getByRole('main').innerText();
const field = (label: string) => view().getByLabel(label, { exact: true });
const tab = (name: string) => view().getByRole('tab', { name }).click();
const click = (name: string | RegExp) => view().getByRole('button', { name }).first().click();

test('a file that is no transcript gets one message when asked for', async () => {
  await editor().openFile('package.json');
  await editor().runCommand('Prefix Lens: Preview Trims');
  await expect.poll(() => editor().notifications()).toEqual([expect.stringContaining('This is not a transcript')]);
  expect(await editor().tabs()).toEqual(['package.json']);
  await editor().runCommand('Notifications: Clear All Notifications');
});

test('the title button opens on the largest waste, and its button previews the remedy', async () => {
  await editor().openFile('chat.json');
  await editor().page.getByRole('button', { name: 'Preview Trims' }).click();
  await expect.poll(totals).toContain('60 requests');
  await click('Preview the window');
  await expect.poll(totals).toMatch(/\$[\d.]+ → \$[\d.]+ \(-\d+%\)/);
  await expect.poll(blocks).toMatch(/Breakpoint 1[^]*pinned[^]*\d+ messages dropped[^]*Breakpoint 2/);
});

test('trimming every turn costs more, and trimming in steps less', async () => {
  await field('Policy').selectOption('sliding-window');
  await expect.poll(totals).toMatch(/\(\+\d+%\)/);
  await expect.poll(page).toMatch(/This trim rewrites [\d,]+ cached tokens/);
  await field('step').fill('20');
  await expect.poll(totals).toMatch(/\(-\d+%\)/);
});

test('a bad value names its key', async () => {
  await field('turns').fill('0');
  await expect.poll(() => view().getByRole('alert').innerText()).toContain('turns must be a whole number from 1');
  await field('turns').fill('20');
});

test('another model flags a breakpoint under its minimum, and the caching control moves the breakpoints', async () => {
  await field('Model').selectOption({ label: 'Haiku 4.5' });
  await expect.poll(blocks).toContain('UNDER the minimum of 4,096');
  await field('Model').selectOption('');
  await field('Caching').selectOption('automatic');
  await field('TTL').selectOption('1h');
  await expect.poll(blocks).toContain('Breakpoint 1 (automatic) · 1h');
  await field('Caching').selectOption('as-written');
  await field('TTL').selectOption('');
});

test('the keyboard alone picks a request, opens a block and changes the tab', async () => {
  const focused = () =>
    view()
      .locator(':focus')
      .evaluate((element) => element.getAttribute('role'));
  const tabTo = async (role: string, keys = 'Tab') => {
    for (let presses = 0; presses < 30 && (await focused()) !== role; presses++) await editor().press(keys);
    expect(await focused()).toBe(role);
  };
  await field('Policy').focus();
  await tabTo('slider');
  for (const key of ['Home', 'ArrowRight']) await editor().press(key);
  await expect.poll(page).toContain('Request 1\n');
  await tabTo('tree');
  await editor().press('Enter');
  await expect.poll(() => view().locator('pre').innerText()).toContain('You are the support agent');
  await expect.poll(() => editor().visibleText()).toContain('You are the support agent');
  await tabTo('slider', 'Shift+Tab');
  await editor().press('End');
  await tabTo('tab', 'Shift+Tab');
  await editor().press('ArrowRight');
  await view().getByRole('table', { name: 'Policies' }).waitFor();
});

test('Compare sorts, projects, recommends, plans and exports', async () => {
  const rows = () => view().getByRole('table', { name: 'Policies' }).locator('tbody tr').allInnerTexts();
  await click('Cost');
  const costs = (await rows()).map((row) => Number(/\$([\d.]+)/.exec(row)![1]));
  expect(costs).toEqual(costs.toSorted((a, b) => a - b));
  await field('Project to').fill('200');
  await expect.poll(page).toContain('A projection: 60 of these 200 requests happened');
  await field('Project to').fill('');
  await field('Recall floor, %').fill('0');
  await click('Find the cheapest');
  await expect.poll(page).toMatch(/Ship token-window.*becomes/);
  await field('Budget per conversation, $').fill('0.06');
  await expect.poll(page).toMatch(/Use a window of [\d,]+ tokens/);
  await click('CSV');
  await expect.poll(() => editor().page.locator('.view-lines').first().innerText()).toMatch(/^policy,cost/m);
});

test('a probe from a selection is scored in Recall', async () => {
  await editor().openFile('chat.json');
  const lines = sample('support-chat.json').split('\n');
  const line = lines.findIndex((text) => text.includes('has just told me'));
  await editor().goTo(line + 1, lines[line].indexOf('has just told me') + 1);
  for (let pressed = 0; pressed < 'has just told me'.length; pressed++) await editor().press('Shift+ArrowRight');
  await editor().runCommand('Prefix Lens: Add Probe from Selection');
  await editor().answer('What did the electrician say?');
  await editor().page.getByText('Words that a right answer contains').waitFor();
  await editor().answer('32 A');
  await tab('Recall');
  await expect
    .poll(() => view().getByRole('table', { name: 'Probes' }).innerText())
    .toMatch(/What did the electrician say\? has just told me\s+✕ lost\s+40\s+59/);
  expect((await page()).match(/sliding-window:.*step=20/g)).toHaveLength(1);
  expect(await page()).toContain('Recall falls most steeply below');
  expect(JSON.parse(readFileSync(path.join(editor().workspace, 'chat.probes.json'), 'utf8'))).toEqual({
    version: 1,
    probes: [{ question: 'What did the electrician say?', evidence: 'has just told me', answer: '32 A' }],
  });
  await editor().runCommand('Notifications: Clear All Notifications');
});

test('the preview comes back after a reload, and its body opens as a diff', async () => {
  await tab('Request');
  await editor().reload();
  await expect.poll(() => field('step').inputValue()).toBe('20');
  await click('Diff');
  await expect.poll(() => editor().tabs()).toContainEqual(expect.stringContaining('Request 59: original ↔ trimmed'));
  expect(readFileSync(path.join(editor().workspace, 'chat.json'), 'utf8')).toBe(sample('support-chat.json'));
});

test('a miss leads from the list to its block', async () => {
  await editor().openFile('agent.jsonl');
  await editor().runCommand('Prefix Lens: Preview Trims');
  await click('Show the misses');
  await expect.poll(page).toMatch(/Cache expired[^]*Request 10[^]*Tool order changed[^]*Request 6/);
  await click(/Request 6/);
  await expect.poll(page).toMatch(/First difference: tools\[\d\]/);
  await editor().runCommand('View: Focus First Editor Group');
  await expect.poll(() => editor().statusBarText()).toMatch(/Ln 7, Col \d{2,}/);
});
