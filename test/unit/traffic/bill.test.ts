// What a call costs, in every view. The prices are in support/worked-examples.ts.
import { describe, expect, test } from 'vitest';
import { totalUsd } from '../../../src/core/stepper/bill';
import { countingNotesOf, provenanceOfSum, talliesOf } from '../../../src/core/stepper/tally';
import { assumptionsOf, totalsOf } from '../../../src/core/stepper/totals';
import { hoverAt } from '../../../src/service/editor/hover';
import { usage } from '../support/claude-code';
import { analysisOf, at, body, chat, exact, logText, marked, tool, user, words } from '../support/requests';
import { reportOf } from '../support/traffic';
import { billed, endsOf, expectCost, hello, replayOf, usd } from '../support/worked-examples';

describe('the bill', () => {
  const million = (fields = {}) => ({ usage: { input_tokens: 1_000_000, output_tokens: 0, ...fields } });
  const dated = (timestamp: string, model: string, response) => ({ timestamp, request: hello({ model }), response });

  test.each([
    ['a request for inference in the US adds a tenth', at(0, hello({ inference_geo: 'us' }), million()), 2.2],
    ['a batch costs half', at(0, hello(), million({ service_tier: 'batch' })), 1],
    [
      'a batch in the US has both factors',
      at(0, hello({ inference_geo: 'us' }), million({ service_tier: 'batch' })),
      1.1,
    ],
    ['fast mode has its own price', at(0, hello({ model: 'claude-opus-5' }), million({ speed: 'fast' })), 10],
    ['a web search costs a cent', at(0, hello(), million({ server_tool_use: { web_search_requests: 3 } })), 2.03],
    ['a call has the price of its day', dated('2026-03-01T00:00:00Z', 'claude-sonnet-4-6', million()), 6],
    ['an earlier price ends', dated('2026-04-01T00:00:00Z', 'claude-sonnet-4-6', million()), 3],
  ])('%s', (_, record, dollars) => expectCost([record], dollars * 1e6));

  test('takes the lifetime from the markers where usage has no split', () => {
    const request = hello({ system: [marked(words(3000), '1h')] });
    return expectCost(
      [at(0, request, { usage: { input_tokens: 10, cache_creation_input_tokens: 3000 } })],
      3000 * 4 + 20,
    );
  });

  test('without a split, writes for an hour only what lies between the read and the last one-hour marker', () => {
    const request = body({
      tools: [marked(tool('a', words(2000)), '1h')],
      system: [marked(words(3000), '1h')],
      messages: [user(marked(words(500)))],
    });
    const [read, long, end] = endsOf(request);
    const unsplit = { input_tokens: 0, cache_read_input_tokens: read, cache_creation_input_tokens: end - read };
    return expectCost([at(0, request, { usage: unsplit })], read * 0.2 + (long - read) * 4 + (end - long) * 2.5);
  });

  test('charges a web search once, however many parts the call had', () => {
    const part = { type: 'message', input_tokens: 1000, output_tokens: 0 };
    const searched = { input_tokens: 2000, iterations: [part, part], server_tool_use: { web_search_requests: 1 } };
    return expectCost([at(0, hello(), { usage: searched })], 2000 * 2 + 10_000);
  });

  test('counts an unmarked repeat as waste only while an entry would have lived', () => {
    const request = hello({ system: words(3000) });
    const repeatAfter = (seconds: number) => analysisOf([at(0, request), at(seconds, request)]).steps[1].uncachedRepeat;
    expect(repeatAfter(300)?.tokens).toBeGreaterThan(3000);
    expect(repeatAfter(301)).toBeUndefined();
  });

  test('has the same waste and cause in a log that blank lines take past 50 MB', async () => {
    const records = ['Old', 'New'].map((word, seconds) =>
      at(seconds, hello({ system: [marked(words(3000, word))] }), billed(0, 3000)),
    );
    const wasteIn = async (log: string) => (await reportOf({ 'a.jsonl': log })).waste;
    const plain = await wasteIn(logText(records));
    expect(plain).toMatchObject([{ cause: 'system-changed', costUsd: usd(3000 * 2.3) }]);
    expect(await wasteIn(logText(records).replace('\n', `\n${' '.repeat(9999)}`.repeat(5300) + '\n'))).toEqual(plain);
  });

  test('books an advisor to its own model', async () => {
    const iterations = [
      { type: 'message', input_tokens: 4500, output_tokens: 300 },
      { type: 'advisor_message', model: 'claude-opus-5', input_tokens: 3000, output_tokens: 1000 },
    ];
    const records = [at(0, hello(), { usage: { input_tokens: 4500, output_tokens: 300, iterations } })];
    expect(analysisOf(records).steps[0].cost!.input).toEqual(usd(24_000));
    expect((await reportOf({ 'a.jsonl': logText(records) })).byModel).toMatchObject([
      { name: 'claude-opus-5', costUsd: usd(40_000) },
      { name: 'claude-sonnet-5', costUsd: usd(12_000) },
    ]);
  });

  test("prices another vendor's model from the configuration, and judges no miss on it", () => {
    const engine = exact({
      models: {
        'gpt-5.4': { price: { input: 2.5, output: 15, cacheWrite5m: 2.5, cacheWrite1h: 2.5, cacheRead: 0.25 } },
      },
    });
    const records = [1, 2].map((turns) =>
      at(turns * 900, chat(turns, { model: 'gpt-5.4' }), { usage: { input_tokens: 4000, output_tokens: 100 } }),
    );
    const { steps } = analysisOf(records, {}, engine);
    expect(steps.map(({ cost, miss, uncachedRepeat }) => [totalUsd(cost), miss, uncachedRepeat])).toEqual(
      records.map(() => [usd(11_500), undefined, undefined]),
    );
  });

  test('under a scenario is of the simulated prompt and the recorded output', () => {
    const [step] = analysisOf([at(0, chat(1), { usage: usage(9000, 0, 700) })], { model: 'claude-opus-5' }).steps;
    expect(step.usage).toEqual({ ...step.predicted, output: 700 });
    expect(step.cost!.output).toEqual(usd(700 * 25));
  });

  test('counts as waste what caching an unmarked repeat would have saved', async () => {
    const records = [1, 2, 3].map((turns) =>
      at(
        turns,
        JSON.parse(JSON.stringify(chat(turns)).replaceAll(',"cache_control":{"type":"ephemeral"}', '')),
        million({ input_tokens: 1700 + 600 * turns }),
      ),
    );
    // 2,300 and then 2,900 tokens would have been read, and each of the 2,900 written once.
    expect((await reportOf({ 'a.jsonl': logText(records) })).wasteUsd).toEqual(usd(5200 * 1.8 - 2900 * 0.5));
  });

  test.each([
    [
      'a tool has a property named parentUuid',
      { tools: [{ name: 'mkdir', input_schema: { properties: { parentUuid: {} } } }] },
    ],
    ['the first line is over a megabyte', { system: 'x'.repeat(1_100_000) }],
  ])('is whole where %s', (_, fields) =>
    expectCost(
      [0, 1].map((seconds) => at(seconds, hello(fields), million())),
      4e6,
    ),
  );

  test.each([
    ['while the entry lives', 10, true],
    ['but not once it has lapsed', 900, false],
  ])('lets a warm summary read the conversation %s', (_, gapSeconds, isRead) => {
    const records = [1, 2, 3, 4, 5, 6].map((turns) => at(turns * gapSeconds, chat(turns)));
    const { calls, steps } = replayOf(records, 'summarize-middle:trigger=2500,keep=1,size=100,cache=warm');
    const before = steps[calls[0].requestIndex - 1].usage;
    expect(calls[0].usage.cacheRead).toBe(isRead ? before.cacheRead + before.cacheWrite5m : 0);
  });

  test('in a hover writes each part of a prefix for its own lifetime, as the analysis does', () => {
    const request = chat(1, { system: [marked(words(2000), '1h')] });
    const source = JSON.stringify(request, null, 2);
    const [[long, end], analysis] = [endsOf(request), analysisOf(source)];
    const millionths = long * 4 + (end - long) * 2.5;
    expect(analysis.steps[0].cost!.write).toEqual(usd(millionths));
    const hover = hoverAt({ checked: { analysis } } as never, source.lastIndexOf('ephemeral'));
    expect(JSON.stringify(hover!.sections)).toContain(`Write $${(millionths / 1e6).toFixed(4)} `);
  });
});

