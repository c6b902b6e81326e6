// @vitest-environment happy-dom
import { cleanup, fireEvent, screen, waitFor } from '@testing-library/preact';
import { describe, expect, test, vi } from 'vitest';
import { summaryOf } from '../../../src/service/preview/summary';
import { idleSession } from '../support/claude-code';
import { previewOf } from '../support/preview';
import { assistant, body, chat, logText, marked, tool, user, words } from '../support/requests';
import { choose, click, enter, field, openPage, panel, sees, showTab, type } from './page';

const rows = () => screen.queryAllByRole('treeitem').map((row) => row.textContent);
const lastSpec = (page) => page.asked('overview').at(-1).spec;

/** Reads one file in each turn. */
const agent = (files: string[]) =>
  body({
    system: [marked(words(2000))],
    messages: [
      user('Find the bug.'),
      ...files.flatMap((file, index) => [
        assistant({ type: 'tool_use', id: `c${index}`, name: 'Read', input: { file_path: file } }),
        user({
          type: 'tool_result',
          tool_use_id: `c${index}`,
          content: `${words(index * 1500 + 20)} (end of ${index})`,
        }),
      ]),
    ],
  });

describe('the page', () => {
  test('waits on a first pass, asks nothing until the log is read, and tells of a figure that then changes', async () => {
    const { text } = idleSession();
    const firstPass = () => ({ ...summaryOf(previewOf(text)), requests: 7 });
    const page = await openPage(text, {}, { firstPass }, 'transcript', { version: 0, hasFirstPass: true });
    const main = () => screen.getByRole('main');
    await sees(/7 requests.*First figures.*Cost of each request.*Looking for savings/, main);
    expect(['summary', 'overview', 'misses', 'recipe'].flatMap(page.asked)).toEqual([]);
    await page.change(text);
    await sees(/4 requests.*Figures updated. The first pass gave 7 requests.*Show the misses/, main);
    await waitFor(() => expect(page.asked('recipe')).not.toEqual([]));
  });

  test('opens on what the log cost and wasted', async () => {
    await openPage(idleSession().text);
    expect(screen.getByRole('group', { name: 'The file as recorded' }).textContent).toMatch(
      /\$0\.48 spent.*\$0\.12 wasted.*64% cached/,
    );
    expect(screen.getByRole('tab', { selected: true }).textContent).toBe('Overview');
    await sees(/Cache expired 1 request\$0\.12/);
  });

  test('counts down while the cache is warm', async () => {
    await openPage(logText([{ timestamp: new Date(Date.now() - 30_000).toISOString(), request: chat(2) }]));
    expect(screen.getByRole('timer').textContent).toMatch(/^cache warm, 4:[12]\d left$/);
  });

  test('keeps the focus when its button goes', async () => {
    await openPage(idleSession().text);
    const button = await screen.findByRole('button', { name: 'Show the misses' });
    button.focus();
    fireEvent.click(button);
    await waitFor(() => expect(document.activeElement).toBe(panel()));
    await sees('$0.12 wasted in 1 of 4 requests');
  });
});

describe('a number', () => {
  const withWindow = async () => {
    const page = await openPage(chat(12), {
      tab: 'Request',
      scenario: { spec: 'token-window:budget=3000,trimTo=1000', caching: 'as-written' },
    });
    await sees('Request 11');
    return page;
  };

  test('changes nothing until it is entered, and 4.5k is 4,500', async () => {
    const page = await withWindow();
    for (const text of ['4', '4.', '4.5']) type('budget', text);
    enter('budget', '4.5k');
    await waitFor(() => expect(lastSpec(page)).toContain('budget=4500'));
    expect(page.asked('overview')).toHaveLength(2);
  });

  test.each(['4.5', '', '0', 'many'])('"%s" is refused, and changes nothing', async (text) => {
    const page = await withWindow();
    enter('budget', text);
    expect(screen.getByRole('alert').textContent).toBe('Not applied: give a whole number from 1.');
    expect([field('budget').value, lastSpec(page)]).toEqual([text, 'token-window:budget=3000,trimTo=1000']);
  });

  test('that conflicts with another waits for that one', async () => {
    const page = await withWindow();
    enter('budget', '500');
    expect(screen.getByRole('alert').textContent).toMatch(/Not applied: token-window/);
    enter('cut to', '250');
    await waitFor(() => expect(lastSpec(page)).toBe('token-window:budget=500,trimTo=250'));
    expect(page.asked('overview')).toHaveLength(2);
  });
});

describe('Request', () => {
  const files = ['src/a.ts', '/home/me/shop/src/orders/refund.ts'];

  test('names a call, and opens it with its result', async () => {
    await openPage(agent(files), { tab: 'Request' });
    await sees(/callRead src\/a\.ts.*resultRead src\/a\.ts.*callRead …\/src\/orders\/refund\.ts/);
    fireEvent.click(screen.getAllByText(/Read src\/a\.ts/)[0]);
    await sees(/Callfile_path: src\/a\.tsResult.*\(end of 0\)/);
  });

  test('finds text far inside a block, and filters by kind and size', async () => {
    await openPage(agent(files), { tab: 'Request' });
    await screen.findByRole('tree');
    type('Search this request', '(END of 1');
    await waitFor(() => expect(rows()).toEqual([expect.stringMatching(/refund\.ts ….*\(end of 1\)/)]));
    await click('Clear');
    choose('Kind', 'result');
    await sees('2 blocks');
    choose('Size', '1000');
    await waitFor(() => expect(rows()).toEqual([expect.stringContaining('refund.ts')]));
  });

  test('follows a growing log, and what is open stays open', async () => {
    const page = await openPage(agent(files), { tab: 'Request' });
    fireEvent.click((await screen.findAllByText(/Read src\/a\.ts/))[0]);
    await sees(/Request 2.*file_path: src\/a\.ts/);
    await page.change(agent([...files, 'src/c.ts']));
    await sees(/Request 3.*file_path: src\/a\.ts.*Read src\/c\.ts/);
  });

  test('diffs any two requests on Enter', async () => {
    const page = await openPage(chat(6), { tab: 'Request' });
    await sees('Request 5');
    enter('Diff with request', '9');
    enter('Diff with request', '1');
    await waitFor(() => expect(page.asked('openBody')).toMatchObject([{ index: 5, againstIndex: 1, asDiff: true }]));
  });
});

