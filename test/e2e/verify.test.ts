import { expect, onTestFinished, test } from 'vitest';
import { launchEditor } from '../support/launch.mjs';
import { sample } from '../support/profile.mjs';
import { cachingApi } from '../unit/support/caching-api';
import { DUMMY_KEY } from '../unit/support/sandbox';

test('Verify with the API gives the price first, and then shows the bill and the replies', async () => {
  const api = await cachingApi();
  const editor = await launchEditor({
    files: { 'agent.jsonl': sample('agent-loop.jsonl') },
    settings: { 'prefixLens.baseUrl': api.baseUrl },
  });
  onTestFinished(() => editor.close());
  const press = (name: string) => editor.webview().getByRole('button', { name }).first().click();
  const agree = () => editor.page.getByRole('button', { name: 'Send', exact: true }).click();
  await editor.openFile('agent.jsonl');
  await editor.runCommand('Prefix Lens: Preview Trims');
  await press('Verify with the API');
  await editor.page.getByText('It costs about $').waitFor();
  expect(api.calls).toEqual([]);
  await agree();
  await editor.page.getByText('Anthropic API key').waitFor();
  await editor.answer(DUMMY_KEY);
  await editor.webview().getByText('Under the recipe, billed').waitFor();
  await press('replies too');
  await agree();
  const replies = editor.webview().getByRole('table', { name: 'Replies in conversation 1' });
  expect(await replies.innerText()).toMatch(/Turn[^]*Done\./);
  const paidCalls = api.calls.length;
  await press('Send it again');
  await agree();
  await expect.poll(() => api.calls.length).toBeGreaterThan(paidCalls);
});
