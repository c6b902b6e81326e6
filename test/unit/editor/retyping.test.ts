// The quick path for typing inside a string of a JSON document.
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { slotsOf } from '../../../src/core/providers/layout';
import { createReparser } from '../../../src/core/readers/json/retype';
import { changeBetween } from '../../../src/core/readers/text-change';
import { Typing } from '../../../src/core/readers/typing';
import { messagesOf, rangeOf, type Request } from '../../../src/core/transcript';
import { checkFile } from '../../../src/service/editor/check';
import { fixesAt } from '../../../src/service/editor/fixes';
import { hoverAt } from '../../../src/service/editor/hover';
import { OpenFile } from '../../../src/service/editor/open-file';
import { SEEDED } from '../support/generate';
import { CONTEXT, emptyHost } from '../support/preview';
import { marker, words } from '../support/requests';

const FILE = { name: 'a.json', isSaved: false, isPrompt: false, config: {}, configFile: undefined, isEdited: true };
const REPEATED = 'The same long text stands in several places of this request, and under several keys.';
const BODY = {
  model: 'claude-sonnet-5',
  max_tokens: 100,
  tools: [{ name: 'find', description: REPEATED, input_schema: { type: 'object', properties: { b: {}, KEY: {} } } }],
  system: [
    { type: 'text', text: `Today is 2026-01-02T10:00.\n"${REPEATED}" é😀` },
    { type: 'text', text: words(1100), cache_control: marker() },
  ],
  messages: [
    { role: 'user', content: REPEATED },
    { role: 'assistant', content: 'a' },
    { role: 'user', content: [{ type: 'text', text: 'b' }] },
    { role: 'assistant', content: [{ type: 'tool_use', id: 't1', name: 'find', input: { query: REPEATED } }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 't1', content: REPEATED, cache_control: marker() }] },
  ],
};
const PRETTY = JSON.stringify(BODY, null, 2).replace('KEY', '2');
/** Edits to it often hit the few places where the API rejects a wording. */
const SHORT =
  '{"model":"claude-haiku-4-5","max_tokens":9,"system":"Be brief","messages":[{"role":"user","content":"a"},{"role":"assistant","content":"b"}]}';
const DOCUMENTS = [
  PRETTY,
  JSON.stringify(BODY),
  SHORT,
  `${PRETTY.replaceAll('\n', '\r\n')}\r\n`,
  PRETTY.replace('"max_tokens"', '// "a comment"\n  "model": "claude-haiku-4-5", "max_tokens"'),
  JSON.stringify({ ...JSON.parse(SHORT), extra_body: { messages: BODY.messages } }),
  JSON.stringify([JSON.parse(SHORT), { ...JSON.parse(SHORT), messages: ['a', ...BODY.messages] }], null, 1),
  `\uFEFF${SHORT}`,
  SHORT.replace('claude-haiku-4-5', 'gpt-5').replace('"system":"Be brief",', ''),
];

const edit = fc.record({
  quote: fc.nat(),
  distance: fc.oneof(fc.nat(2), fc.nat(12)),
  removed: fc.constantFrom(0, 0, 1, 2, 30),
  typed: fc.constantFrom('', 'x', '7', ' ', ' word ', '"', '\\', '\\n', '\\ud83d', '😀', '\n', '\t', '", "a": "', '/*'),
  isUndone: fc.boolean(),
  staysInPlace: fc.boolean(),
});

