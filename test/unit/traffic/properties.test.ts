import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { replay } from '../../../src/core/replay/replay';
import { parsePolicy } from '../../../src/core/policies/spec';
import { slotsOf } from '../../../src/core/providers/layout';
import { LogReader } from '../../../src/core/readers/log-reader';
import { GrowingAnalysis } from '../../../src/core/stepper/analyze';
import { totalUsd } from '../../../src/core/stepper/bill';
import { summaryOfMiss } from '../../../src/core/stepper/judge/miss';
import { surveysOf } from '../../../src/core/stepper/sizing/sizer';
import { Stepper } from '../../../src/core/stepper/stepper';
import { countedCausesOf } from '../../../src/core/stepper/judge/waste';
import { totalsOf } from '../../../src/core/stepper/totals';
import { finish } from '../../../src/core/work';
import { AS_RECORDED } from '../../../src/service/preview/as-recorded';
import { missesOf } from '../../../src/service/preview/misses';
import { overviewOf } from '../../../src/service/preview/overview';
import { SEEDED } from '../support/generate';
import { CONTEXT, previewOf } from '../support/preview';
import { analysisOf, exact, trafficOf } from '../support/requests';
import {
  claudeCodeLogOf,
  claudeCodeScript,
  exchangesOf,
  reportOf,
  requestLogOf,
  requestScript,
  rounded,
} from '../support/traffic';

const RUNS = { ...SEEDED, numRuns: Math.ceil(SEEDED.numRuns / 5) };
const LOGS = {
  'a request log': [requestScript, requestLogOf],
  'a Claude Code log': [claudeCodeScript, claudeCodeLogOf],
  'a request log without usage': [requestScript, (script) => requestLogOf(script, false)],
};
const BILLED_LOGS = Object.keys(LOGS).slice(0, 2);

const forAny = (kind: string, check: (log: string, cut: number) => unknown) =>
  fc.assert(
    fc.asyncProperty(LOGS[kind][0], fc.noBias(fc.nat(9999)), async (script, cut) => {
      await check(LOGS[kind][1](script), cut);
    }),
    RUNS,
  );
const linesOf = (log: string) => log.split(/(?<=\n)/);
const missOf = ({ miss }) => miss && summaryOfMiss(miss);
const figuresOf = ({ steps }) =>
  rounded(steps.map((step) => [step.link, step.usage, step.predicted, step.cost, missOf(step), step.uncachedRepeat]));
const wasteRowOf = ({ cause, misses, missedTokens, costUsd }) => [cause, { cause, misses, missedTokens, costUsd }];
const reported = ({ requests, usage, costUsd, wasteUsd, waste }) =>
  rounded({ requests, usage, costUsd, wasteUsd, waste: Object.fromEntries(waste.map(wasteRowOf)) });

/** What a report ought to say of these steps. */
function addedUp(steps) {
  const waste = new Map();
  for (const { miss, uncachedRepeat: repeat } of steps) {
    const uncached = repeat ? [{ cause: 'not-cached', missedTokens: repeat.tokens, costUsd: repeat.costUsd }] : [];
    for (const { cause, missedTokens, costUsd } of [...countedCausesOf(miss), ...uncached]) {
      const sum = waste.get(cause) ?? { misses: 0, missedTokens: 0, costUsd: 0 };
      waste.set(cause, {
        cause,
        misses: sum.misses + 1,
        missedTokens: sum.missedTokens + missedTokens,
        costUsd: sum.costUsd + costUsd,
      });
    }
  }
  const { usage, cost, waste: total } = totalsOf(steps);
  const requests = steps.filter(({ call }) => !call.isRejected).length;
  return reported({ requests, usage, costUsd: totalUsd(cost), wasteUsd: total.costUsd, waste: [...waste.values()] });
}