describe('the label of a bill', () => {
  const logOf = (areBilled: boolean[]) =>
    areBilled.map((isBilled, nth) =>
      at(nth, chat(nth + 1, { turnWords: 10 }), isBilled ? { usage: usage(0, 2050, 10, '5m') } : undefined),
    );

  test.each([
    ['recorded', [true, true, true, true]],
    ['mostly recorded', [true, true, false, true]],
    ['counted offline', [true, false, false, false]],
    ['counted offline', [false, false, false, false]],
  ])('is "%s" where the calls with usage are %j', (label, areBilled) => {
    const analysis = analysisOf(logOf(areBilled));
    expect(totalsOf(analysis.steps).provenance).toBe(label);
    expect(assumptionsOf(analysis).some((text) => text.startsWith('No usage'))).toBe(label === 'mostly recorded');
  });

  test('is that of the whole, where traffic is read in pieces', () => {
    const { steps } = analysisOf(logOf([true, true, true, false, false, true]));
    const tallies = [steps.slice(0, 4), steps.slice(4, 5), steps.slice(5)].flatMap(talliesOf);
    expect(provenanceOfSum(tallies)).toBe('mostly recorded');
    expect(countingNotesOf(tallies)).toEqual([expect.stringMatching(/^No usage is recorded for 2 of 6 requests/)]);
  });

  test('comes with what a call that timed out adds to it', () => {
    const analysis = analysisOf(logOf([true, true, false, true]));
    const tokens = analysis.steps[2].layout.totalTokens.toLocaleString('en-US');
    expect(assumptionsOf(analysis)).toContain(
      `No usage is recorded for 1 of 4 requests. The totals include ${tokens} prompt tokens for that (counted offline), which may not have been billed.`,
    );
  });
});
