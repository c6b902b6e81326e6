import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { sample } from '../support/profile.mjs';

const RECIPE = 'prefix-lens.recipe.json';
const editor = useEditor({
  settings: { 'files.simpleDialog.enable': true },
  files: {
    'agent.jsonl': sample('agent-loop.jsonl'),
    'package.json': '{ "name": "app" }',
  },
});
const file = () => path.join(editor().workspace, RECIPE);
const press = (name: string) => editor().page.getByRole('button', { name, exact: true }).click();

async function shipOver(content: object) {
  writeFileSync(file(), JSON.stringify(content));
  await editor().webview().getByRole('button', { name: 'Ship this' }).first().click();
  await editor().page.getByText('Save the recipe', { exact: true }).waitFor();
  await expect.poll(() => editor().page.locator('.quick-input-box input').inputValue()).toContain(RECIPE);
  await editor().press('Enter');
  await editor().page.getByText('overwrite').first().waitFor();
  await press('OK');
}

test('Ship this refuses a file of another kind, keeps the steps of an earlier recipe, and sees its file replaced', async () => {
  await editor().openFile('agent.jsonl');
  await editor().runCommand('Prefix Lens: Preview Trims');
  await shipOver({ name: 'app' });
  await editor().webview().getByText('not a recipe').waitFor();
  expect(readFileSync(file(), 'utf8')).toBe('{"name":"app"}');
  await shipOver({ version: 1, steps: [{ title: 'Cap', spec: 'cap-tool-results', appliedBy: 'library' }] });
  await press('Keep');
  await expect.poll(() => readFileSync(file(), 'utf8')).toMatch(/cap-tool-results[^]*stable-tools/);
  await editor().webview().getByText('Copy as code').first().waitFor();
  writeFileSync(file(), JSON.stringify({ version: 2, steps: [] }));
  await editor().webview().getByText('no longer holds this recipe').waitFor();
});
