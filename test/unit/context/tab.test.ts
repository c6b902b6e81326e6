// @vitest-environment happy-dom
import { screen, within } from '@testing-library/preact';
import { expect, test } from 'vitest';
import { idleSession } from '../support/claude-code';
import { wastefulAgent } from '../support/context';
import { assistant, body, call, chat, result, user } from '../support/requests';
import { click, openPage, panel, sees, showTab, type } from '../webview/page';

const openContext = (input) => openPage(input, { tab: 'Context' });
const tree = () => screen.getByRole('table', { name: 'Parts of the context' });

test('it leads with the dearest part, and opens down to a block and its place in the file', async () => {
  const page = await openContext(wastefulAgent());
  await sees(/^Tool results cost the most: \$0\.0\d+, \d+% of the \$/);
  await click(/^a\.ts/);
  await click(/^new new/);
  await sees('First sent in request 3');
  await click('Show in the file');
  await expect.poll(() => page.asked('reveal')).toMatchObject([{ start: { line: expect.any(Number) } }]);
  showTab('Misses');
  showTab('Context');
  await page.reload();
  await sees('First sent in request 3');
});

test('a server opens to its tools, which say that they were never called', async () => {
  await openContext(wastefulAgent());
  await click(/^Tool definitions/);
  await click(/^MCP server "tracker"/);
  await sees(/list never called.*close never called/, tree);
});

test('a suggestion previews the request without it', async () => {
  const page = await openContext(wastefulAgent());
  await sees(/MCP server "tracker" defined but never called.*Saves \$/);
  await click('Preview without it: list and close');
  await expect
    .poll(() => page.asked('request').at(-1)?.scenario.spec)
    .toBe('as-recorded+leave-out:tools=mcp__tracker__list|mcp__tracker__close');
  expect(screen.getByRole('tab', { selected: true }).textContent).toBe('Request');
});

test('the chart marks a miss, and picks the request whose tokens are shown', async () => {
  await openContext(idleSession().text);
  await sees(/Unlogged text cost the most.*▼ cache miss.*All input31\.1k/);
  type('Request whose tokens are shown', '0');
  await sees(/Tokens in #0.*All input30k/, tree);
});

test('without a price it ranks by size and invents no cost', async () => {
  await openContext(chat(3, { model: 'claude-unheard-of' }));
  await sees(/^System prompt took the most room.*stands out/);
  expect(panel().textContent).not.toContain('$');
});

test('a long list unfolds, and the text of a log stays text', async () => {
  const loop = Array.from({ length: 9 }, (_, id) => [
    assistant(call(`c${id}`, {}, `<img src=${id}>`)),
    user(result(`c${id}`, 'a b c '.repeat(90))),
  ]);
  await openContext(body({ messages: [user('go'), ...loop.flat()] }));
  await click('4 more');
  await sees('<img src=8>', tree);
  expect(within(tree()).queryAllByRole('img')).toEqual([]);
});
