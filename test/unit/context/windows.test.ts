import { expect, test } from 'vitest';
import { limitReadingsOf } from '../../../src/core/readers/logs/codex-limits';
import { addRow, runOf, spendOf } from '../../../src/core/report/run';
import { windowsOf } from '../../../src/core/report/windows';
import { NO_USAGE } from '../../../src/core/transcript';
import { idleSession } from '../support/claude-code';
import { sandbox } from '../support/sandbox';

const HOUR_MS = 3_600_000;
const MONDAY_MS = Date.parse('2026-12-07');

/** Each window as [the hour of its start, its calls, its share], the earliest first. */
function check(span: string, hours: number[], readings = []) {
  const rows = [];
  for (const hour of hours)
    addRow(rows, { timeMs: MONDAY_MS + hour * HOUR_MS, usage: NO_USAGE, costUsd: 0, promptTokens: 1 });
  return windowsOf([runOf({ file: 'a', agent: 'Any' } as never, new Float64Array(rows), [])], () => readings)
    .filter(([window]) => window.span === span)
    .map(([{ startMs, usedShare }, own]) => [(startMs - MONDAY_MS) / HOUR_MS, spendOf(own).requests, usedShare])
    .toReversed();
}

test('without a stated limit, five hours start with a call and a week on Monday', () => {
  expect(check('five hours', [6, 1, 5.9, 30])).toEqual([
    [1, 2, null],
    [6, 1, null],
    [30, 1, null],
  ]);
  expect(check('week', [-1, 0, 167, 168])).toEqual([
    [-168, 1, null],
    [0, 2, null],
    [168, 1, null],
  ]);
});

test("a stated window has the log's bounds and its highest share", () => {
  const limits = (percent: number, endHour: number, id = 'codex') => ({
    limit_id: id,
    primary: { used_percent: percent, window_minutes: 300, resets_at: (MONDAY_MS + endHour * HOUR_MS) / 1000 },
    secondary: null,
  });
  const readings = [limits(20, 5), limits(90, 5.01), limits(99, 5, 'other'), limits(4, 11)].flatMap(limitReadingsOf);
  expect(check('five hours', [3, 4, 7, 20], readings as never)).toEqual([
    [0, 2, 0.9],
    [6, 1, 0.04],
    [20, 1, null],
  ]);
});

test('a report shows what filled each window', async () => {
  const { run, json } = sandbox({ 'a.jsonl': idleSession().text });
  const { windows, costUsd, wasteUsd } = await json('report a.jsonl');
  expect(windows).toHaveLength(2);
  for (const window of windows)
    expect(window).toMatchObject({
      costUsd,
      conversations: [{ wasteUsd }],
      causes: [{ cause: 'ttl-expired', misses: 1 }],
    });
  const { stdout } = await run('report a.jsonl');
  expect(stdout).toMatch(/five hours from[^]*Claude Code .*Cache expired \(1\)/);
  expect(stdout).not.toContain('of the limit');
});
