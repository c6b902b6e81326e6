// What a replay does the quick way, against the plain way.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KNOWN_MODELS } from '../../../src/core/providers/catalogue';
import { createHistorySize, createReadSize } from '../../../src/core/providers/history-size';
import { createMessageLayout } from '../../../src/core/providers/anthropic/layout-messages';
import { type Setting, sharedSettings } from '../../../src/core/providers/setting';
import { ORIGIN, sumOverMessages } from '../../../src/core/providers/slot';
import { orphanedResultIndexes, unansweredCallIndexes } from '../../../src/core/providers/tool-pairs';
import { membersOf } from '../../../src/core/replay/recall/evidence';
import { specificsIn } from '../../../src/core/replay/recall/specifics';
import { createWordFinder } from '../../../src/core/replay/recall/word-finder';
import { changedBlock, createBlock, HashMap, historyOf, textBlock, unreadBlock } from '../../../src/core/transcript';
import { SEEDED } from '../support/generate';
import { estimating } from '../support/requests';

const textsOf = (parts: string[], maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...parts), maxLength, size: 'max' });

test('a map from hashes holds what a Map does, though their lowest bits agree', () => {
  const keys = fc.tuple(fc.nat(20), fc.nat(20)).map(([high, low]) => high * 2 ** 48 + low);
  const property = fc.property(fc.array(fc.tuple(keys, keys), { maxLength: 200, size: 'max' }), (pairs) => {
    const [ours, plain] = [new HashMap<number>(), new Map<number, number>()];
    for (const [value, [key]] of pairs.entries()) for (const map of [ours, plain]) map.set(key, value);
    const contentOf = (map) => [map.size, ...pairs.flat().map((key) => map.get(key))];
    expect(contentOf(ours)).toEqual(contentOf(plain));
  });
  fc.assert(property, SEEDED);
});

test('the word finder finds the words that a text includes', () => {
  const parts = ['a', 'b', 'ab/', 'ababa', '\u0461', '\n'];
  const property = fc.property(fc.array(textsOf(parts, 6)), textsOf(parts, 60), (words, text) => {
    expect(createWordFinder(words)(text)).toEqual(new Set(words.filter((word) => text.includes(word))));
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test('the specific words of a text are those that the patterns give', () => {
  const texts = textsOf(['cat', 'x'.repeat(97), '1', '42', '.', '.ts', '/', '-', '@', '_', ' ', 'é'], 30);
  const property = fc.property(texts, (text) => {
    const words = (text.match(/[\w@/][\w@./-]{4,199}/g) ?? []).map((word) => word.replace(/[./-]+$/, ''));
    expect(specificsIn(text)).toEqual(
      words.filter((word) => word.length >= 5 && /\d.*\d|\/.*\/|\w\.[a-z]{2,4}$/i.test(word)),
    );
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test('two lists of settings are one only if they are written alike', () => {
  const leaf = fc.constantFrom(null, 1, '1', [], {});
  const value = fc.oneof(leaf, fc.array(leaf, { maxLength: 2 }), fc.dictionary(fc.constantFrom('a', 'b'), leaf));
  const setting = fc.record({ path: fc.constantFrom(['format'], ['output', 'format']), value });
  const lists = fc
    .array(setting, { maxLength: 2 })
    .map((list) => list.map((each): Setting => ({ name: 'format', section: 'system', ...each })));
  const property = fc.property(lists, lists, (settings, earlier) => {
    expect(JSON.stringify(sharedSettings(settings, earlier))).toBe(JSON.stringify(settings));
    expect(sharedSettings(structuredClone(earlier), earlier)).toBe(earlier);
  });
  fc.assert(property, { ...SEEDED, numRuns: 1000 });
});

test('a set of probes lists its members', () => {
  expect([membersOf(0n), membersOf((1n << 70n) | 5n)]).toEqual([[], [70, 2, 0]]);
});

test.each([3, 40])('a broken pair is found among %i parallel calls', (count) => {
  const ids = Array.from({ length: count }, (_, index) => index);
  const calls = ids.map((id) => createBlock({ type: 'tool_use', id: `c${id}`, name: 'read', input: {} }));
  const results = ids.map((id) => createBlock({ type: 'tool_result', tool_use_id: `c${id + 1}` }));
  expect(unansweredCallIndexes(calls, results)).toEqual([0]);
  expect(orphanedResultIndexes(results, calls, () => false)).toEqual([count - 1]);
});

test('the sizes of a history are those of its layout', () => {
  const { catalogue, meter } = estimating();
  const plain = [
    textBlock('Look it up.'),
    createBlock({ type: 'tool_use', id: 'c', name: 'read', input: {} }),
    createBlock({ type: 'tool_result', tool_use_id: 'c', content: 'Found.' }),
    createBlock({ type: 'compaction', content: 'So far, so good.' }),
  ];
  const withGaps = plain.map((block) => changedBlock(block, { hidden: { tokens: 50, family: 'new' } }));
  const block = fc.constantFrom(...plain, ...withGaps, ...withGaps.map((each) => unreadBlock(each, 'dropped')));
  const message = fc.record({ role: fc.constantFrom('user', 'assistant'), blocks: fc.array(block, { maxLength: 4 }) });
  const models = fc.constantFrom(
    ...KNOWN_MODELS.map(({ id }) => catalogue.resolve(id)).filter(({ vendor }) => vendor === 'anthropic'),
  );
  const property = fc.property(fc.array(message), models, (messages, model) => {
    const [history, layOut] = [historyOf(messages), createMessageLayout(ORIGIN, [], model, meter)];
    expect({
      heldTokens: createHistorySize(model, meter)(history),
      readTokens: createReadSize(model, meter)(history),
    }).toEqual(sumOverMessages((each) => layOut(each).slot)(history));
  });
  fc.assert(property, SEEDED);
});
