// Live logs and paid calls, off the straight path. The API is a stand-in on loopback.
import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { sample } from '../support/profile.mjs';
import { body, chat, logText, user } from '../unit/support/requests';
import { DUMMY_KEY, loopbackApi, messageWith } from '../unit/support/sandbox';

const sentNow = (request) => logText([{ timestamp: new Date().toISOString(), request }]);
const probe = (word: string) => ({ question: `How many for ${word}?`, evidence: word, answer: '32' });
const request = sample('request-with-breakpoints.json');
const editor = useEditor({
  files: {
    'live.jsonl': logText([chat(1)]),
    'request.json': request,
    'accepted.json': request,
    'asked.jsonl': logText([chat(1), chat(2)]),
    'asked.probes.json': JSON.stringify({ version: 1, probes: ['q0', 'q1', 'q2'].map(probe) }),
  },
});
const append = (name: string, text: string) => appendFileSync(path.join(editor().workspace, name), text);
const page = () => editor().webview().locator('body').innerText();
const statusBar = () => editor().statusBarText();
const notifications = async () => (await editor().notifications()).join('\n');
const dialog = () =>
  editor()
    .page.getByRole('dialog', { name: /Send to the API|Warning/ })
    .innerText();
const agree = () => editor().page.getByRole('button', { name: 'Send', exact: true }).click();

test('a log that is open only as a preview has a countdown, which a side call leaves', async () => {
  // The menu has our items once the side bar has our view.
  await editor().page.getByRole('heading', { name: 'Transcripts' }).waitFor();
  await editor().page.getByRole('treeitem', { name: 'live.jsonl' }).click({ button: 'right' });
  await editor().page.getByRole('menuitem', { name: 'Preview Trims' }).hover();
  await editor().press('Enter');
  await expect.poll(statusBar).toContain('tokens');
  append('live.jsonl', sentNow(chat(2)));
  await expect.poll(statusBar).toMatch(/\d:\d\d left/);
  append('live.jsonl', sentNow(body({ model: 'claude-haiku-4-5', messages: [user('Name this chat')] })));
  await expect.poll(page).toContain('3 requests');
  expect(await statusBar()).toMatch(/k tokens.*\d:\d\d left/);
});

test('closing the text tab leaves the warning in the preview', async () => {
  await editor().closeAll();
  await editor().openFile('request.json');
  await editor().runCommand('Prefix Lens: Preview Trims');
  await expect.poll(page).toContain('requests');
  await editor().openFile('request.json');
  await editor().goTo(request.split('\n').findIndex((line) => line.includes("This week's notes")) + 1, 18);
  await editor().type('X');
  await editor().save();
  await expect.poll(() => editor().page.locator('.tab.dirty').count()).toBe(0);
  await expect.poll(page).toContain('This edit loses');
  await editor()
    .page.getByRole('tab', { name: /^request.json/ })
    .click({ button: 'middle' });
  await expect.poll(() => editor().tabs()).toHaveLength(1);
  await editor().page.waitForTimeout(1500);
  expect(await page()).toContain('This edit loses');
  await editor().openFile('request.json');
  await expect.poll(() => editor().problems()).toEqual([expect.stringContaining('This edit loses')]);
});

test('paid calls: the agreed plan is sent once, with signs of life, and its results are shown', async () => {
  const held: (() => void)[] = [];
  const api = await loopbackApi(({ url, number }, response) => {
    if (url.includes('count_tokens')) return { input_tokens: 43_210 };
    if (number > 0) return messageWith('It is 32.');
    held.push(() => response.end(JSON.stringify(messageWith('I think 132 amps'))));
  });
  await editor().closeAll();
  await editor().updateSettings({ 'prefixLens.baseUrl': api.baseUrl });
  await editor().openFile('asked.jsonl');
  await editor().runCommand('Prefix Lens: Write Real Summaries');
  await expect.poll(notifications).toContain('This policy needs no summary');

  await editor().runCommand('Prefix Lens: Ask the Probes');
  await expect.poll(dialog).toContain('in 2 calls');
  // The third probe now has its evidence, but was not agreed to.
  append('asked.jsonl', logText([chat(3)]));
  await expect.poll(page).toContain('3 requests');
  await agree();
  await editor().page.getByText('Anthropic API key').waitFor();
  await editor().answer(DUMMY_KEY);
  await expect.poll(notifications).toMatch(/call 1 of 2, waiting for \d+ s/);
  await editor().runCommand('Prefix Lens: Ask the Probes');
  await expect.poll(notifications).toContain('A job is already calling the API');
  await expect.poll(() => held).toHaveLength(1);
  held[0]();
  await expect.poll(notifications).toContain('The model answered 1 of 2 probes correctly.');
  expect(api.calls).toHaveLength(2);
  await expect.poll(page).toContain('I think 132 amps');
  await editor().page.getByRole('button', { name: 'Show Answers' }).click();
  await expect.poll(() => editor().visibleText()).toMatch(/Wrong, from turn 1.*\nExpected: 32\nAnswered: I think 132/);
  await editor().runCommand('View: Revert and Close Editor');

  await editor().closeAll();
  await editor().openFile('request.json');
  await editor().runCommand('Prefix Lens: Count Tokens');
  await expect.poll(dialog).toContain('It is free');
  await agree();
  await expect.poll(statusBar).toMatch(/43(\.2)?k tokens/);
  await expect
    .poll(() => editor().webview().getByLabel('The file as recorded').innerText())
    .toMatch(/43\.2k\s.*counted by the API/);
});

test('an accepted edit outlives a reload, and is then what edits are judged against', async () => {
  const env = { PATH: process.env.PATH, HOME: editor().home };
  for (const args of ['init', 'add accepted.json', '-c user.name=test -c user.email=test@example.com commit -m One'])
    execFileSync('git', args.split(' '), { cwd: editor().workspace, env, stdio: 'pipe' });
  const line = request.split('\n').findIndex((text) => text.includes("This week's notes")) + 1;
  await editor().closeAll();
  await editor().openFile('accepted.json');
  await editor().goTo(line, 18);
  await editor().type('X');
  await editor().save();
  await expect.poll(() => editor().problems()).toEqual([expect.stringContaining('This edit loses')]);
  await editor().runCommand('Prefix Lens: Accept as Baseline');
  await expect.poll(() => editor().problems()).toEqual([]);
  await editor().reload();
  await editor().openFile('accepted.json');
  // Back to the text in HEAD, which is a loss only against the accepted edit.
  await expect.poll(statusBar).toContain('tokens');
  await editor().goTo(line, 18);
  await editor().press('Delete');
  await expect.poll(() => editor().problems()).toEqual([expect.stringContaining('This edit loses')]);
});
