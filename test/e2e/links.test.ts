import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { interleavedChats } from '../unit/support/interleaved-chats';

const editor = useEditor({
  files: { 'shop.jsonl': interleavedChats(), 'old.jsonl.gz': gzipSync(interleavedChats()) },
  opens: 'old.jsonl.gz',
  settings: { 'workbench.editor.enablePreview': true },
});
const view = () => editor().webview();
const page = () => view().getByRole('main').innerText();
const tab = (name: string) => view().getByRole('tab', { name }).click();
const click = (name: string) => view().getByRole('button', { name }).first().click();

test('a compressed log opens on its preview, at the first start and by a click', async () => {
  const opensAlone = async () => {
    await expect.poll(page, { timeout: 60_000 }).toContain('7 requests');
    expect(await page()).not.toContain('Show the file');
    await expect.poll(() => editor().tabs()).toEqual(['old.jsonl.gz']);
    await editor().closeAll();
  };
  await opensAlone();
  await editor().clickRow(editor().page.getByRole('treeitem', { name: 'old.jsonl.gz' }));
  await opensAlone();
});

test('a log of many conversations opens on its newest request, and another can be chosen', async () => {
  await editor().openFile('shop.jsonl');
  await editor().runCommand('Prefix Lens: Preview Trims');
  await tab('Request');
  await expect.poll(page).toContain('Request 6 is number 2 of 2 in it');
  await view().getByLabel('Conversation', { exact: true }).selectOption({ index: 0 });
  await expect.poll(page).toContain('Request 4 is number 3 of 3 in it');
});

test('a place far along a line opens formatted, selected, read-only and with hovers', async () => {
  await tab('Misses');
  await click('Show in the file');
  await expect.poll(() => editor().tabs()).toContain('Line 7 of shop.jsonl');
  await editor().runCommand('View: Focus First Editor Group');
  await expect.poll(() => editor().statusBarText()).toContain('(7 selected)');
  await editor().type('x');
  expect(await editor().visibleText()).toContain('premium');
  await editor().press('Escape');
  expect(await editor().hover('cache_control')).toContain('Breakpoint 1');
});

test('each formatted record takes the tab of the one before', async () => {
  const records = async () => (await editor().tabs()).filter((name) => name.startsWith('Line '));
  await click('Show in the file');
  await click('Show in the file');
  await tab('Request');
  await expect.poll(page).toContain('Request');
  expect(await records()).toEqual(['Line 7 of shop.jsonl']);
});