function quoteAt(text: string, nth: number): number {
  const quotes = [...text.matchAll(/"/g)];
  return quotes[nth % quotes.length].index;
}

/** Near a quotation mark, so that the edges of strings are hit as often as their middles. */
function edited(text: string, { quote, distance, removed, typed }): string {
  const start = quoteAt(text, quote) + distance;
  return text.slice(0, start) + typed + text.slice(start + removed);
}

const host = emptyHost();
const opened = (baseline: string) => Object.assign(new OpenFile(host), { baseline: { text: baseline } });

async function answers(file: OpenFile, text: string) {
  // As the editor does, it sends only what has changed.
  const { start, oldEnd, newEnd } = changeBetween(file.text.whole, text);
  file.text.replace(start, oldEnd, text.slice(start, newEnd));
  const checked = await checkFile(file, FILE, CONTEXT);
  const keys = file.checked?.analysis.steps.map(({ layout }) => layout.last.key);
  const hovers = [0.1, 0.3, 0.6, 0.95].map((share) =>
    hoverAt(file, quoteAt(text, Math.floor(share * text.split('"').length))),
  );
  const ranges = file.checked?.analysis.steps.flatMap(({ layout }) =>
    slotsOf(layout).flatMap(({ block }) =>
      [block.source, block.marker?.source].map((source) => source && rangeOf(source)),
    ),
  );
  return { checked, keys, hovers, ranges, fixes: fixesAt(file, 0, text.length) };
}

/** These leave a string whole, so that one short cut follows another. Some words are those that a reader looks for. */
const typing = fc.record({
  quote: fc.nat().map((nth) => 2 * nth),
  distance: fc.integer({ min: 1, max: 2 }),
  removed: fc.constant(0),
  typed: fc.constantFrom(
    'x',
    ' ',
    '\\n',
    '\uFFFD',
    '\u2028',
    '<task><environment_details>',
    'You are Claude Code',
    'Today: 1',
  ),
  isUndone: fc.boolean(),
  staysInPlace: fc.boolean(),
});

test.each([
  ['any edits', edit],
  ['typing in any strings', typing],
])(
  'after %s, the findings, marks, hovers and fixes are those of a fresh analysis',
  async (_, anEdit) => {
    const edits = fc.array(anEdit, { minLength: 2, maxLength: 7 });
    const property = fc.asyncProperty(fc.constantFrom(...DOCUMENTS), edits, async (baseline, all) => {
      const file = opened(baseline);
      await answers(file, baseline);
      let text = baseline;
      let { quote } = all[0];
      for (const each of all) {
        if (!each.staysInPlace) quote = each.quote;
        const next = edited(text, { ...each, quote });
        expect(await answers(file, next)).toEqual(await answers(opened(baseline), next));
        if (!each.isUndone) text = next;
      }
    });
    await fc.assert(property, { ...SEEDED, numRuns: Math.ceil(SEEDED.numRuns / 2) });
  },
  120_000,
);

test('typing inside a string takes the quick path, and a new field does not', () => {
  const parse = createReparser();
  const isQuick = (text: string) => parse(text)[0].record.retyping !== undefined;
  parse(PRETTY)[0].record.nodeAt([]);
  expect(isQuick(PRETTY.replace('Today', 'So, today'))).toBe(true);
  expect(isQuick(PRETTY.replace('Today', 'So, \\'))).toBe(false);
  expect(isQuick(PRETTY.replace('Today', 'So, \\"today'))).toBe(true);
  expect(isQuick(PRETTY.replace('Today', '", "a": "'))).toBe(false);
});

test.each([
  ['"a"', '" "', 'empty-content'],
  ['"a"', '""', 'empty-content'],
  ['"a"', '"a\\ud83d"', 'invalid-content'],
  ['"b"', '"b "', 'invalid-content'],
  ['"user"', '"usr"', 'malformed-request'],
])('typing that turns %s into %s is found as %s, and still after a rewording', async (before, after, rule) => {
  const file = opened(SHORT);
  const rulesIn = async (text: string) => {
    await answers(file, text);
    return file.checked?.findings.map((finding) => finding.rule);
  };
  expect(await rulesIn(SHORT)).not.toContain(rule);
  expect(await rulesIn(SHORT.replace(before, after))).toContain(rule);
  const shape = file.checked?.shape ?? 'some shape';
  expect(await rulesIn(SHORT.replace(before, after).replace('Be brief', 'Be very brief'))).toContain(rule);
  expect(file.checked?.shape).toBe(shape);
});

test('a run of keystrokes in one string reads only that string, until one leaves or breaks it', async () => {
  const read = vi.spyOn(Typing.prototype, 'read');
  onTestFinished(() => read.mockRestore());
  const file = opened(PRETTY);
  const isQuick = async (opening: string, tool = 'find') => {
    read.mockClear();
    const text = PRETTY.replace('Today', opening).replace('find', tool);
    expect(await answers(file, text)).toEqual(await answers(opened(PRETTY), text));
    return read.mock.results[0]?.value !== undefined;
  };
  const quick: boolean[] = [];
  for (const opening of ['Today', 'S', 'So', 'So\\', 'So\\n', 'So\\n.', '\uFFFD', 'A', 'As'])
    quick.push(await isQuick(opening));
  expect(quick).toEqual([false, false, true, false, false, true, false, false, true]);
  expect(await isQuick('As', 'finds')).toBe(false);
});

test('only the message that is typed in is read again', async () => {
  const file = opened(PRETTY);
  const messagesAfter = async (typed: string) => {
    await answers(file, PRETTY.replace('"content": "a"', `"content": "a${typed}"`));
    return messagesOf(file.checked?.analysis.transcript.calls[0].request.history ?? null);
  };
  await messagesAfter('');
  const [before, after] = [await messagesAfter('b'), await messagesAfter('bc')];
  expect(after.map((message, index) => message === before[index])).toEqual([true, false, true, true, true]);
});

test('the version that the preview shows keeps its own ranges and values', async () => {
  const file = opened(SHORT);
  const texts = ['Be brief', 'Be very brief', 'Be'].map((system) => SHORT.replace('Be brief', system));
  const shown: Request[] = [];
  for (const text of texts) {
    await answers(file, text);
    shown.push((await file.read('preview', FILE)).calls[0].request);
  }
  expect(shown.map(({ system }) => system[0].data.text)).toEqual(texts.map((text) => JSON.parse(text).system));
  expect(shown.map(({ source }) => source?.record.rangeOf(['messages']).start.offset)).toEqual(
    texts.map((text) => text.indexOf('[')),
  );
});
