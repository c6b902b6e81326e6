// A new user, with a fresh profile and a workspace that they have not trusted.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { idleSession } from '../unit/support/claude-code';
import { assistant, body, user } from '../unit/support/requests';

const editor = useEditor({ trusted: false, homeFiles: { '.claude/projects/shop/session.jsonl': idleSession().text } });
const view = () => editor().webview();
const page = () => view().getByRole('main').innerText();
const axe = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

async function violations() {
  await expect.poll(() => view().locator('progress:visible, [aria-busy=true]:visible').count()).toBe(0);
  const main = view().getByRole('main');
  await main.evaluate(`${axe}; undefined`);
  const { violations: found, passes } = await main.evaluate(() => globalThis.axe.run());
  expect(passes.map(({ id }) => id)).toContain('color-contrast');
  return found.flatMap(({ id, nodes }) =>
    nodes.map(({ html, failureSummary }) => `${id}: ${html.slice(0, 120)} ${failureSummary}`),
  );
}

test('the walkthrough opens on the saving of the gzipped sample', async () => {
  await expect.poll(() => editor().statusBarText()).toContain('Restricted Mode');
  await editor().runCommand('Welcome: Open Walkthrough');
  await editor().pick('Get Started with Prefix Lens');
  await editor().page.getByText('Open the Support Day').click();
  await expect.poll(page, { timeout: 60_000 }).toMatch(/\(8\d% of input\) and drop nothing[^]*in 30 days/);
  await editor().closeAll();
});

test('the walkthrough reaches a trim on a bundled sample', async () => {
  await editor().runCommand('Welcome: Open Walkthrough');
  await editor().pick('Get Started with Prefix Lens');
  await editor().page.getByRole('heading', { name: 'Preview a trim' }).click();
  await editor().page.getByText('Open the Support Chat').click();
  await expect.poll(page).toMatch(/To save, send less history[^]*may forget 1 of 2 facts/);
});

test('nothing can be sent', async () => {
  await view().getByRole('tab', { name: 'Request' }).click();
  await view().getByRole('button', { name: 'Count with the API' }).click();
  await expect
    .poll(() => editor().notifications())
    .toContainEqual(expect.stringContaining('Nothing is sent from a workspace that you have not trusted'));
  await editor().runCommand('Notifications: Clear All Notifications');
});

test.each(['dark', 'light', 'high-contrast'])(
  'every tab passes the accessibility check in the %s theme',
  async (theme) => {
    await editor().setTheme(theme);
    await editor().closeAll();
    await editor().runCommand('Prefix Lens: Open Sample');
    await editor().pick('Agent loop');
    await view().getByRole('button', { name: 'Ship this' }).waitFor();
    await expect.poll(violations).toEqual([]);
    await view().getByRole('tab', { name: 'Request' }).click();
    await view().getByRole('treeitem').first().click();
    await view().getByLabel('Policy', { exact: true }).selectOption('summarize-middle');
    for (const name of ['Context', 'Request', 'Compare', 'Misses', 'Recall']) {
      await view().getByRole('tab', { name }).click();
      await expect.poll(violations).toEqual([]);
    }
  },
);

test('text from the clipboard opens, and HTML and links in it stay text', async () => {
  const hostile = '<img src=x onerror=alert(1)> [run](command:workbench.action.closeWindow)';
  const pasted = body({
    messages: [
      user('Hi'),
      assistant({ type: 'tool_use', id: 'a', name: hostile, input: {} }),
      user({ type: 'tool_result', tool_use_id: 'a', content: hostile }),
    ],
  });
  await editor().runCommand('View: Focus First Editor Group');
  await editor().page.evaluate(
    (text) => navigator.clipboard.writeText(text),
    ['```json', JSON.stringify(pasted, null, 1), '```'].join('\n'),
  );
  await editor().runCommand('Prefix Lens: New Transcript from Clipboard');
  await expect.poll(page).toContain('2 requests');
  await view().getByRole('tab', { name: 'Request' }).click();
  await expect.poll(page).toContain(hostile);
  expect(await view().locator('img, a').count()).toBe(0);
  expect(await editor().hover('tool_use')).toContain(hostile);
  expect(await editor().page.locator('.monaco-hover:visible').locator('img, a[data-href]').count()).toBe(0);
});

test('Claude Code logs are listed once they are asked for, and lead to a report and a preview', async () => {
  const item = (name: RegExp) => editor().page.getByRole('treeitem', { name });
  await editor().runCommand('Focus on Transcripts View');
  await editor().page.getByText('This workspace has no request bodies or logs').waitFor();
  await editor().runCommand('Prefix Lens: Show My Agent Logs');
  await expect
    .poll(() => editor().page.locator('.pane-body').getByRole('treeitem').allInnerTexts())
    .toContainEqual(expect.stringMatching(/\$0\.48 · session\.jsonl\s*64% cached/));
  await editor().runCommand('View: Join All Editor Groups');
  await item(/Claude Code logs|projects$/).hover();
  await item(/Claude Code logs|projects$/)
    .getByRole('button', { name: 'Analyse Folder' })
    .click();
  await expect.poll(page).toMatch(/\$0\.48[^]*Cache expired\s+\$0\.12/);
  await view().getByRole('button', { name: 'Weeks' }).click();
  await view().getByRole('button', { name: 'show the conversations of Claude Code' }).click();
  await expect
    .poll(page)
    .toMatch(/Claude Code · .*\s+Cache expired \(1\)[^]*Conversations, \w+ \d+ to .*the dearest first/);
  await expect.poll(violations).toEqual([]);
  await view().getByRole('button', { name: 'session.jsonl' }).click();
  await expect.poll(() => editor().tabs()).toContain('session.jsonl');
});
