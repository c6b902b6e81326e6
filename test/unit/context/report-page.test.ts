// @vitest-environment happy-dom
import { screen } from '@testing-library/preact';
import { expect, test } from 'vitest';
import { ClaudeCodeSkim } from '../../../src/core/readers/logs/claude-code/skim';
import { periodOf } from '../../../src/core/report/period';
import { summarise } from '../../../src/core/report/summary';
import { Bookkeeper } from '../../../src/core/report/bookkeeper';
import { Assembly } from '../../../src/core/traffic/assembly';
import { skimmedLogOf } from '../../../src/core/traffic/log';
import { finish } from '../../../src/core/work';
import { idleSession, SessionLog, usage } from '../support/claude-code';
import { exact, START_MS } from '../support/requests';
import { click, enter, openFolder, sees } from '../webview/page';

const main = () => screen.getByRole('main');
const conversations = () => screen.getByRole('table', { name: 'Conversations' });

function reportOf(logs: Record<string, SessionLog>, period) {
  const engine = exact();
  const skimmed = Object.entries(logs).map(([file, { lines }]) => {
    const skim = new ClaudeCodeSkim(file);
    skim.addText(JSON.stringify(lines));
    return skimmedLogOf(skim, engine);
  });
  const bookkeeper = new Bookkeeper(new Assembly(skimmed));
  return {
    ...summarise(finish(bookkeeper.close()), { ...periodOf(period, START_MS), project: period.project }),
    files: Object.keys(logs),
    unreadable: [],
    brokenLines: 0,
  };
}

async function openWeek() {
  const idle = idleSession();
  idle.lines[1].cwd = '/src/shop-api';
  const later = Object.assign(new SessionLog(), { seconds: 2 * 86_400 });
  later.user('Send the invoices', { cwd: '/src/billing-api' }).reply('b', 'Sent', usage(0, 10_000));
  const logs = { 'a.jsonl': idle, 'b.jsonl': later };
  const page = await openFolder((period) => reportOf(logs, period));
  await sees('Conversations', main);
  return { logs, page };
}

test('it leads with spend by day, then causes, projects and conversations', async () => {
  await openWeek();
  expect(main().textContent).toMatch(
    /\$0\.12 of the bill \(21%\) was wasted.*Dec 1Dec 2.*Dec 3.*Cache expired.*Projects.*Fix src\/a\/cart\.tsshop-api · \w+ \d+, 2026, \d\d:\d\d/,
  );
  expect(main().textContent).toContain('Compact the conversation before a long pause');
});

test('a project narrows the header, chart, causes and conversations, and a conversation opens', async () => {
  const { page } = await openWeek();
  await click(/^billing-api/);
  await sees(/billing-api, in .*1 request in 1 conversation.*\$0\.10 spent/, main);
  expect(screen.getByRole('img').getAttribute('aria-label')).toContain('from 2026-12-03 to 2026-12-03');
  expect(screen.queryByRole('list', { name: 'Waste by cause' })).toBeNull();
  expect(conversations().textContent).not.toContain('cart.ts');
  await click('Send the invoices');
  await expect.poll(() => page.asked('openTranscript')).toEqual([{ file: 'b.jsonl', name: 'main' }]);
  await click(/^shop-api/);
  await sees(/4 requests in 1 conversation.*\$0\.48 spent.*Cache expired/, main);
  await click('Show all projects');
  await sees('5 requests in 2 conversations', main);
});

test('a period is applied and kept, and a date that cannot be read changes nothing', async () => {
  const { page } = await openWeek();
  enter('From', '2026-12-02');
  await sees('1 request in 1 conversation', main);
  enter('to', '12/01');
  await sees('is not a date', main);
  await page.reload();
  await sees('1 request in 1 conversation', main);
  enter('From', '2027-01-01');
  await sees('No request falls in this period', main);
});

test('Refresh reads the folder again', async () => {
  const { logs } = await openWeek();
  logs['c.jsonl'] = new SessionLog().user('A new one', { cwd: '/src/shop-api' }).reply('c', 'Ok', usage(0, 100));
  await click('Refresh');
  await sees('A new one', conversations);
});
