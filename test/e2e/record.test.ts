import { expect, onTestFinished, test } from 'vitest';
import { useEditor } from '../support/journey.mjs';
import { startLoopback } from '../support/loopback.mjs';

// It makes one call, and another for each line that is typed.
const APP = `const messages = [];
async function ask() {
  messages.push({ role: 'user', content: 'Question ' + messages.length });
  const body = JSON.stringify({ model: 'claude-sonnet-5', max_tokens: 9, system: 'Be brief. '.repeat(1000), messages });
  await (await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', { method: 'POST', body })).text();
  messages.push({ role: 'assistant', content: 'Yes.' });
}
await ask();
for await (const _ of process.stdin) await ask();
`;
const editor = useEditor({ files: { 'app.mjs': APP } });

test('Record a Command runs it in a terminal, and follows its log', async () => {
  const upstream = await startLoopback();
  onTestFinished(upstream.close);
  const { page } = editor();
  await editor().runCommand('Prefix Lens: Record a Command');
  await page.getByText('(1 of 3)').waitFor();
  await editor().answer(`"${process.execPath}" app.mjs`);
  await page.getByText('(2 of 3)').waitFor();
  await editor().press('Enter');
  await page.getByText('(3 of 3)').waitFor();
  await editor().answer(upstream.baseUrl);
  const preview = () => editor().webview().locator('body').innerText();
  await expect.poll(preview, { timeout: 60_000 }).toMatch(/\b1 request\b/);
  await page.locator('.terminal-wrapper.active').click();
  await editor().press('Enter');
  await expect.poll(preview).toMatch(/\b2 requests\b/);
  await editor().press('Control+c');
});
