import { expect, test } from 'vitest';
import { type ChangedText, changedTextOfMiss } from '../../../src/core/locate/changed-text';
import { locateInSource } from '../../../src/service/locate';
import { analysisOf, body, marked, tool, user, words } from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';

/** The change is written in «», and each place is given as `file:line`. */
async function placesOf(sent: string | ChangedText, files: Record<string, unknown>) {
  const [before, changed, after] = typeof sent === 'string' ? sent.split(/[«»]/) : [];
  const texts = [typeof sent === 'string' ? { before, changed, after } : sent];
  const box = sandbox(files);
  const { host } = workspaceOf();
  const { places } = await locateInSource(host, { folders: [box.path('.')], texts, log: box.path('log.yaml') });
  return places[0].map(
    ({ file, range, kind }) => `${host.files.paths.relative(box.path('.'), file)}:${range.start.line} ${kind}`,
  );
}

const CLOCK = "You are the shop's helper.\nCurrent time: 2026-12-01T09:«14:07»Z\nAnswer in plain words, and be brief.";

test.each([
  ['a.ts', "const a = `You are the shop's helper.\nCurrent time: ${now()}\nAnswer in plain words, and be brief.`;", 2],
  ['a.js', "const a = 'You are the shop\\'s helper.\\n' +\n  'Current ' +\n  'time: ' + now + '\\nAnswer';", 3],
  ['b.js', "const lines = [RULES];\nlines.push('Current time: ' + now);", 2],
  ['c.js', "let a = RULES;\na += 'Current time: ';\na += now;", 2],
  ['a.py', 'a = (\n  f"You are the shop\'s helper.\\n"\n  f"Current time: {now:%H}\\n"\n)', 3],
  ['b.py', '\na = "helper.\\nCurrent time: {}".format(now)', 2],
  ['c.py', '\uFEFF\r\n\r\na = "Current time: %s" % now', 3],
  ['d.py', 'a = "\\x43urrent\\u0020time: %(now)s\\nAnswer in plain words"', 1],
  ['a.go', '\nfmt.Sprintf("Current time: %v\\n", now)', 2],
  ['a.prompty', "---\nname: a\n---\nsystem:\nYou are the shop's helper.\nCurrent time: {{ now }}", 6],
  ['prompts/a.txt', 'Current time: $now', 1],
  ['a.json', JSON.stringify({ messages: [{ role: 'system', content: 'helper.\nCurrent time: {{now}}' }] }), 1],
])('the clock is found in %s', async (name, text, line) => {
  expect(await placesOf(CLOCK, { [name]: text })).toEqual([`${name}:${line} hole`]);
});

test.each([
  ['a label of one word', 'Rules.\n<today>2026-12-0«2»</today>', 'const a = `<today>${day}</today>`;'],
  ['a value with words in it', 'Today is Monday, 5 January 2026 at 09:«14». Be kind.', 'const a = `Today is ${day}.`;'],
  [
    'a value that comes first',
    '«81f2» is the id of this session. Be kind.',
    'const a = `${id} is the id of this session.`;',
  ],
  [
    'a change deep in a value',
    `What we know of the customer:\n{${'"a": 1,\n'.repeat(40)}"b": «2»}`,
    'const a = `What we know of the customer:\\n${json}`;',
  ],
  ['a script without spaces', '你是助手。当前时间：09:«14»', 'const a = `当前时间：${now}`;'],
  ['escaped letters', 'Дата: 09:«14»', 'const a = `\\u0414\\u0430\\u0442\\u0430: ${now}`;'],
])('%s', async (_, sent, text) => {
  expect(await placesOf(sent, { 'a.ts': text })).toEqual(['a.ts:1 hole']);
});

test('the label wins over the long text around it, and over comments, documents and tests', async () => {
  const files = {
    'clock.ts': '// Current time: ${now}\nexport const clock = () => `Current time: ${now()}`;',
    'main.ts': "const a = `You are the shop's helper.\n${clock()}\nAnswer in plain words, and be brief.`;",
    'README.md': 'It starts with "Current time: 10:00".',
    'test/clock.test.ts': 'expect(clock()).toBe(`Current time: ${now}`);',
  };
  expect(await placesOf(CLOCK, files)).toEqual(['clock.ts:2 hole']);
});

