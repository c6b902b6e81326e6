import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { MARKER, markedLog } from '../unit/support/marked-log';
import { logText } from '../unit/support/requests';

const PAGE = 'prefix-lens-report.html';
// Usage far below the size of the prompts would be taken for a mock's.
const response = { usage: { input_tokens: 90, cache_creation_input_tokens: 15_000, output_tokens: 30 } };
const editor = useEditor({
  settings: { 'files.simpleDialog.enable': true },
  files: { 'log.jsonl': logText(markedLog({ response })) },
});

test('the folder report names its templates, and exports a page that does not', async () => {
  await editor().runCommand('Prefix Lens: Analyse Folder');
  await editor().webview().getByRole('table', { name: 'Spend by template' }).getByText(`${MARKER} rules`).waitFor();
  await editor().webview().getByRole('button', { name: 'Export…' }).click();
  await expect.poll(() => editor().page.locator('.quick-input-box input').inputValue()).toContain(PAGE);
  await editor().press('Enter');
  const file = path.join(editor().workspace, PAGE);
  await expect.poll(() => existsSync(file)).toBe(true);
  expect(readFileSync(file, 'utf8')).toContain('"Prompt 2"');
  expect(readFileSync(file, 'utf8')).not.toContain(MARKER);
});
