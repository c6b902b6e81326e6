// Logs that grow or are huge, and calls to a stand-in for the API.
import { appendFileSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { writeSessionLog } from '../bench/generate.mjs';
import { useEditor } from '../support/journey.mjs';
import { sample } from '../support/profile.mjs';
import { SessionLog, usage } from '../unit/support/claude-code';
import { chat, logText } from '../unit/support/requests';
import { DUMMY_KEY, loopbackApi, messageWith } from '../unit/support/sandbox';

const sentNow = (turns: number) => logText([{ timestamp: new Date().toISOString(), request: chat(turns) }]);
const begun = () => new SessionLog().user('Fix the cart');
const editor = useEditor({
  files: {
    'live.jsonl': logText([chat(1), chat(2)]),
    'new.jsonl': begun().text,
    'chat.json': sample('support-chat.json'),
    '.vscode/settings.json': '{ "prefixLens.baseUrl": "http://127.0.0.1:1" }',
  },
});
const view = () => editor().webview();
const page = () => view().getByRole('main').innerText();

test('a log that grows is followed, with the time left on the cache', async () => {
  await editor().openFile('live.jsonl');
  await editor().runCommand('Prefix Lens: Preview Trims');
  await expect.poll(page).toContain('2 requests');
  appendFileSync(path.join(editor().workspace, 'live.jsonl'), sentNow(3));
  await expect.poll(page).toMatch(/3 requests[^]*cache warm, \d:\d\d left/);
  // The status bar describes the editor's text, and the editor misses changes made before its watcher has started.
  const touched = () => {
    utimesSync(path.join(editor().workspace, 'live.jsonl'), new Date(), new Date());
    return editor().statusBarText();
  };
  await expect.poll(touched, { interval: 1000 }).toMatch(/\d:\d\d left/);
});

test('a conversation with no reply yet is opened, and followed from its first', async () => {
  await editor().closeAll();
  await editor().openFile('new.jsonl');
  await editor().runCommand('Prefix Lens: Open Transcript at Full Width');
  await expect.poll(page).toContain('holds no request yet');
  writeFileSync(path.join(editor().workspace, 'new.jsonl'), begun().reply('m0', 'Looking', usage(0, 30_000)).text);
  await expect.poll(page).toMatch(/Fix the cart[^]*1 request/);
});

test('a 100 MB log opens on its chart, fills in with nothing moving, and its blocks are drawn a screen at a time', async () => {
  await editor().closeAll();
  const { requests } = writeSessionLog(path.join(editor().workspace, 'huge.jsonl'), {
    bytes: 100e6,
    requestsPerContext: 400,
  });
  await editor().page.getByRole('treeitem', { name: 'huge.jsonl' }).click({ button: 'right' });
  const item = editor().page.getByRole('menuitem', { name: 'Preview Trims' });
  await item.hover();
  await editor().press('Enter');
  await expect.poll(page, { timeout: 120_000 }).toContain(`${requests.toLocaleString('en-US')} requests`);
  const drawn = async () => ({
    header: await view().locator('header').innerText(),
    chart: await view().getByRole('region', { name: 'Cost of each request' }).boundingBox(),
  });
  const first = await drawn();
  await expect.poll(page, { timeout: 120_000 }).toContain('Show the misses');
  await expect.poll(page).not.toMatch(/First figures|Figures updated/);
  expect(await drawn()).toEqual(first);
  // Only a log that opened on its first pass has its chart above the recipe.
  expect(first.chart!.y).toBeLessThan((await view().getByRole('region', { name: 'What to change' }).boundingBox())!.y);
  await view().getByRole('tab', { name: 'Request' }).click();
  await view().getByRole('slider').press('PageDown');
  await expect
    .poll(async () => Number(await view().getByRole('treeitem').first().getAttribute('aria-setsize')))
    .toBeGreaterThan(200);
  await view().getByRole('tree').press('End');
  await expect.poll(() => view().getByRole('treeitem').last().innerText()).toContain('The opening of the reply');
  expect(await view().getByRole('treeitem').count()).toBeLessThanOrEqual(180);
});

test("real summaries and counts go to the user's own address, after a yes, and the key stays out of the page", async () => {
  const api = await loopbackApi(({ url }) =>
    url.includes('count_tokens') ? { input_tokens: 4321 } : messageWith('The oven must be single-phase.'),
  );
  const agree = async (detail: RegExp) => {
    await expect.poll(() => editor().page.getByRole('dialog').innerText()).toMatch(detail);
    await editor().page.getByRole('button', { name: 'Send', exact: true }).click();
  };
  await editor().closeAll();
  await editor().updateSettings({ 'prefixLens.baseUrl': api.baseUrl });
  await editor().openFile('chat.json');
  await editor().runCommand('Prefix Lens: Preview Trims');
  await expect.poll(page).toContain('60 requests');
  await view().getByRole('tab', { name: 'Request' }).click();
  await view().getByLabel('Policy', { exact: true }).selectOption('summarize-middle');
  await expect.poll(page).toContain('PLACEHOLDER');
  await view().getByRole('button', { name: 'Write with the API' }).click();
  await agree(new RegExp(`to ${api.baseUrl}: about [\\d,]+ tokens in \\d calls. It costs about \\$`));
  expect(api.calls).toEqual([]);
  await editor().page.getByText('Anthropic API key').waitFor();
  await editor().answer(DUMMY_KEY);
  await expect.poll(page).toContain('written by a model');
  await view().getByRole('button', { name: 'Count with the API' }).click();
  await agree(/It is free/);
  await expect.poll(page).toContain('4,321 tokens (counted by the API)');
  expect(new Set(api.calls.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${DUMMY_KEY}`]));
  expect(await view().locator('html').innerHTML()).not.toContain(DUMMY_KEY);
});
