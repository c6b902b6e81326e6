import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { thirtyDaysOf, thirtyDaysText } from '../../../src/core/recipes/thirty-days';
import { saveFile } from '../../../src/service/files/save-file';
import { htmlOf, SHARED_PAGE } from '../../../src/service/page/html';
import { sharedPageOf } from '../../../src/service/page/shared-page';
import { recommendForPaths } from '../../../src/service/recommend';
import { SessionLog, usage } from '../support/claude-code';
import { MARKER, markedLog } from '../support/marked-log';
import { logText, words } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';
import { unreadTrace } from '../support/unread-trace';

const HOUR_MS = 3_600_000;
const FILE = `${MARKER}/${MARKER}.jsonl`;
const BILLED = {
  usage: { input_tokens: 90, cache_creation_input_tokens: 2500, cache_read_input_tokens: 0, output_tokens: 30 },
};

async function pageOf(log: string, question = {}) {
  const box = sandbox({ [FILE]: log });
  const paths = [box.path(MARKER)];
  return { box, paths, ...(await sharedPageOf(workspaceOf(), { paths, period: {}, ...question })) };
}

/** Every title, path, prompt, reply and tool of the sample starts with the marker. */
function markedSession() {
  const keys = /("(?:text|content|cwd|gitBranch|\w*[tT]itle|summary|file_path|command|name|thinking)": ?")/g;
  return readFileSync('media/samples/claude-code.jsonl', 'utf8').replace(keys, `$1${MARKER} `);
}

describe('the page holds no text, title or path', () => {
  test.each([
    ['a log without usage', () => logText(markedLog())],
    [
      'a log with usage and a broken line',
      () => `{"request": {"usage ${MARKER}\n${logText(markedLog({ response: BILLED }))}`,
    ],
    ["an agent's log", markedSession],
  ])('of %s', async (_, log) => {
    const { page } = await pageOf(log());
    expect(page.layers.length).toBeGreaterThan(0);
    expect(JSON.stringify(page).toLowerCase()).not.toContain(MARKER);
  });

  test('unless names are asked for', async () => {
    const { page } = await pageOf(logText(markedLog()), { showsNames: true });
    expect(page.byTemplate.map(({ name }) => name).sort()).toEqual([`${MARKER} agent`, `${MARKER} rules`]);
  });
});

test('a log without usage is simulated, and agrees with recommend', async () => {
  const { page, paths } = await pageOf(logText(markedLog()));
  const { recipe } = (await recommendForPaths(workspaceOf(), { paths, scenario: {}, requirements: {} })).recommendation;
  expect(page).toMatchObject({ isSimulated: true, total: { requests: 36 }, recipe: { headline: recipe.headline } });
  expect(page.total.costUsd).toBeCloseTo(recipe.costBeforeUsd!, 6);
  expect(page.recipe!.thirtyDays!.savingUsd).toBeCloseTo((recipe.savingUsd! * 30 * 86_400) / (2 * 86_400 + 310), 6);
  expect(page.byDay).toHaveLength(3);
  for (const names of [page.byTemplate.map(({ name }) => name), page.layers.map(({ prompt }) => prompt)])
    expect(names.toSorted()).toEqual(['Prompt 1', 'Prompt 2']);
});

test('recorded usage is shown as the report has it', async () => {
  const { page, report } = await pageOf(logText(markedLog({ response: BILLED })));
  expect(page).toMatchObject({ isSimulated: false, total: { requests: 36, costUsd: report.costUsd } });
});

test('usage alone gives a spend, and says why there is no saving', async () => {
  const { page } = await pageOf(unreadTrace(4));
  expect(page).toMatchObject({ total: { requests: 4 }, recipe: undefined, layers: [] });
  expect(page.notes.join(' ')).toContain('cannot be replayed');
});

test("an agent's page prices the habits that would save, since no repair does", async () => {
  const log = new SessionLog();
  for (let turn = 0; turn < 12; turn++) {
    const [isCold, tokens] = [turn % 4 === 0, 20_000 * (turn + 1)];
    if (isCold) log.seconds += 20_000;
    log
      .user(words(15_000, `t${turn}`))
      .reply(`m${turn}`, 'Done', isCold ? usage(0, tokens, 10, '5m') : usage(tokens - 20_000, 20_000, 10, '5m'));
  }
  const { page, paths } = await pageOf(log.text);
  const { recipe } = (await recommendForPaths(workspaceOf(), { paths, scenario: {}, requirements: {} })).recommendation;
  expect(page.recipe!.headline).toContain('only a change that drops content saves money');
  expect(page.recipe!.trims[0]).toMatchObject({
    title: 'Compact before a pause of 60 minutes or more',
    savingUsd: recipe.further[0].savingUsd,
  });
});

test('a page replaces only a page', async () => {
  const { page, box } = await pageOf(unreadTrace(4));
  const html = htmlOf(page, { script: '', styles: '' });
  box.write({ 'old.html': html, 'index.html': '<!doctype html><p>Mine' });
  await saveFile(workspaceOf().host.files, box.path('old.html'), SHARED_PAGE, `${html}<!-- new -->`);
  expect(box.read('old.html')).toContain('<!-- new -->');
  for (const file of ['index.html', FILE, 'new.jsonl'])
    expect(await box.run(`report ${FILE} --html ${file}`)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('left as it is'),
    });
  expect(box.read('index.html')).toBe('<!doctype html><p>Mine');
});

test('recommend prints the projection', async () => {
  const { stdout } = await sandbox({ 'log.jsonl': logText(markedLog()) }).run('recommend log.jsonl');
  expect(stdout).toMatch(/saves about \$[\d.,]+ in 30 days\. This is a projection from 36 requests in 2 days\./);
});

describe('the saving over 30 days', () => {
  const costs = { savingUsd: 1, costBeforeUsd: 3, costAfterUsd: 2 };
  const times = (hours: number, count = 21) =>
    Array.from({ length: count }, (_, nth) => (nth * hours * HOUR_MS) / (count - 1));

  test('scales with the time that the log covers, and says what it assumes', () => {
    const projected = thirtyDaysOf(costs, times(2).toReversed(), false)!;
    expect(projected).toMatchObject({ savingUsd: 360, costBeforeUsd: 1080, costAfterUsd: 720 });
    expect(thirtyDaysText(projected)).toContain('21 requests in 2 hours, as if that pace held day and night');
  });

  test.each([
    ['under an hour', times(0.9), false],
    ['few requests', times(48, 19), false],
    ['a request without a time', [...times(48), null], false],
    ['under a day of an agent run by hand', times(8), true],
  ])('is not given for %s', (_, timesMs, isRunByHand) => {
    expect(thirtyDaysOf(costs, timesMs, isRunByHand)).toBeUndefined();
  });
});
