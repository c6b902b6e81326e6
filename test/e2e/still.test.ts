// Nothing moves under the reader: the Transcripts view and the tabs, while logs grow and files are closed.
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { SessionLog, usage } from '../unit/support/claude-code';
import { chat, logText } from '../unit/support/requests';

const LONG_TITLE = 'Review the refund flow, and then every test that touches it';
function review(hour: number, requests = 1) {
  const log = Object.assign(new SessionLog(), { seconds: hour * 3600 });
  for (let nth = 0; nth < requests; nth++)
    log.user(LONG_TITLE, { cwd: '/src/shop', sessionId: `s${hour}` }).reply(`m${hour}-${nth}`, 'Ok', usage(0, 10_000));
  return log.text;
}
const logOf = (hour: number) => `.claude/projects/shop/0000000${hour}-0000-4000-8000-000000000000.jsonl`;
const editor = useEditor({
  files: {
    'asked.jsonl': logText([chat(1), chat(2)]),
    'asked.probes.json': JSON.stringify({ version: 1, probes: [{ question: 'How?', evidence: 'q0', answer: '32' }] }),
  },
  homeFiles: { [logOf(1)]: review(1), [logOf(2)]: review(2) },
});
const view = () => editor().webview();
const reviews = () => editor().page.getByRole('treeitem', { name: /Review the refund/ });
const rows = async () => (await reviews().allInnerTexts()).map((text) => text.trim());
const row = (usd: string) => expect.stringMatching(`^\\$${usd} · \\w+ \\d+, \\d\\d:\\d\\d · Review`);

test('the Transcripts view follows the logs, keeps its rows open, and tells them apart', async () => {
  await editor().runCommand('Focus on Transcripts View');
  await editor().runCommand('Prefix Lens: Show My Agent Logs');
  await expect.poll(rows).toEqual([row('0.10'), row('0.10')]);
  expect(new Set(await rows()).size).toBe(2);
  // Written at each look, since the editor misses changes made before its watcher has started.
  const grown = () => {
    writeFileSync(path.join(editor().home, logOf(1)), review(1, 2));
    writeFileSync(path.join(editor().home, logOf(3)), review(3));
    return rows();
  };
  await expect.poll(grown, { interval: 1000 }).toEqual([row('0.10'), row('0.10'), row('0.20')]);
});

test("the tab of an agent's log has its title and start", async () => {
  for (const nth of [0, 1]) {
    await editor().clickRow(reviews().nth(nth));
    await expect.poll(() => editor().tabs()).toHaveLength(nth + 1);
  }
  const tab = expect.stringMatching(/^Review the refund flow.* · \w+ \d+, \d\d:\d\d$/);
  await expect.poll(() => editor().tabs()).toEqual([tab, tab]);
  expect(new Set(await editor().tabs()).size).toBe(2);
});

test("discarding a sample's text closes its preview, and opens nothing", async () => {
  await editor().closeAll();
  await editor().runCommand('Prefix Lens: Open Sample');
  await editor().pick('Help desk');
  await view().getByRole('tab', { name: 'Overview' }).waitFor();
  await editor().page.locator('.tab.dirty').click({ button: 'middle' });
  await editor().page.getByRole('button', { name: "Don't Save" }).click();
  await expect.poll(() => editor().tabs()).toEqual([]);
});

test('declining to send leaves the preview on its tab', async () => {
  await editor().openFile('asked.jsonl');
  await editor().runCommand('Prefix Lens: Ask the Probes');
  await editor().page.getByRole('dialog').getByRole('button', { name: 'Cancel' }).click();
  // A change of the file reaches the page after anything that the answer has caused.
  writeFileSync(path.join(editor().workspace, 'asked.jsonl'), logText([chat(1), chat(2), chat(3)]));
  await expect.poll(() => view().getByRole('main').innerText()).toContain('3 requests');
  expect(await view().getByRole('tab', { selected: true }).innerText()).toBe('Overview');
});
