import { describe, expect, test } from 'vitest';
import { missText } from '../../../src/core/stepper/judge/miss';
import { cacheUse, conversation, EXPLICIT, LONG, part, responses, says } from '../support/openai';
import { analysisOf, at, words } from '../support/requests';

const asked = (fields = {}) => responses([says('user', LONG)], fields);
const TWELVE_HOURS = { prompt_cache_options: { ttl: '12h' } };

describe('GPT-5.6 and later', () => {
  test('the implicit breakpoint is read by the next turn, and leaves three plain tokens', () => {
    const next = responses([says('user', LONG), says('assistant', 'Yes'), says('user', 'Why')]);
    expect(cacheUse(asked(), next)).toEqual([
      [0, 2000, 0],
      [2000, 12, 0],
    ]);
    expect(analysisOf(asked()).steps[0].predicted!.input).toBe(3);
  });

  test('a prefix needs 1,024 tokens, and explicit mode needs a marker', () => {
    expect(cacheUse(responses(words(1020)), responses(words(1021)), asked(EXPLICIT))).toEqual([
      [0, 0, 0],
      [0, 1024, 0],
      [0, 0, 0],
    ]);
  });

  test('text appended inside a message misses, unless a marker stands at the old end', () => {
    const appended = (ttl?: true) => responses([says('user', part(LONG, ttl), part('more'))]);
    expect(cacheUse(asked(), appended())[1][0]).toBe(0);
    expect(cacheUse(asked(), appended(true))[1][0]).toBe(2000);
  });

  test('it looks back over 20 message ends', () => {
    const after = (count: number) => responses([says('user', LONG), ...Array(count).fill(says('user', 'and'))]);
    expect([20, 21].map((count) => cacheUse(asked(), after(count))[1][0])).toEqual([2000, 0]);
  });

  test('a run of results is one end', () => {
    const ids = Array.from({ length: 30 }, (_, index) => `c${index}`);
    const loop = responses([
      says('user', LONG),
      ...ids.map((id) => ({ type: 'function_call', call_id: id, name: 'f', arguments: '{}' })),
      ...ids.map((id) => ({ type: 'function_call_output', call_id: id, output: 'ok' })),
    ]);
    expect(cacheUse(asked(), loop)[1][0]).toBe(2000);
  });

  test('only the latest four markers are written', () => {
    const marked = (count: number) =>
      responses([says('user', part(LONG, true), ...Array(count).fill(part('and', true)))], EXPLICIT);
    expect([3, 4].map((count) => cacheUse(marked(count), marked(0))[1][0])).toEqual([2000, 0]);
  });

  test('a read gives another 30 minutes, and does not restart 12 hours', () => {
    const reads = (fields, ...minutes: number[]) =>
      cacheUse(...minutes.map((time) => [time, asked(fields)])).map(([read]) => read);
    expect(reads({}, 0, 29, 58, 89)).toEqual([0, 2000, 2000, 0]);
    expect(reads(TWELVE_HOURS, 0, 700, 760)).toEqual([0, 2000, 0]);
  });

  test('each token is billed at the longest lifetime written over it', () => {
    const two = (first, second) => responses([says('user', part(LONG, first), part(words(3000), second))], EXPLICIT);
    expect(cacheUse(two('12h', '30m'))).toEqual([[0, 3000, 2000]]);
    expect(cacheUse(two('30m', undefined), two('30m', '12h'))[1]).toEqual([0, 0, 5000]);
  });

  test.each([
    [{ prompt_cache_key: 'other' }, 'parameter-changed'],
    [{ reasoning: { effort: 'high' } }, 'effort-changed'],
    [{ model: 'gpt-6-sol' }, 'model-changed'],
    [{ tool_choice: 'none', parallel_tool_calls: true }, undefined],
  ])('%j gives the miss %s', (change, cause) => {
    expect(analysisOf([asked(), asked(change)]).steps[1].miss?.cause).toBe(cause);
  });
});

describe('where no hit is promised', () => {
  const billed = (prompt: number, read: number) => ({
    usage: { input_tokens: prompt, input_tokens_details: { cached_tokens: read } },
  });

  test('the best case is the shared prefix, also inside a message, in steps of 128', () => {
    const sent = ['one', 'two'].map((word) => responses(`${LONG} ${words(500, word)}`, { model: 'gpt-5.4' }));
    expect(cacheUse(...sent)).toEqual([
      [0, 0, 0],
      [1920, 0, 0],
    ]);
  });

  test("Gemini's has its own minimum", () => {
    const twice = (size: number) =>
      Array(2).fill({ model: 'gemini-2.5-flash', contents: [{ role: 'user', parts: [{ text: words(size) }] }] });
    expect([2000, 2100].map((size) => cacheUse(...twice(size))[1][0])).toEqual([0, 2106]);
  });

  test('a visible change is named, as an upper bound', () => {
    const { miss } = analysisOf(conversation(2, (turn) => `Version ${turn} ${LONG}`, { model: 'gpt-5.4' })).steps[1];
    expect(missText(miss!)).toMatch(/^System prompt changed: at most 2,304 tokens/);
  });

  test('a drop with no change is not explained, even after a pause, and a read that never came is no miss', () => {
    const bills = [billed(2300, 0), billed(2900, 0), billed(3500, 2816), billed(4100, 0)];
    const records = conversation(4, () => LONG, { model: 'gpt-5.4' }).map((body, turn) =>
      at(turn * 7200, body, bills[turn]),
    );
    expect(analysisOf(records).steps.map(({ miss }) => miss?.cause)).toEqual([
      undefined,
      undefined,
      undefined,
      'unexplained',
    ]);
  });
});
