// A report that leaves a log's requests unread gives what one that reads them gives.
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { ClaudeCodeSkim } from '../../../src/core/readers/logs/claude-code/skim';
import { needsBodies } from '../../../src/core/report/needs-bodies';
import { reportOn } from '../../../src/service/report';
import { usage } from '../support/claude-code';
import { SEEDED } from '../support/generate';
import { logWithRequests } from '../support/logged-requests';
import { exact } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';
import { rounded } from '../support/traffic';

vi.mock('../../../src/core/report/needs-bodies', { spy: true });

const PLAIN = ['turn', 'short pause', 'long pause', 'restart', 'compaction', 'rewind'];
const TELLING = ['new tool', 'new effort', 'new model', 'edit', 'small drop', 'lost entry', 'uncached', 'no request'];

function isReadTwice(log: string) {
  const skim = new ClaudeCodeSkim('a.jsonl');
  for (const line of log.trim().split('\n')) skim.addText(line);
  return needsBodies(skim, exact());
}

async function expectSameReport(log: string) {
  const paths = [sandbox({ 'a.jsonl': log }).path('.')];
  const quick = await reportOn(workspaceOf(), paths);
  vi.mocked(needsBodies).mockReturnValueOnce(true);
  expect(rounded(quick)).toEqual(rounded(await reportOn(workspaceOf(), paths)));
}

test.each(PLAIN)('a log is read once if it has only a %s', async (event) => {
  const log = logWithRequests([[], [], [], [event], []], '5m');
  expect(isReadTwice(log)).toBe(false);
  await expectSameReport(log);
});

test.each(TELLING)('its requests are read for: %s', (event) =>
  expect(isReadTwice(logWithRequests([[], [], [], [event], []], '1h'))).toBe(true),
);

test.each(['new tool', 'new effort', 'edit', 'compaction'])('and for this after a pause: %s', (event) =>
  expect(isReadTwice(logWithRequests([[], [], [event, 'short pause']], '5m'))).toBe(true),
);

test('and where a mock made up the usage', () =>
  expect(isReadTwice(logWithRequests([[], []], '1h', () => usage(0, 0)))).toBe(true));

const anyEvent = fc.oneof(
  { arbitrary: fc.constantFrom(...PLAIN), weight: 12 },
  { arbitrary: fc.constantFrom(...TELLING), weight: 1 },
);

test('whatever happens in a conversation, the report is the same', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(anyEvent, { maxLength: 2 }), { minLength: 2, maxLength: 8 }),
      fc.constantFrom('5m' as const, '1h' as const),
      (steps, ttl) => expectSameReport(logWithRequests(steps, ttl)),
    ),
    SEEDED,
  ));
