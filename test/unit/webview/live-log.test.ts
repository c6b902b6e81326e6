// @vitest-environment happy-dom
// What the reader has opened or picked, while the log grows.
import { screen } from '@testing-library/preact';
import { describe, expect, test } from 'vitest';
import { SessionLog, usage } from '../support/claude-code';
import { assistant, body, call, chat, result, user, words } from '../support/requests';
import { click, openPage, sees, type } from './page';

const openRows = () => screen.queryAllByRole('button', { expanded: true }).map((row) => row.textContent);

describe('Context', () => {
  type Use = [tool: string, file: string, size: number];
  const agent = (uses: Use[]) =>
    body({
      messages: [
        user('Go'),
        ...uses.flatMap(([name, file, size], id) => [
          assistant(call(`c${id}`, { file_path: file }, name)),
          user(result(`c${id}`, `result${id} ${words(size)}`)),
        ]),
      ],
    });
  const first: Use[] = [
    ['Read', 'a.ts', 300],
    ['Read', 'b.ts', 200],
  ];
  const nine = (use: (nth: number) => Use) => Array.from({ length: 9 }, (_, nth) => use(nth));

  test.each<[string, Use[]]>([
    ['dearer files are read', nine((nth) => ['Read', `${nth}.ts`, 5000])],
    ['dearer tools are called', nine((nth) => [`Tool${nth}`, 'x.ts', 5000])],
    ['the same file is read again', nine(() => ['Read', 'b.ts', 5000])],
  ])('an open block stays open when %s', async (_, later) => {
    const page = await openPage(agent(first), { tab: 'Context' });
    await click(/^b\.ts/);
    await sees('First sent in request 2');
    await page.change(agent([...first, ...later]));
    await sees(/Tokens in #11.*First sent in request 2\. Show in the fileresult1 /);
  });

  test('a heading that opened by itself stays open, and a dearer one stays closed', async () => {
    const page = await openPage(agent(first), { tab: 'Context' });
    await sees('a.ts');
    const before = openRows();
    await page.change(agent([...first, ...nine((nth) => ['Grep', `${nth}.ts`, 5000])]));
    await sees('Tokens in #11');
    expect(openRows()).toEqual(before);
  });

  test.each([
    ['Newest', () => click('Newest')],
    ['the end of the chart', async () => type('Request whose tokens are shown', '3')],
  ])('a picked request stays, until %s follows the log again', async (_, follow) => {
    const page = await openPage(chat(3), { tab: 'Context' });
    await sees('Tokens in #2');
    type('Request whose tokens are shown', '0');
    await page.change(chat(4));
    await sees(/over 4 requests.*Tokens in #0/);
    await follow();
    await page.change(chat(5));
    await sees('Tokens in #4');
  });
});

describe('Misses', () => {
  /** Each request follows a pause of two hours, and is larger than the one before. */
  function pausing(requests: number) {
    const log = new SessionLog();
    for (let nth = 0; nth < requests; nth++) {
      log.seconds += 7200;
      log.user(`Step ${nth}`).reply(`m${nth}`, 'Done', usage(0, 30_000 + nth * 1000));
    }
    return log;
  }

  test('an open miss stays open under dearer ones', async () => {
    const page = await openPage(pausing(3).text, { tab: 'Misses' });
    await click(/^Request 1/);
    await sees('Cached by request 0');
    await page.change(pausing(12).text);
    await sees(/11 of 12 requests.*Cached by request 0.*Show 5 more/);
  });

  test('a new and dearer cause does not open by itself', async () => {
    const log = pausing(2);
    const page = await openPage(log.text, { tab: 'Misses' });
    await sees('Cached by request 0');
    log.user('More').reply('x', 'Done', usage(31_000, 150_000));
    log.user('Again').reply('y', 'Done', usage(0, 182_000), {}, { model: 'claude-opus-4-6' });
    await page.change(log.text);
    await sees(/Request 3.*Request 1/);
    expect(openRows()).toEqual([expect.stringContaining('Request 1')]);
  });
});
