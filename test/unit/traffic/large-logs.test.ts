// A log that is too large to hold gives the answers that it would give if it were held.
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Stretches } from '../../../src/core/traffic/stretches';
import { EMPTY_REQUEST, unsentCall } from '../../../src/core/transcript';
import { analyzeFiles } from '../../../src/service/analyze';
import { checkTraffic } from '../../../src/service/check/check';
import { comparePaths } from '../../../src/service/compare';
import { createDecoder } from '../../../src/service/files/decoder';
import { recommendForPaths } from '../../../src/service/recommend';
import { Workspace } from '../../../src/service/workspace';
import { SEEDED } from '../support/generate';
import { assistant, at, body, logText, marker, user, words } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';
import { requestLogOf, requestScript } from '../support/traffic';

async function analyzed(workspace, file) {
  for await (const result of analyzeFiles(workspace, { files: [file], scenario: {} })) return result;
}

/** Says of every file that it has a gigabyte. */
function exaggerating() {
  const { host } = workspaceOf();
  const stream = async (file) => ({ ...(await host.files.stream(file)), sizeBytes: 1e9 });
  const readText = (file) => (file.endsWith('.jsonl') ? Promise.reject(new Error('Held')) : host.files.readText(file));
  return new Workspace({ ...host, files: { ...host.files, stream, readText } });
}

test('analyze gives a streamed log the figures of a held one, in file order', () =>
  fc.assert(
    fc.asyncProperty(requestScript, fc.boolean(), async (script, hasUsage) => {
      const turns = Array.from({ length: 25 }, () => ({ kind: 'turn', size: 40, pauseSeconds: 10 }));
      const [first, second, ...rest] = requestLogOf(
        { ...script, events: [...turns, ...script.events] },
        hasUsage,
      ).split(/(?<=\n)/);
      const file = sandbox({ 'a.jsonl': [second, first, '{"broken\n', ...rest].join('') }).path('a.jsonl');
      expect(await analyzed(exaggerating(), file)).toEqual(await analyzed(workspaceOf(), file));
    }),
    { ...SEEDED, numRuns: 5 },
  ));

test('a new conversation is still held against the recent ones once a stream has to forget', async () => {
  const rules = 'word '.repeat(8000);
  const lines = Array.from({ length: 900 }, (_, index) => {
    const timestamp = new Date(Date.UTC(2026, 0, 1) + index * 1000).toISOString();
    // Each conversation has two requests, and its first is the only one with a system prompt like the next one's.
    const isFirst = index % 2 === 0;
    const text = isFirst ? `Current time: ${timestamp}\n\n${rules}` : rules.toUpperCase();
    const turns = [`Question ${index >> 1}`, 'Answer', 'Thanks'].slice(0, isFirst ? 1 : 3);
    const messages = turns.map((content, turn) => ({ role: turn === 1 ? 'assistant' : 'user', content }));
    const system = [{ type: 'text', text, cache_control: { type: 'ephemeral' } }];
    return `${JSON.stringify({ timestamp, request: { model: 'claude-sonnet-5', max_tokens: 9, system, messages } })}\n`;
  });
  const file = sandbox({ 'a.jsonl': lines.join('') }).path('a.jsonl');
  const { wasteUsd } = await checkTraffic(workspaceOf(), { paths: [file], scenario: {}, tolerance: 0 });
  expect(wasteUsd).toBeGreaterThan(1);
  expect(wasteUsd).toBeCloseTo((await analyzed(workspaceOf(), file))!.totals.waste.costUsd!, 6);
});

test('text is decoded alike wherever its bytes are cut', () =>
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom('a', 'é', '😀', '\uFEFF') }),
      fc.integer({ min: 1, max: 5 }),
      (text, size) => {
        const [bytes, decode] = [Buffer.from(text), createDecoder()];
        const pieces = Array.from({ length: bytes.length }, (_, index) =>
          decode(bytes.subarray(index * size, (index + 1) * size)),
        );
        expect(pieces.join('') + decode()).toBe(text);
      },
    ),
    SEEDED,
  ));

