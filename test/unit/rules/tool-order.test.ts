import { expect, test } from 'vitest';
import { lintText, underlined } from '../support/lint';
import { chat, logText, tool } from '../support/requests';

test("a change in the order of tools is shown at the tool's name", () => {
  const [search, send] = [tool('search', 'Finds a page.'), tool('send', 'Sends a page.')];
  const log = logText([chat(1, { tools: [search, send] }), chat(2, { tools: [send, search] })]);
  const finding = lintText(log).find(({ rule }) => rule === 'tool-order-changed');
  expect(underlined(log, finding)).toContain('"send"');
});
