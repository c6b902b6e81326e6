// What a link, a miss or a fix leads to, asked as the editor asks it.
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { describeChange } from '../../../src/core/rules/describe-change';
import { WASTE_CAUSES } from '../../../src/core/stepper/judge/miss-cause';
import { valuesIn } from '../../../src/core/rules/whole-values';
import { createHandlers } from '../../../src/extension/worker/handlers';
import { missDetailOf, missesOf } from '../../../src/service/preview/misses';
import { recipeOf } from '../../../src/service/preview/recommend';
import { removeFolder, temporaryFolder } from '../../support/profile.mjs';
import { lintText, underlined } from '../support/lint';
import { CONTEXT, previewOf } from '../support/preview';
import { assistant, at, body, chat, logText, marked, tool, user, wordCounter, words } from '../support/requests';

const FILE = { uri: 'file:///log.jsonl', name: 'log.jsonl', isSaved: false, isPrompt: false, config: {} };
const asking = (system: string, fields = {}) => body({ system: [marked(system)], messages: [user('Hi')], ...fields });
const logOf = (...requests) => logText(requests.map((request, index) => at(index * 10, request)));

describe('Show in the file', () => {
  const plans = (size: number) =>
    logOf(...['basic', 'premium'].map((plan) => asking(`Say "a, {b}: 😀\\".\n${words(size)} On the ${plan} plan.`)));
  async function follow(content: string | Uint8Array, name = FILE.name) {
    const [worker, uri] = [createHandlers(wordCounter, { storageFolder: '' }), `file:///${name}`];
    const folder = temporaryFolder();
    onTestFinished(() => removeFolder(folder));
    writeFileSync(path.join(folder, name), content);
    await worker.readFile({ uri, file: path.join(folder, name) }, CONTEXT);
    await worker.preview({ ...FILE, uri }, CONTEXT);
    const params = { index: 1, cause: 'system-changed' };
    const { range } = await worker.query({ uri, method: 'miss', params }, CONTEXT);
    return { worker, record: await worker.formatRecord({ uri, range, recordUri: 'record' }, CONTEXT) };
  }

  test.each([
    ['as written', (text) => text],
    ['with a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['with blank lines and a half-written end', (text) => `\n${text.replaceAll('\n', '\n\n')}{"requ`],
  ])('formats a long record %s, and selects the place', async (_, save) => {
    const { record } = await follow(save(plans(4000)));
    expect(underlined(record.text, record)).toBe('premium');
    const rows = record.text.split('\n');
    expect(rows[record.range.start.line - 1].slice(record.range.start.column - 1)).toMatch(/^premium/);
    expect(record.range.start.column).toBeLessThan(20);
    expect(Math.max(...rows.map((row) => row.length))).toBeLessThan(200);
    expect(JSON.parse(record.text.replace(/\n */g, ''))).toEqual(JSON.parse(plans(4000).split('\n')[1]));
  });

  test('has the hovers of the file, even once its preview is closed', async () => {
    const { worker, record } = await follow(plans(4000));
    await worker.close({ uri: FILE.uri }, CONTEXT);
    const hoverOn = (text) => worker.hover({ uri: 'record', offset: record.text.indexOf(text) }, CONTEXT);
    expect(JSON.stringify((await hoverOn('premium')).sections)).toContain('system[0]');
    const marker = await hoverOn('cache_control');
    expect(marker.sections[0].title).toMatch(/^Breakpoint 1/);
    expect(underlined(record.text, marker)).toMatch(/^"cache_control": \{\s+"type": "ephemeral"\s+\}$/);
  });

  test('leaves a short line to the file itself, unless that is compressed', async () => {
    expect((await follow(plans(1100))).record).toBeUndefined();
    const { record } = await follow(gzipSync(plans(1100)), 'log.jsonl.gz');
    expect(underlined(record.text, record)).toBe('premium');
  });
});

describe('a miss', () => {
  const rules = words(5000);
  const missOf = (...requests) => {
    const preview = previewOf(logOf(...requests));
    const [{ cause, misses }] = missesOf(preview).groups;
    const { diff } = missDetailOf(preview, { index: misses[0].index, cause });
    return { change: misses[0].change, changed: diff.filter(({ kind }) => kind !== 'same').map(({ text }) => text) };
  };
  const withTools = (...tools) => asking(rules, { tools });
  const withTurns = (...turns) =>
    asking(rules, { messages: turns.flatMap((turn) => [user(turn), assistant('ok')]).concat(user(marked('Go on'))) });

  test.each([
    ['The tool order changed (b now comes before a)', withTools(tool('a'), tool('b')), withTools(tool('b'), tool('a'))],
    ['The tools changed (a was removed)', withTools(tool('a'), tool('b')), withTools(tool('b'))],
    ['The definition of a changed', withTools(tool('a')), withTools(tool('a', 'other'))],
    ['Earlier messages were dropped', withTurns(words(300, 'a'), words(300, 'b')), withTurns(words(300, 'b'), 'c')],
  ])('says "%s"', (sentence, before, after) => {
    expect(missOf(before, after).change).toBe(sentence);
  });

  test('names a change of tools as such, whatever its cause', () => {
    const { miss } = previewOf(logOf(withTools(tool('a'), tool('b')), withTools(tool('b')))).traffic.analysis.steps[1];
    expect(describeChange({ ...miss, cause: 'compaction' })).toBe('The tools changed (a was removed)');
  });

  test.each([
    ['gpt-5.6-sol', 'gpt-5.6-luna'],
    ['1,200.50', '1,300.50'],
    ['Zürich', 'Zürichsee'],
    ['ann@example.com', 'anna@example.com'],
  ])('shows %s and %s whole', (...values) => {
    const { change, changed } = missOf(...values.map((value) => asking(`${rules} Use ${value} here.`)));
    expect(changed).toEqual(values);
    expect(change).toBe(`In the system prompt, "${values[0]}" became "${values[1]}"`);
  });

  test('does not take a sentence without spaces for one value', () => {
    expect(valuesIn('今日は3.5度')).toEqual(['今', '日', 'は', '3.5', '度']);
  });

  describe.each(['gpt-5', 'gemini-2.5-pro'])('on %s, which has no breakpoints, speaks of none', (model) => {
    test.each([
      ['a changed word', (turn) => `You are ${['kind', 'brief', 'exact'][turn]}. ${rules}`],
      ['a clock', (turn) => `Now: 2026-12-01T09:00:1${turn}Z. ${rules}`],
      ['a summary', (turn) => `Summary of the conversation so far: ${words(9, `s${turn}`)}\n${rules}`],
    ])('for %s', (_, systemOf) => {
      const text = logOf(
        ...[0, 1, 2].map((turn) => ({
          model,
          messages: [
            { role: 'system', content: systemOf(turn) },
            { role: 'user', content: 'Hi' },
          ],
        })),
      );
      const { groups } = missesOf(previewOf(text));
      expect(groups).not.toEqual([]);
      const titles = groups.map(({ cause }) => WASTE_CAUSES[cause].title);
      const messages = lintText(text, { name: 'log.jsonl' }).map(({ message }) => message);
      expect(JSON.stringify([groups, titles, messages])).not.toMatch(/breakpoint/i);
    });
  });
});

test('Overview says that a prefix is under the minimum, and gives no all-clear', async () => {
  const requests = ['Hi', 'Why?', 'How?'].map((text) =>
    asking(words(300), { model: 'claude-haiku-4-5', messages: [user(text)] }),
  );
  const { headline, reasons } = await recipeOf(previewOf(logOf(...requests)), { withTrims: false }, CONTEXT);
  expect(headline).toBe('No saving was found: the prefix is under the minimum of 4,096 tokens on Haiku 4.5.');
  expect(reasons.join(' ')).toMatch(/3 requests cached nothing, with a prefix of at most 3\d\d tokens/);
});

test('Overview does not blame the minimum where small requests are many, but make little of the bill', async () => {
  const model = 'claude-haiku-4-5';
  const small = ['Hi', 'Why?', 'How?', 'When?'].map((text) => asking(words(300), { model, messages: [user(text)] }));
  const large = [1, 2, 3].map((turns) => chat(turns, { model, systemWords: 8000 }));
  const { headline, reasons } = await recipeOf(previewOf(logOf(...small, ...large)), { withTrims: false }, CONTEXT);
  expect(headline).toBe('Change nothing: no change that keeps every word saves more than 2%.');
  expect(reasons.join(' ')).toContain('4 requests cached nothing');
});

test('Quick Fix lists a move once, though two findings offer it', async () => {
  const [before, text] = ['', 'Current time: 2026-12-01T09:00:10Z\n'].map((clock) =>
    JSON.stringify(asking(clock + words(2000)), null, 2),
  );
  const worker = createHandlers(wordCounter, { storageFolder: '' });
  await worker.setText({ uri: FILE.uri, text }, CONTEXT);
  await worker.setBaseline({ uri: FILE.uri, text: before }, CONTEXT);
  await worker.check({ ...FILE, name: 'a.json', isEdited: true }, CONTEXT);
  const offered = lintText(text, { baseline: before }).flatMap((finding) => finding.fixes(text));
  expect(offered.map(({ title }) => title)).toEqual(Array(2).fill('Move it after the last breakpoint'));
  const fixes = await worker.fixes({ uri: FILE.uri, startOffset: 0, endOffset: text.length }, CONTEXT);
  expect(fixes.map(({ title }) => title)).toEqual(['Move it after the last breakpoint']);
});
