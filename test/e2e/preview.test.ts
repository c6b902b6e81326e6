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
const enter = async (label: string, text: string) => {
  await field(label).fill(text);
  await field(label).press('Enter');
};
const tab = (name: string) => view().getByRole('tab', { name }).click();
const click = (name: string | RegExp) => view().getByRole('button', { name }).first().click();

test('a file that is no transcript gets one message when asked for', async () => {
  await editor().openFile('package.json');
  await editor().runCommand('Prefix Lens: Preview Trims');
  await expect.poll(() => editor().notifications()).toEqual([expect.stringContaining('This is not a transcript')]);
  expect(await editor().tabs()).toEqual(['package.json']);
  await editor().runCommand('Notifications: Clear All Notifications');
});

test('the title button opens on the answer, and a click previews the trim that it prices', async () => {
  await editor().openFile('chat.json');
  await editor().page.getByRole('button', { name: 'Preview Trims' }).click();
  await expect.poll(page).toMatch(/60 requests[^]*Change nothing[^]*may forget 1 of 2 facts/);
  await click('Preview the trim');
  await expect.poll(totals).toMatch(/\$[\d.]+ → \$[\d.]+ \(-\d+%\)/);
  await expect.poll(blocks).toMatch(/Breakpoint 1[^]*pinned[^]*\d+ messages dropped[^]*Breakpoint 2/);
});

test('trimming every turn costs more, and trimming in steps less', async () => {
  await field('Policy').selectOption('sliding-window');
  await expect.poll(totals).toMatch(/\(\+\d+%\)/);
  await expect.poll(page).toMatch(/This trim rewrites [\d,]+ cached tokens/);
  await enter('at a time', '20');
  await expect.poll(totals).toMatch(/\(-\d+%\)/);
});

test('a refused number changes nothing', async () => {
  const before = await totals();
  await enter('turns', '0');
  await expect.poll(() => view().getByRole('alert').innerText()).toBe('Not applied: give a whole number from 1.');
  expect(await totals()).toBe(before);
  await field('turns').press('Escape');
  await expect.poll(() => field('turns').inputValue()).toBe('20');
});

test('another model flags a breakpoint under its minimum, and the caching control moves the breakpoints', async () => {
  await field('Model').selectOption({ label: 'Haiku 4.5' });
  await expect.poll(blocks).toContain('under the minimum of 4,096');
  await field('Model').selectOption('');
  await field('Breakpoints').selectOption('automatic');
  await field('Lifetime').selectOption('1h');
  await expect.poll(blocks).toMatch(/Breakpoint 1 \(automatic\) .* for 1 hour/);
  await field('Breakpoints').selectOption('as-written');
  await field('Lifetime').selectOption('');
});

test('the keyboard alone picks a request, opens a block and changes the tab', async () => {
  const focused = () =>
    view()
      .locator(':focus')
      .first()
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
  await expect.poll(() => view().getByRole('tree').locator('pre').innerText()).toContain('You are the support agent');
  await tabTo('slider', 'Shift+Tab');
  await editor().press('End');
  await tabTo('tab', 'Shift+Tab');
  for (const key of ['ArrowRight', 'ArrowRight']) await editor().press(key);
  await view().getByRole('table', { name: 'Policies' }).waitFor();
});

test('Compare sorts, projects, recommends, plans and exports', async () => {
  const rows = () => view().getByRole('table', { name: 'Policies' }).locator('tbody tr').allInnerTexts();
  await click('Cost');
  const costs = async () => (await rows()).map((row) => Number(/\$([\d.]+)/.exec(row)![1]));
  await expect.poll(costs).toEqual((await costs()).toSorted((a, b) => a - b));
  await enter('Project to', '200');
  await expect.poll(page).toContain('A projection: 60 of these 200 requests happened');
  await enter('Project to', '');
  await enter('Facts to keep, %', '0');
  await expect
    .poll(() => view().getByRole('region', { name: 'Recommend' }).innerText())
    .toMatch(/Save \$[^]*drops content/);
  await enter('Budget per conversation, $', '0.06');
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
  // A slow answer that began before the probe was read is marked as stale, and is not worked out again by itself.
  const facts = async () => {
    const refresh = view().getByRole('tabpanel').getByRole('button', { name: 'Work it out again' });
    if (await refresh.isVisible()) await refresh.click();
    return view().getByRole('table', { name: 'Facts', exact: true }).innerText();
  };
  await expect.poll(facts).toMatch(/What did the electrician say\? has just told me\s+✕ lost\s+40\s+59/);
  expect((await page()).match(/Keep the last 20 turns, in steps of 20/g)).toHaveLength(1);
  expect(await page()).toContain('Your probes are lost fastest below');
  expect(JSON.parse(readFileSync(path.join(editor().workspace, 'chat.probes.json'), 'utf8'))).toEqual({
    version: 2,
    probes: [{ question: 'What did the electrician say?', evidence: 'has just told me', answer: '32 A' }],
  });
  await editor().runCommand('Notifications: Clear All Notifications');
});

test('the preview comes back after a reload, and its body opens as a diff', async () => {
  await tab('Request');
  await editor().reload();
  await expect.poll(() => field('at a time').inputValue()).toBe('20');
  await click('Diff with the original');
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
  await view()
    .getByRole('region', { name: 'Tool order changed' })
    .getByRole('button', { name: 'Show in the file' })
    .click();
  await expect.poll(() => editor().tabs()).toContain('Line 7 of agent.jsonl');
  await editor().runCommand('View: Focus First Editor Group');
  await expect.poll(() => editor().visibleText()).toContain('"name": "search_files"');
  await editor().runCommand('View: Close Editor');
});

test('Open With shows a log at full width, where its recipe is shipped and its source is a click away', async () => {
  await editor().runCommand('View: Revert and Close Editor');
  await editor().runCommand('View: Close Saved Editors in Group');
  await editor().runCommand('View: Join All Editor Groups');
  await editor().openFile('agent.jsonl');
  await editor().runCommand('View: Reopen Editor With...');
  await editor().pick('Prefix Lens');
  await click('Ship this');
  await click('Anthropic SDK');
  await expect.poll(page).toContain("recipeMiddleware('prefix-lens.recipe.json')");
  const { version, steps } = JSON.parse(readFileSync(path.join(editor().workspace, 'prefix-lens.recipe.json'), 'utf8'));
  expect([version, steps[0].title]).toEqual([2, expect.stringMatching(/tools/i)]);
  await tab('Request');
  await field('Search this request').fill('read_file');
  await editor().reload();
  await expect.poll(() => field('Search this request').inputValue()).toBe('read_file');
  await click('Show the file');
  await editor().page.locator('.monaco-editor[data-uri$="/agent.jsonl"]').waitFor();
  await enter('Diff with request', '2');
  await expect.poll(() => editor().tabs()).toContainEqual(expect.stringContaining('Request 2 ↔ request 13'));
});
