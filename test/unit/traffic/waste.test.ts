import { expect, test } from 'vitest';
import { lint } from '../../../src/core/rules/lint';
import { pricedUsdOf } from '../../../src/core/stepper/judge/waste';
import { totalsOf } from '../../../src/core/stepper/totals';
import { wastedText } from '../../../src/core/report/sentences';
import { analysisOf } from '../support/requests';

const SONNET = 'claude-sonnet-4-6';
const linesOf = (records) => records.map((record) => JSON.stringify(record)).join('\n');

/** Each call is its cache read, its cache write and its uncached input. */
function traceOf(calls) {
  const spans = calls.map(([read, written, input], index) => ({
    traceId: 'trace',
    spanId: `span${index}`,
    startTimeUnixNano: `${1_790_000_000 + index * 30}000000000`,
    attributes: Object.entries({
      'operation.name': { stringValue: 'chat' },
      'request.model': { stringValue: SONNET },
      'usage.input_tokens': { intValue: read + written + input },
      'usage.output_tokens': { intValue: 20 },
      'usage.cache_creation.input_tokens': { intValue: written },
      'usage.cache_read.input_tokens': { intValue: read },
    }).map(([key, value]) => ({ key: `gen_ai.${key}`, value })),
  }));
  return analysisOf(JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] }));
}
const wasteOf = ({ steps }) => totalsOf(steps).waste;
const writing = (...sizes) => traceOf(sizes.map((size) => [0, size, 3]));

test('a prompt that grows and is written anew each time is waste, by usage alone', () => {
  const waste = wasteOf(writing(10_000, 11_000, 12_000, 13_000));
  expect(waste).toMatchObject({ wastefulRequests: 3, unjudgedRequests: 0 });
  expect(waste.costUsd).toBeCloseTo((33_000 * (3.75 - 0.3)) / 1e6, 6);
});

test.each([
  ['too few calls', [10_000, 11_000, 12_000]],
  ['a call that cannot hold the one before', [10_000, 11_000, 12_000, 13_000, 9000]],
])('with %s, usage alone gives neither waste nor an all-clear', (_, sizes) => {
  const { costUsd, unjudgedRequests } = wasteOf(writing(...sizes));
  expect([costUsd, unjudgedRequests]).toEqual([0, sizes.length]);
  expect(wastedText(costUsd, unjudgedRequests)).toBe('waste cannot be judged');
});

test('calls that each read the one before get an all-clear', () => {
  const analysis = traceOf([
    [0, 10_000, 3],
    [10_000, 3000, 3],
    [13_000, 3000, 3],
  ]);
  expect(wasteOf(analysis)).toMatchObject({ costUsd: 0, unjudgedRequests: 0 });
});

test('a read that stays flat while the prompt grows is a warning', () => {
  const analysis = traceOf([
    [0, 5000, 50],
    [5000, 0, 2000],
    [5000, 0, 4000],
    [5000, 0, 6000],
  ]);
  expect(analysis.steps.map(({ waste }) => waste.tokens)).toEqual([0, 0, 2000, 4000]);
  expect(lint(analysis).map(({ rule, severity }) => [rule, severity])).toContainEqual([
    'history-never-cached',
    'warning',
  ]);
});

test('a call without a price does not hide the cost of the others', () => {
  expect([[{ costUsd: 2 }, { costUsd: null }], [{ costUsd: null }], []].map(pricedUsdOf)).toEqual([2, null, 0]);
});

test('the saving that a finding quotes is what the log costs less with its breakpoints', () => {
  const logWith = (marker) => {
    const said = (role, text, extra) => ({ role, content: [{ type: 'text', text, ...extra }] });
    const [first, second] = ['first question. '.repeat(1500), 'second question. '.repeat(900)];
    const histories = [
      [said('user', first, marker)],
      [said('user', first), said('assistant', 'Yes.'), said('user', second, marker)],
    ];
    return analysisOf(linesOf(histories.map((messages) => ({ request: { model: SONNET, max_tokens: 9, messages } }))));
  };
  const [plain, marked] = [logWith({}), logWith({ cache_control: { type: 'ephemeral' } })];
  const { costUsd } = lint(plain).find(({ rule }) => rule === 'no-breakpoint');
  expect(costUsd).toBeCloseTo(totalsOf(plain.steps).cost.input - totalsOf(marked.steps).cost.input, 6);
});