test.each([12_000, 12_001, 100_000])('of %i calls, all are kept or else a few stretches from start to end', (count) => {
  const stretches = new Stretches();
  for (let timeMs = 0; timeMs < count; timeMs++) stretches.add({ ...unsentCall(EMPTY_REQUEST), timeMs });
  const { calls, hasGaps } = stretches;
  expect(hasGaps).toBe(count > 12_000);
  expect(calls.length).toBeLessThanOrEqual(hasGaps ? 6000 : count);
  expect(calls.length).toBeGreaterThanOrEqual(hasGaps ? 3000 : count);
  expect(calls.at(-1)!.timeMs).toBeGreaterThan(count * 0.7);
});

function searchOnlyTheMiddle() {
  vi.spyOn(Stretches.prototype, 'hasGaps', 'get').mockReturnValue(true);
  vi.spyOn(Stretches.prototype, 'calls', 'get').mockImplementation(function (this) {
    return this.stretches.flat().slice(30, 90);
  });
  onTestFinished(() => void vi.restoreAllMocks());
}

test('the waste that no recipe wins back is that of the whole log, and not of the part', async () => {
  const calls = Array.from({ length: 120 }, (_, index) => {
    const chat = Math.floor(index / 3);
    const turns = [
      user(words(3000, `chat${chat}`)),
      assistant(`Yes ${chat}`),
      user('On'),
      assistant(`So ${chat}`),
      user('Bye'),
    ];
    const model = index % 3 === 2 ? 'claude-opus-5' : 'claude-sonnet-5';
    return at(
      index * 20,
      body({ model, messages: turns.slice(0, 1 + (index % 3) * 2), ...(index % 3 < 2 && { cache_control: marker() }) }),
    );
  });
  const paths = [sandbox({ 'a.jsonl': logText(calls) }).path('a.jsonl')];
  const headline = async () =>
    (await recommendForPaths(workspaceOf(), { paths, scenario: {}, requirements: {} })).recommendation.recipe.headline;
  const held = await headline();
  expect(held).toContain('was wasted');
  searchOnlyTheMiddle();
  expect(await headline()).toBe(held);
});

test('a recipe that was found on a part promises what a replay of the held whole gives', async () => {
  const rules = Array.from({ length: 40 }, (_, rule) => `Rule ${rule}: ${'be kind and quick '.repeat(8)}`).join('\n');
  const lines = Array.from({ length: 120 }, (_, index) => {
    const timestamp = new Date(Date.UTC(2026, 0, 1) + index * 20_000).toISOString();
    const turns = [`Question ${Math.floor(index / 3)}`, 'Answer', 'More', 'Again', 'Thanks'].slice(
      0,
      1 + (index % 3) * 2,
    );
    const messages = turns.map((content, turn) => ({ role: turn % 2 ? 'assistant' : 'user', content }));
    const system = [
      { type: 'text', text: `Current time: ${timestamp}\n\n${rules}`, cache_control: { type: 'ephemeral' } },
    ];
    return `${JSON.stringify({ timestamp, request: { model: 'claude-opus-5', max_tokens: 9, system, messages } })}\n`;
  });
  const paths = [sandbox({ 'a.jsonl': lines.join('') }).path('a.jsonl')];
  searchOnlyTheMiddle();
  const { recipe } = (await recommendForPaths(workspaceOf(), { paths, scenario: {}, requirements: {} })).recommendation;
  const { comparison } = await comparePaths(workspaceOf(), { paths, scenario: {}, specs: [recipe.spec] });
  expect(recipe.verdict).toBe('change');
  expect(recipe.reasons.join()).toMatch(/all 120 requests.* from 60 of them/);
  expect(recipe.costBeforeUsd).toBeCloseTo(comparison.baseline.costUsd!, 9);
  expect(recipe.costAfterUsd).toBeCloseTo(comparison.policies[0].costUsd!, 9);
  expect(recipe.steps.reduce((sum, { savingUsd }) => sum + savingUsd, 0)).toBeCloseTo(recipe.savingUsd!, 9);
});
