import { rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { agentSource, shopLog } from '../unit/agents/shop';

const editor = useEditor({ files: { 'shop.jsonl': shopLog(), 'agent.ts': agentSource() } });
const inWorkspace = (name: string) => path.join(editor().workspace, name);
const view = () => editor().webview();
const showInSource = () => view().getByRole('button', { name: 'Show in source' }).filter({ visible: true }).click();
const cursor = () => editor().page.locator('[id="status.editor.selection"]').innerText();

test("a recipe's step opens the string that holds the clock", async () => {
  await editor().page.getByRole('treeitem', { name: 'shop.jsonl' }).click();
  await editor().page.getByRole('button', { name: 'Preview Trims' }).click();
  await showInSource();
  await expect.poll(() => editor().tabs()).toContain('agent.ts');
  await expect.poll(cursor).toMatch(/Ln 6, .*\(41 selected\)/);
});

test('a miss offers several candidates as a list', async () => {
  writeFileSync(inWorkspace('worker.py'), '# Nightly\nsystem = f"Current time: {now}\\n{RULES}"\n');
  await view().getByRole('tab', { name: 'Misses' }).click();
  const row = view()
    .getByRole('button', { name: /Request \d/ })
    .first();
  if ((await row.getAttribute('aria-expanded')) !== 'true') await row.click();
  await showInSource();
  await editor().page.getByText('2 strings may have produced this text').waitFor();
  await editor()
    .page.getByRole('option', { name: /worker\.py:2/ })
    .click();
  await expect.poll(() => editor().tabs()).toContain('worker.py');
  await expect.poll(cursor).toMatch(/Ln 2, /);
});

test('no candidate is said plainly', async () => {
  for (const name of ['agent.ts', 'worker.py']) rmSync(inWorkspace(name));
  await showInSource();
  await expect
    .poll(() => editor().notifications())
    .toContainEqual(expect.stringContaining('No string in this workspace holds the words around “Current time:'));
});