test.each([
  [
    'a request log',
    [
      'ttl-expired',
      'model-changed',
      'tools-changed',
      'tool-order-changed',
      'system-changed',
      'volatile-value',
      'history-trimmed',
      'history-rewritten',
      'lookback-exceeded',
      'breakpoint-removed',
    ],
  ],
  ['a Claude Code log', ['ttl-expired', 'model-changed', 'compaction', 'unexplained']],
])('%s, as generated, has misses of many causes', (kind, causes) => {
  const [script, logOf] = LOGS[kind];
  const misses = fc
    .sample(script, { ...SEEDED, numRuns: 30 })
    .flatMap((one) => analysisOf(logOf(one)).steps.flatMap(({ miss }) => miss ?? []));
  expect([...new Set(misses.flatMap((miss) => miss.causes.map(({ cause }) => cause)))]).toEqual(
    expect.arrayContaining(causes),
  );
  expect(misses.some((miss) => miss.causes.length > 1)).toBe(true);
});

test('the simulation reads the same blocks as an independent model of the server', () => {
  const property = fc.property(requestScript, (script) => {
    const read = analysisOf(requestLogOf(script, false)).steps.map(({ call, layout, predicted }) =>
      call.isRejected
        ? undefined
        : slotsOf(layout).filter((slot) => slot.isKeyed && slot.endTokens <= predicted!.cacheRead).length,
    );
    expect(read).toEqual(exchangesOf(script).map(({ readBlocks }) => readBlocks));
  });
  fc.assert(property, RUNS);
});

describe.each(BILLED_LOGS)('the report on %s', (kind) => {
  test('has the cost and the misses of its analysis', () =>
    forAny(kind, async (log) =>
      expect(reported(await reportOf({ 'a.jsonl': log }))).toEqual(addedUp(analysisOf(log).steps)),
    ));

  test('is the same when it is split at any line, with the files in either order', () =>
    forAny(kind, async (log, cut) => {
      const lines = linesOf(log);
      const index = 1 + (cut % (lines.length - 1));
      const [first, second] = [lines.slice(0, index).join(''), lines.slice(index).join('')];
      const whole = reported(await reportOf({ 'a.jsonl': log }));
      expect(reported(await reportOf({ 'a.jsonl': first, 'b.jsonl': second }))).toEqual(whole);
      expect(reported(await reportOf({ 'a.jsonl': second, 'b.jsonl': first }))).toEqual(whole);
    }));

  test('is the same when it is padded, ends in half a line, or lies beside a copy of its beginning', () =>
    forAny(kind, async (log, cut) => {
      const lines = linesOf(log);
      const files = {
        'a.jsonl': lines.slice(0, 1 + (cut % lines.length)).join(''),
        'b.jsonl': `\n\n${log.replaceAll('\n', '\r\n \r\n')}${lines.at(-1)!.slice(0, 70)}`,
      };
      expect(reported(await reportOf(files))).toEqual(reported(await reportOf({ 'a.jsonl': log })));
    }));
});

