// A replay is held against the bill of the calls that it pays for.
import { expect, test } from 'vitest';
import { comparePaths } from '../../../src/service/compare';
import { SessionLog, usage } from '../support/claude-code';
import { recipeFor } from '../support/recipes';
import { at, logText, trafficOf } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';
import { claudeCodeLogOf, exchangesOf, reportOf, requestLogOf } from '../support/traffic';

const events = Array.from({ length: 8 }, () => ({ kind: 'turn', size: 400, pauseSeconds: 5 }));

/** As billed by a server that counts `scale` times as many tokens. */
function logCountedAt(scale: number, isLastCold = false) {
  const exchanges = exchangesOf({ ttls: ['5m', '5m'], events });
  return logText(
    exchanges.map(({ seconds, request, response }, nth) => {
      const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = response.usage;
      const counts = isLastCold && nth === events.length - 1 ? [0, read + written] : [read, written];
      const [billedRead, billedWrite] = counts.map((tokens) => Math.round(tokens * scale));
      return at(seconds, request, { ...response, usage: usage(billedRead, billedWrite, 10, '5m') });
    }),
  );
}

test.each([0.8, 1.25])('a bill of %s times our count shows only the reads that really differ', (scale) => {
  const kindsOf = (log) => trafficOf(log).unlogged.flatMap((event) => event?.kind ?? []);
  expect(kindsOf(logCountedAt(scale))).toEqual([]);
  expect(kindsOf(logCountedAt(scale, true))).toEqual(['invalidation']);
});

test('advice says when its replay is far from the bill', () => {
  expect(recipeFor(logCountedAt(0.8)).billGapText).toMatch(/^The bill says \$0.015 .* gives \$0.020, 35% more\./);
  expect(recipeFor(logCountedAt(1.08)).billGapText).toBeUndefined();
});

test('a gap of a few percent is stated too, by advice and by a comparison of given policies', async () => {
  expect(recipeFor(logCountedAt(1)).billGapText).toMatch(/^The bill says .*% more\./);
  const gapAt = async (scale) => {
    const paths = [sandbox({ 'log.jsonl': logCountedAt(scale) }).path('.')];
    return (await comparePaths(workspaceOf(), { paths, scenario: {}, specs: [] })).billGapText;
  };
  expect(await gapAt(1)).toMatch(/^The bill says .*% more\./);
  expect(await gapAt(1.08)).toBeUndefined();
});

test("a fork's copies are in no bill and no projection", async () => {
  const log = new SessionLog();
  const turn = (nth: number) => {
    log.seconds += 6000;
    log.user(`Step ${nth}`).reply(`m${nth}`, 'Done', usage(0, 20_000 + nth * 100));
  };
  for (let nth = 0; nth < 20; nth++) turn(nth);
  const parent = log.text;
  turn(20);
  const files = { 'parent.jsonl': parent, 'fork.jsonl': log.text };
  const question = (written) => ({ paths: [sandbox(written).path('.')], scenario: {} });
  const both = await comparePaths(workspaceOf(), question(files));
  const alone = await comparePaths(workspaceOf(), { ...question({ 'fork.jsonl': log.text }), specs: [] });
  expect(both.fidelity?.recordedUsd).toBeCloseTo(alone.fidelity!.recordedUsd, 9);
  expect(both.advice?.thirtyDays?.requests).toBe(21);
});

test("a recording and Claude Code's own log of it count once", async () => {
  const script = { ttls: ['5m', '5m'], events };
  const { requests } = await reportOf({
    'recording.jsonl': requestLogOf(script),
    'own.jsonl': claudeCodeLogOf(script),
  });
  expect(requests).toBe(events.length);
});
