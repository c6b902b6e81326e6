import { expect, test } from 'vitest';
import { readDocument } from '../../../src/core/readers/read-document';
import { analyze } from '../../../src/core/stepper/analyze';
import { lintText } from '../support/lint';
import { EXPLICIT, LONG, part, responses, says } from '../support/openai';
import { analysisOf, at, exact, words } from '../support/requests';
import { iso, lines } from '../support/two-calls';

const stepsOf = (records) => analyze(readDocument(lines(records), 'log.jsonl', false), exact()).steps;
const turns = (n: number) =>
  Array.from({ length: 2 * n + 1 }, (_, at) => ({
    role: at % 2 ? 'assistant' : 'user',
    content: words(1500, `t${at}`),
  }));

function missAfter(seconds: number, fields = {}) {
  const call = (n: number, cached: number, more = {}) => ({
    timestamp: iso(n * seconds),
    request: { model: 'gpt-5.4', prompt_cache_retention: 'in_memory', input: turns(n + 1) },
    response: {
      id: `r${n}`,
      usage: { input_tokens: 4500 + 3000 * n, input_tokens_details: { cached_tokens: cached } },
      ...more,
    },
  });
  return stepsOf([call(0, 4096), call(1, 0, fields)])[1].miss;
}

test('a pause is named on a model that promises no hit', () => {
  expect(missAfter(7200)?.cause).toBe('ttl-expired');
  expect(missAfter(900)).toMatchObject({ cause: 'unexplained', lead: { kind: 'long-pause' } });
  expect(missAfter(20)?.lead).toBeUndefined();
});

test('an entry that ends at 12 hours, however often it was read, is no misplaced breakpoint', () => {
  const log = Array.from({ length: 27 }, (_, nth) =>
    at(
      nth < 26 ? nth * 1680 : 46_000,
      responses([says('developer', part(LONG, '12h')), says('user', part(`Question ${nth}`, true))], EXPLICIT),
    ),
  );
  expect(analysisOf(log).steps.at(-1)).toMatchObject({ predicted: { cacheRead: 0 }, miss: undefined });
});

test("the vendor's own diagnostics give the cause", () =>
  expect(missAfter(20, { prompt_cache_diagnostics: { reason: 'service_tier_changed' } })?.cause).toBe(
    'parameter-changed',
  ));

test('markers that pin the read on Gemini are named', () => {
  const isNamed = (marker) =>
    lintText(
      lines(
        [0, 1].map((n) => ({
          timestamp: iso(n),
          request: {
            model: 'gemini/gemini-3.1-pro-preview',
            messages: [{ role: 'system', content: [{ type: 'text', text: words(4200), ...marker }] }, ...turns(n)],
          },
          response: { usage: { prompt_tokens: 5700 + 3000 * n, prompt_tokens_details: { cached_tokens: 4200 } } },
        })),
      ),
      { name: 'log.jsonl' },
    ).some(({ message }) => message.includes('explicit cache, which never grows'));
  expect([isNamed({ cache_control: { type: 'ephemeral' } }), isNamed({})]).toEqual([true, false]);
});

test("a span of Anthropic's SDK gives its lifetimes, and its compaction apart", () => {
  const attributes = {
    'gen_ai.request.model': 'claude-sonnet-5',
    'gen_ai.usage.input_tokens': 1010,
    'gen_ai.usage.cache_write.input_tokens': 1000,
    'anthropic.usage.cache_creation.ephemeral_1h_input_tokens': 1000,
    'anthropic.usage.compaction.input_tokens': 5000,
    'anthropic.usage.compaction.output_tokens': 300,
  };
  expect(stepsOf([{ span_id: 's', attributes }])[0].recorded).toMatchObject({
    input: 5010,
    cacheWrite1h: 1000,
    output: 300,
  });
});
