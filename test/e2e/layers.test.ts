import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { sample } from '../support/profile.mjs';

const editor = useEditor({ files: { 'help-desk.jsonl': sample('help-desk.jsonl') } });

test('the recipe leads to the layers of its prompt, and from there to a real request', async () => {
  await editor().openFile('help-desk.jsonl');
  await editor().runCommand('Prefix Lens: Open Transcript at Full Width');
  const view = editor().webview();
  const side = (name: string) => view.getByRole('region', { name, exact: true }).innerText();
  await view.getByRole('button', { name: 'See its layers' }).click();
  await expect.poll(() => side('As sent')).toMatch(/Current time[^]*support agent[^]*never read/);
  await expect.poll(() => side('As it could be sent')).toMatch(/support agent[^]*breakpoint[^]*Current time/);
  await view.getByRole('button', { name: 'Show a real request' }).click();
  await expect
    .poll(() => side('This request as it could be sent'))
    .toMatch(/support agent[^]*Current time: [\d-]+ [\d:]+ UTC/);
  await view.getByRole('button', { name: 'Compare the JSON' }).click();
  await editor().page.locator('.monaco-diff-editor').waitFor();
});