describe.each(Object.keys(LOGS))('%s', (kind) => {
  test('has misses whose shares add up', () =>
    forAny(kind, (log) => {
      for (const { causes, missedTokens, costUsd } of analysisOf(log).steps.flatMap(({ miss }) => miss ?? [])) {
        expect(causes.reduce((sum, share) => sum + share.missedTokens, 0)).toBe(missedTokens);
        expect(causes.reduce((sum, share) => sum + share.costUsd!, 0)).toBeCloseTo(costUsd!, 9);
      }
    }));

  test('has the cost and the misses of its analysis in the preview', () =>
    forAny(kind, async (log) => {
      const [steps, session] = [analysisOf(log).steps, previewOf(log)];
      const brief = ({ index, cause, missedTokens, costUsd }) => ({ index, cause, missedTokens, costUsd });
      const shares = steps.flatMap(({ index, miss, uncachedRepeat: repeat }) =>
        [
          ...countedCausesOf(miss),
          ...(repeat ? [{ cause: 'not-cached', missedTokens: repeat.tokens, costUsd: repeat.costUsd }] : []),
        ].map((share) => brief({ ...share, index })),
      );
      const inOrder = (rows) => rows.toSorted((a, b) => a.index - b.index || a.cause.localeCompare(b.cause));
      const listed = missesOf(session).groups.flatMap((group) => group.misses.map(brief));
      expect(inOrder(listed)).toEqual(inOrder(shares));
      expect(await overviewOf(session, AS_RECORDED, CONTEXT)).toMatchObject({
        costUsd: totalsOf(steps).cost!.input,
        missIndexes: steps.filter(({ miss }) => miss).map(({ index }) => index),
      });
    }));

  test('is stepped in pieces, and after cancelling, as it is whole', () =>
    forAny(kind, (log, cut) => {
      const [reader, growing] = [new LogReader(), new GrowingAnalysis(exact())];
      const pieceLength = Math.ceil(log.length / (2 + (cut % 11)));
      for (let start = 0; start < log.length; start += pieceLength) {
        reader.append(log.slice(start, start + pieceLength));
        if (start + pieceLength < log.indexOf('\n', log.indexOf('"model"'))) continue;
        const work = growing.update(reader.snapshot());
        if ((cut + start) % 3 === 0) work.next();
        else finish(work);
      }
      expect(figuresOf(finish(growing.update(reader.finish())))).toEqual(figuresOf(analysisOf(log)));
    }));

  test('keeps the usage, cost and missed tokens of its calls when more are appended', () =>
    forAny(kind, (log, cut) => {
      const ends = linesOf(log).flatMap((line, index) =>
        /"Answer \d+"/.test(line) || line.includes('"request"') ? index + 1 : [],
      );
      const before = analysisOf(
        linesOf(log)
          .slice(0, ends[cut % ends.length])
          .join(''),
      ).steps;
      // Only later calls can show that an opening was that of a conversation.
      const settled = ({ usage, cost, miss }) => [
        usage,
        cost,
        miss?.cause === 'volatile-breakpoint' ? undefined : miss?.missedTokens,
      ];
      expect(analysisOf(log).steps.slice(0, before.length).map(settled)).toEqual(before.map(settled));
    }));
});

describe('an as-recorded replay', () => {
  const replayed = (log: string) => replay(trafficOf(log), parsePolicy('as-recorded')).steps;

  test('of a log without usage has the usage, cost and misses of its analysis', () =>
    forAny('a request log without usage', (log) => {
      const figures = (step) => rounded([step.usage, step.cost, missOf(step), step.uncachedRepeat]);
      expect(replayed(log).map(figures)).toEqual(analysisOf(log).steps.map(figures));
    }));

  // The replay counts for itself, where the analysis has the bill, so their tokens differ by the framing.
  test.each(BILLED_LOGS)('of %s has the same misses for the same causes, and blames none on the policy', (kind) =>
    forAny(kind, (log) => {
      const causes = ({ miss }) => miss?.causes.map(({ cause }) => cause);
      const steps = replayed(log);
      expect(steps.map(causes)).toEqual(analysisOf(log).steps.map(causes));
      expect(steps.filter(({ miss }) => miss?.isFromPolicy)).toEqual([]);
    }),
  );
});

test('a call that is appended to a request log is the only one that is stepped', () =>
  forAny('a request log', (log) => {
    const [reader, growing] = [new LogReader(), new GrowingAnalysis(exact())];
    using step = vi.spyOn(Stepper.prototype, 'step');
    linesOf(log).forEach((line, index) => {
      reader.append(line);
      finish(growing.update(reader.snapshot()));
      expect(step).toHaveBeenCalledTimes(index + 1);
    });
  }));

test('a call that is appended to a Claude Code log is the only one stepped, unless it shows more of the hidden head', () =>
  forAny('a Claude Code log', (log) => {
    const [reader, growing] = [new LogReader(), new GrowingAnalysis(exact())];
    using step = vi.spyOn(Stepper.prototype, 'step');
    let known = { count: 0, surveys: surveysOf([]) };
    for (const line of linesOf(log)) {
      reader.append(line);
      if (known.count === 0 && !line.includes('"usage"')) continue;
      const transcript = reader.snapshot();
      const surveys = surveysOf(transcript.calls);
      step.mockClear();
      finish(growing.update(transcript));
      const isHeadTheSame = [...known.surveys].every(([thread, was]) => isDeepStrictEqual(was, surveys.get(thread)));
      if (isHeadTheSame) expect(step).toHaveBeenCalledTimes(transcript.calls.length - known.count);
      known = { count: transcript.calls.length, surveys };
    }
  }));
