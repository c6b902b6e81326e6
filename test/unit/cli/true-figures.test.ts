import { expect, test } from 'vitest';
import { assistant, at, body, chat, logText, marked, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';
import { billed } from '../support/worked-examples';

const talk = (name: string, turns: number, extra = {}) =>
  body({
    system: [marked(words(2000, 'rules'))],
    messages: Array.from({ length: turns * 2 - 1 }, (_, nth) =>
      (nth % 2 ? assistant : user)(nth === turns * 2 - 2 ? marked(`${name} ${nth}`) : `${name} ${nth}`),
    ),
    ...extra,
  });
const talks = (count: number, turns: number) =>
  logText(
    Array.from({ length: count * turns }, (_, nth) => at(nth, talk(`c${Math.floor(nth / turns)}`, (nth % turns) + 1))),
  );
const said = async (box, command: string) => {
  const { stdout, stderr } = await box.run(command);
  return stdout + stderr;
};

test.each([[[]], [[user('[redacted]')]]])('a log whose messages are %j is known by its usage', async (messages) => {
  const log = (extra) =>
    logText([0, 1, 2].map((nth) => at(nth * 9, body({ messages, ...extra }), billed(0, 9000 - nth))));
  const box = sandbox({
    'a.jsonl': log({}),
    'search.jsonl': log({ tools: [{ type: 'web_search_20250305', name: 'web_search' }] }),
  });
  const report = await said(box, 'report a.jsonl');
  expect(report).toMatch(/cannot be judged/);
  expect(report).not.toMatch(/\$0\.00(?!\d)/);
  expect((await box.run('check a.jsonl --max-waste 5%')).status).not.toBe(0);
  expect(await said(box, 'recommend a.jsonl')).toMatch(/not the text that was sent/);
  expect(await said(box, 'analyze a.jsonl')).toMatch(/stripped/);
  expect(await said(box, 'analyze search.jsonl')).not.toMatch(/stripped/);
});

test.each([
  ['report', '--model claude-haiku-4-5 --caching as-written --ttl 1h'],
  ['recommend', '--caching automatic --ttl 1h'],
  ['plan --budget 1', '--caching automatic --ttl 1h'],
])('%s says of each of %s that it has no effect, and does not offer it', async (command, flags) => {
  const box = sandbox({ 'a.jsonl': logText([1, 2, 3].map((turns) => at(turns, chat(turns)))) });
  const [usual, flagged] = [await box.run(`${command} a.jsonl`), await box.run(`${command} a.jsonl ${flags}`)];
  const names = flags.match(/--\w+/g)!;
  expect(flagged).toMatchObject({ status: 0, stdout: usual.stdout });
  expect(flagged.stderr.match(/--\w+(?= has no effect)/g)).toEqual(names);
  expect(usual.stderr).not.toContain('no effect');
  expect((await box.run(`${command} --help`)).stdout).not.toMatch(new RegExp(names.join('|')));
});

test('a row of report claims no waste only where all was judged and priced', async () => {
  const log = (extra) =>
    logText([0, 1].map((nth) => at(nth, { ...chat(nth + 1), ...extra }, billed(nth * 2300, 2300 - nth * 1700))));
  const box = sandbox({
    'whole.jsonl': log({}),
    'unpriced.jsonl': log({ model: 'claude-unheard-of-9' }),
    'bare.jsonl': logText([0, 1].map((nth) => at(nth, body({ messages: [] }), billed(0, 9000 - nth)))),
  });
  const wasteIn = async (files: string) => /^\d{4}-.* {2}(.*)$/m.exec((await box.run(`report ${files}`)).stdout)?.[1];
  expect(await wasteIn('whole.jsonl')).toBe('$0.00');
  expect(await wasteIn('unpriced.jsonl')).toBe('unknown');
  expect(await wasteIn('bare.jsonl')).toBe('not judged');
  expect(await wasteIn('whole.jsonl bare.jsonl')).toBe('none seen');
  expect((await box.run('report whole.jsonl bare.jsonl')).stdout).toMatch(/\$0\.00 +whole\.jsonl/);
});

test("report names a mock's usage as such", async () => {
  const box = sandbox({ 'a.jsonl': logText([1, 2].map((turns) => at(turns, chat(turns), billed(0, 10)))) });
  expect(await said(box, 'report a.jsonl')).toMatch(/leave out 2 requests whose recorded usage is far too small/);
});

test('check says whether its cost includes output', async () => {
  const box = sandbox({ 'a.jsonl': logText([at(0, chat(1), billed(0, 2300)), at(900, chat(2), billed(0, 2900))]) });
  await box.run('recommend a.jsonl --save r.json');
  expect(await said(box, 'check a.jsonl --recipe r.json')).toMatch(
    /\(simulated\).* of input and .* of recorded output/,
  );
  expect(await said(box, 'check a.jsonl --simulate')).toMatch(/simulated, without output\): \S+ at list price,/);
});

test.each([3, 30])('a projection covers all of %i conversations', async (count) => {
  const { json } = sandbox({ 'a.jsonl': talks(count, 3), 'long.jsonl': talks(count, 6) });
  const compare = (rest: string) => json(`compare ${rest} --policy as-recorded`);
  expect(await compare('a.jsonl --project 3')).toEqual(await compare('a.jsonl'));
  const [projected, long] = [await compare('a.jsonl --project 6'), await compare('long.jsonl')];
  expect(projected.requests).toBe(count * 6);
  expect(projected.baselineCostUsd / long.baselineCostUsd).toBeCloseTo(1, 1);
  expect(JSON.stringify(projected).includes('scaled up')).toBe(count > 20);
});

test('a detour just before rotation is judged as in the whole log', async () => {
  const detour = { system: [marked(words(2000, 'other'))] };
  const records = [at(0, talk('a', 1)), at(9, talk('a', 2, detour)), at(900, talk('a', 3))];
  const box = sandbox({
    'whole/a.jsonl': logText(records),
    'cut/a.jsonl.1': logText(records.slice(0, 2)),
    'cut/a.jsonl': logText(records.slice(2)),
  });
  const expiry = async (folder: string) => (await said(box, `lint ${folder}`)).match(/The cache expired.*/)![0];
  expect(await expiry('cut')).toBe(await expiry('whole'));
});

test.each([undefined, 2])('a probe for request %s stays with its file, beside a backup', async (request) => {
  const { json } = sandbox({
    'calls.jsonl': talks(1, 3),
    'calls-backup.jsonl': talks(1, 3),
    'calls.probes.json': { version: 2, probes: [{ question: 'Which?', evidence: 'c0 0', answer: 'c0', request }] },
  });
  const { files } = await json('recall . --policy sliding-window:turns=1,pin=0');
  expect(files).toMatchObject([
    { path: 'calls-backup.jsonl', probes: [] },
    { path: 'calls.jsonl', probes: [{ state: 'lost', probe: { request: 2 } }] },
  ]);
});

test('check advises a breakpoint only for requests that are large enough to be cached', async () => {
  const log = (size: number) =>
    logText([0, 1].map((nth) => at(nth, body({ system: words(size), messages: [user(`Question ${nth}`)] }))));
  const box = sandbox({ 'small.jsonl': log(50), 'large.jsonl': log(5000) });
  expect(await said(box, 'check small.jsonl --min-hit-rate 0.5')).toMatch(/had fewer tokens in all than/);
  expect(await said(box, 'check large.jsonl --min-hit-rate 0.5')).toContain('Add breakpoints');
});
