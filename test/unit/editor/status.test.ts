import { expect, test } from 'vitest';
import { statusOf } from '../../../src/service/editor/status';
import { interleavedChats } from '../support/interleaved-chats';
import { analysisOf, at, chat } from '../support/requests';
import { messageWith } from '../support/sandbox';

const textOf = (input) => statusOf(analysisOf(input), { texts: new Map(), latenciesMs: new Map(), save() {} }).text;

test("a log's first request says what it read, and a body what its breakpoints cover", () => {
  const usage = { input_tokens: 2, cache_creation_input_tokens: 2600, cache_read_input_tokens: 0, output_tokens: 1 };
  expect(textOf([at(0, chat(1), messageWith('Ok', { usage }))])).toBe('2.6k tokens · 0% read from cache');
  expect(textOf(chat(1))).toMatch(/% cached$/);
});

test('the last request of a log of many conversations is its newest, and not that of the longest', () => {
  const analysis = analysisOf(interleavedChats());
  const { details } = statusOf(analysis, { texts: new Map(), latenciesMs: new Map(), save() {} });
  expect(details[0]).toContain(`Last request: ${analysis.steps[6].layout.totalTokens.toLocaleString('en')} tokens`);
});