describe('Overview', () => {
  const reordered = [0, 1, 2, 3].map((turn) =>
    chat(turn + 1, { tools: (turn % 2 ? ['read', 'grep'] : ['grep', 'read']).map((name) => tool(name)) }),
  );

  test('gives the recipe, and its preview costs what it promised', async () => {
    await openPage(reordered);
    await sees(/Save \$.* and drop nothing/);
    const [, before, after] = /input goes from (\$[\d.]+) to (\$\d+\.\d+)/.exec(panel().textContent);
    await click('Preview');
    await sees(`${before} → ${after}`);
  });

  test('ships the steps that it shows, and keeps the lines over a reload', async () => {
    const ways = [{ id: 'sdk', title: 'Anthropic SDK', language: 'typescript', code: '<b>the lines</b>' }];
    const page = await openPage(reordered, {}, { ship: () => ({ ways, needsFile: true, savedAs: 'recipe.json' }) });
    await click('Ship this');
    await sees('saved as recipe.json');
    expect(page.asked('ship')[0].recipe.steps).toMatchObject([{ title: expect.stringMatching(/tools/i) }]);
    await page.reload();
    await sees('<b>the lines</b>');
  });
});

describe('Compare', () => {
  const search = () => screen.getByRole('region', { name: 'Recommend' });

  test('keeps a search over a tab switch and a reload, and marks it stale when its limits change', async () => {
    const page = await openPage(chat(40), { tab: 'Compare' });
    enter('Facts to keep, %', '0');
    await sees(/Save \$/, search);
    expect(page.asked('recommend')).toMatchObject([{ recallFloor: 0 }]);
    showTab('Misses');
    showTab('Compare');
    expect([search().textContent, page.asked('recommend').length]).toEqual([expect.stringMatching(/Save \$/), 1]);
    await page.reload();
    await sees(/Save \$/, search);
    expect(field('Facts to keep, %').value).toBe('0');
    choose('Model', 'claude-haiku-4-5-20251001');
    await sees(/Stale: the limits or the model have changed.*Save \$/, search);
  });

  test('lists one size of each trim that qualifies, and no row that is far dearer than the best', async () => {
    await openPage(chat(30, { turnWords: 200 }), { tab: 'Compare' });
    enter('Facts to keep, %', '0');
    await sees(/Save \$/, search);
    const [, ...listed] = screen
      .getByRole<HTMLTableElement>('table', { name: 'Cheapest that qualify' })
      .querySelectorAll('tr');
    const costs = listed.map((row) => Number(row.children[1].textContent.slice(1)));
    const kinds = listed.map((row) => row.children[0].textContent.replace(/[\d.]+k?/g, ''));
    expect(listed.length).toBeGreaterThan(1);
    expect(kinds).toEqual([...new Set(kinds)]);
    expect(Math.max(...costs)).toBeLessThanOrEqual(costs[0] * 2);
  });

  test('has a plot only if some row forgets a fact', async () => {
    const asking = (factTurn: number) =>
      body({
        messages: Array.from({ length: 30 }, (_, turn) => [
          user(`${words(200, `q${turn}`)} ${turn === factTurn ? 'My order is PO-7721-B.' : ''}`),
          assistant(turn === 28 ? 'PO-7721-B has shipped.' : 'Yes.'),
        ])
          .flat()
          .slice(0, -1),
      });
    await openPage(asking(5), { tab: 'Compare' });
    await screen.findByRole('img', { name: /^Cost against facts kept/ }, { timeout: 20_000 });
    cleanup();
    await openPage(asking(26), { tab: 'Compare' });
    await sees('Every row keeps every fact');
    expect(screen.queryByRole('img', { name: /^Cost against/ })).toBeNull();
  });

  test('leaves out a pinned policy that is not valid, and offers to unpin it', async () => {
    await openPage(chat(5), { tab: 'Compare', extraSpecs: ['sliding-window:turns=0'] });
    await screen.findByRole('table', { name: 'Policies' });
    await click('Unpin it');
    await waitFor(() => expect(panel().textContent).not.toContain('A pinned policy'));
  });

  test('is not worked out again behind another tab', async () => {
    const page = await openPage(chat(5), { tab: 'Compare' });
    await screen.findByRole('table', { name: 'Policies' });
    showTab('Request');
    await page.change(chat(6));
    await sees('Request 5');
    expect(page.asked('compare')).toHaveLength(1);
  });

  test('that took long is marked stale when the file changes', async () => {
    let nowMs = 0;
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => (nowMs += 5000));
    const page = await openPage(chat(5), { tab: 'Compare' });
    await screen.findByRole('table', { name: 'Policies' });
    await page.change(chat(6));
    await sees('Stale: the file has changed');
    clock.mockRestore();
    await click('Work it out again');
    await waitFor(() => expect(page.asked('compare')).toHaveLength(2));
  });
});