test('equal strings are all offered, unless the words around tell them apart', async () => {
  const short = 'const a = `Current time: ${now}`;\nconst b = `Current time: ${then}`;';
  expect(await placesOf(CLOCK, { 'a.ts': short })).toEqual(['a.ts:1 hole', 'a.ts:2 hole']);
  const whole = 'a = f"""You are the shop\'s helper.\nCurrent time: {now}\nAnswer in plain words, and be brief."""';
  expect(await placesOf(CLOCK, { 'a.ts': short, 'b.py': whole })).toEqual(['b.py:2 hole']);
});

test('words that are written out are found, and mere neighbours are called so', async () => {
  const sent = 'Be kind.\n«The customer is on the gold plan.\n»Answer in plain words, and be brief.';
  const rules = 'Answer in plain words, and be brief.';
  expect(
    await placesOf(sent, { 'a.py': 'if gold:\n  a += "The customer is on the gold plan.\\n"', 'r.md': rules }),
  ).toEqual(['a.py:2 literal']);
  expect(await placesOf(`«81f2»\n${rules}`, { 'r.md': rules })).toEqual(['r.md:1 beside']);
});

test('logs, saved requests, ignored files and chance words are never offered', async () => {
  const request = body({ system: CLOCK.replace(/[«»]/g, ''), messages: [user('Hi')] });
  const code = 'const a = `Current time: ${now}`;';
  const files = {
    'log.yaml': 'system: "Current time: {{now}}"',
    'other.jsonl': JSON.stringify(request),
    'saved.json': request,
    '.gitignore': 'made/',
    'made/a.js': code,
    'node_modules/a/a.js': code,
    'a.ts': 'log(`Took time: ${ms}`, `You are ${name}`); const b = { time: { a } };',
  };
  expect(await placesOf(CLOCK, files)).toEqual([]);
});

test.each([
  [
    'text that was removed',
    { system: [marked(`Offer the winter discount to everyone. ${words(2000)}`)] },
    { system: [marked(words(2000))] },
    'a.ts:1 literal',
  ],
  [
    'a tool that was added',
    { tools: [tool('b')] },
    { tools: [tool('a', 'Refunds one order in full.'), tool('b')] },
    'a.ts:2 literal',
  ],
  [
    "a tool's description",
    { tools: [tool('a', 'Items in stock: 4')] },
    { tools: [tool('a', 'Items in stock: 5')] },
    'a.ts:3 hole',
  ],
  [
    'a new order, which no string holds',
    { tools: [tool('a'), tool('b')] },
    { tools: [tool('b'), tool('a')] },
    undefined,
  ],
])('a miss leads to %s', async (_, first, second, place) => {
  const requests = [first, second].map((fields) =>
    body({ system: [marked(words(2000))], messages: [user('Hi')], ...fields }),
  );
  const text = changedTextOfMiss(analysisOf(requests).steps[1].miss!.causes[0]);
  const code =
    "a('Offer the winter discount to everyone. ');\nb('Refunds one order in full.');\nc(`Items in stock: ${count}`);";
  expect(text && (await placesOf(text, { 'a.ts': code })).join()).toBe(place);
});

test('a file that repeats the words without end gives a short list', async () => {
  expect(await placesOf(CLOCK, { 'a.txt': 'Current time: {now}\n'.repeat(20_000) })).toHaveLength(20);
});

test('a search stops when it is cancelled', async () => {
  const box = sandbox(Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`${index}.txt`, 'x'])));
  const [controller, { host }] = [new AbortController(), workspaceOf()];
  let opened = 0;
  const stream = (file: string) => (opened++, controller.abort(), host.files.stream(file));
  const question = { folders: [box.path('.')], texts: [{ before: 'Time: ', changed: '1', after: '' }] };
  await expect(locateInSource({ ...host, files: { ...host.files, stream } }, question, controller)).rejects.toThrow(
    /abort/,
  );
  expect(opened).toBeLessThan(20);
});
