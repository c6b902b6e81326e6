import { appendFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, test, vi } from 'vitest';
import { Latest } from '../../../src/extension/latest';
import { editingHandlers } from '../../../src/extension/worker/editing';
import { createHandlers } from '../../../src/extension/worker/handlers';
import { nodeFiles } from '../../../src/node/files';
import { Rpc } from '../../../src/rpc';
import { GrowingText } from '../../../src/service/editor/growing-text';
import { OpenFiles } from '../../../src/service/editor/open-file';
import { idleSession } from '../support/claude-code';
import { CONTEXT } from '../support/preview';
import {
  assistant,
  at,
  body,
  chat,
  logText,
  marked,
  marker,
  START_MS,
  user,
  wordCounter,
  words,
} from '../support/requests';
import { sandbox, workspaceOf } from '../support/sandbox';

const FILE = {
  uri: 'u',
  name: 'a.json',
  isSaved: false,
  isPrompt: false,
  config: {},
  configFile: undefined,
  isEdited: false,
  folder: undefined,
};

async function opened(text: string) {
  const handlers = createHandlers(wordCounter, { storageFolder: sandbox().path('storage') });
  const call = (method: string, params = {}) => handlers[method]({ ...FILE, ...params }, CONTEXT);
  call('setText', { text });
  const hover = async (word: string) =>
    (await call('hover', { offset: text.indexOf(word) }))?.sections.flatMap(({ title, lines }) => [title, ...lines]);
  return { call, hover, checked: await call('check') };
}

describe('on a request body', () => {
  const text = JSON.stringify(
    body({
      system: [marked(words(2999), '1h')],
      messages: [user('Hi there'), assistant(marked('Hello')), user('Bye')],
    }),
    null,
    2,
  );

  test("a marker's hover has its number, size, minimum, lifetime and prices", async () => {
    expect(await (await opened(text)).hover('cache_control')).toEqual([
      'Breakpoint 1 of 2 (4 allowed)',
      'Prefix: 3,000 tokens. Minimum on Sonnet 5: 1,024.',
      'Lifetime: 1 hour, renewed by each read.',
      'Written by the first request, and read by those that follow in time.',
      'Write $0.012 · read $0.00060 · uncached $0.0060',
    ]);
  });

  test("a block's hover has its tokens, its offset and the breakpoint that covers it", async () => {
    const { hover } = await opened(text);
    expect(await hover('there')).toEqual([
      '6 tokens · user · messages[0].content[0]',
      'Offset 3,000 to 3,006 of 3,014 (counted offline).',
      'Covered by breakpoint 2: the first call writes it to the cache, as the gutter shows, and later calls read it.',
    ]);
    expect((await hover('Bye')).at(-1)).toBe('No breakpoint covers it, so it is never cached.');
    expect(await hover('max_tokens')).toBeUndefined();
  });

  test.each([
    ['gpt-5.6', /^Breakpoint \d.* · 30m · /],
    ['gpt-5.4', /^Cached up to here, at best · /],
  ])("a lens on a request to %s follows that vendor's cache", async (model, title) => {
    const request = { model, messages: [{ role: 'user', content: words(3000) }] };
    const { lenses } = (await opened(JSON.stringify(request))).checked;
    expect(lenses.at(-1).title).toMatch(title);
  });

  test('there is a lens at each breakpoint, and the spans end at the last', async () => {
    const { lenses, spans, status } = (await opened(text)).checked;
    expect(lenses.map(({ title }) => title)).toEqual([
      'Breakpoint 1 · 3,000 tokens · 1h · cached: the first call writes it, later ones read it',
      'Breakpoint 2 · 3,007 tokens · 5m · cached: the first call writes it, later ones read it',
    ]);
    expect(
      spans.map(({ state, range }) => [state, text.slice(range.start.offset, range.end.offset).includes('Bye')]),
    ).toEqual([
      ['written', false],
      ['written', false],
      ['uncached', true],
    ]);
    expect(status.text).toBe('3.01k tokens · >99% cached');
  });

  test('the top-level marker has a hover too', async () => {
    const { hover } = await opened(JSON.stringify(body({ cache_control: marker(), messages: [user(words(2000))] })));
    expect((await hover('cache_control'))[0]).toBe('Breakpoint 1 of 1 (4 allowed), automatic');
  });

  test('half-typed JSON keeps the last good preview', async () => {
    const { call } = await opened(text);
    expect(await call('preview')).toEqual({});
    call('setText', { text: text.replace('"Bye"', '"Bye') });
    expect((await call('preview')).problem).toMatch(/^Line \d+: Not valid JSON/);
    expect(
      (await call('query', { method: 'overview', params: { spec: 'as-recorded', caching: 'as-written' } })).peakTokens,
    ).toBe(3014);
  });
});

describe('on a log', () => {
  test('a marker says whether its own request read or wrote it', async () => {
    const text = logText([chat(1), chat(2)]);
    const { call } = await opened(text);
    const fateAt = async (offset: number) => (await call('hover', { offset })).sections[0].lines[2];
    const second = text.indexOf('\n');
    expect(
      await Promise.all(
        [text.indexOf('cache_control'), text.indexOf('cache_control', second), text.lastIndexOf('cache_control')].map(
          fateAt,
        ),
      ),
    ).toEqual(['Written by this request.', 'Read by this request.', 'Written by this request.']);
  });

  test('a miss is in its lens, and the status has when the cache lapses', async () => {
    const { lenses, status } = (await opened(idleSession().text)).checked;
    expect(lenses[2].title).toContain('Cache expired after 2.0 h: 12,500 tokens paid for again ($0.12)');
    expect(status.expiresAtMs).toBe(START_MS + (7207 + 3600) * 1000);
  });

  test('only what was appended is read, and a replaced file is read again', async () => {
    const line = (turns: number, word = 'é') => logText([at(turns, chat(turns, { system: word }))]);
    const third = Buffer.from(line(3));
    const half = third.indexOf(0xc3) + 1;
    const { path, write } = sandbox({ 'a.jsonl': line(1) + line(2) });
    const growing = new GrowingText();
    const read = async () => (
      await growing.readFile(nodeFiles, path('a.jsonl'), () => undefined),
      growing.read('a.jsonl', false)
    );
    const [first] = (await read()).calls;
    appendFileSync(path('a.jsonl'), third.subarray(0, half));
    expect(await read()).toMatchObject({ calls: { length: 2 }, problems: [{ range: { start: { line: 3 } } }] });
    appendFileSync(path('a.jsonl'), third.subarray(half));
    const { calls, problems } = await read();
    expect([calls[0] === first, calls[2].request.system[0].data.text, problems]).toEqual([true, 'é', []]);
    write({ 'a.jsonl': [4, 5, 6].map((turns) => line(turns, 'new')).join('') });
    expect((await read()).calls.map(({ request: { history } }) => history!.length)).toEqual([7, 9, 11]);
  });
});

test('closing a file frees its analysis', async () => {
  setFlagsFromString('--expose-gc');
  const files = new OpenFiles(workspaceOf().host);
  files.open('u').text.set(JSON.stringify(chat(5)));
  await editingHandlers(files).check(FILE, CONTEXT);
  const held = [new WeakRef(files.find('u')!.checked!.analysis.transcript), new WeakRef(files.find('u')!.meter)];
  files.close('u');
  await expect
    .poll(() => (runInNewContext('gc')(), held.map((reference) => reference.deref() === undefined)))
    .toEqual([true, true]);
});

test('requests made during a run come to one more run, after it', async () => {
  const ends: (() => void)[] = [];
  const latest = new Latest(() => new Promise((resolve) => ends.push(resolve)));
  const first = latest.run();
  await vi.waitUntil(() => ends.length === 1);
  const later = [latest.run(), latest.run()];
  expect(ends).toHaveLength(1);
  ends[0]();
  await vi.waitUntil(() => ends.length === 2);
  ends[1]();
  await Promise.all([first, ...later]);
  expect(ends).toHaveLength(2);
});

describe('calls between threads', () => {
  function connected(handlers, admit?) {
    const near = new Rpc((envelope) => setImmediate(() => far.receive(envelope)), {});
    const far = new Rpc((envelope) => setImmediate(() => near.receive(envelope)), handlers, admit);
    return near as Rpc<Record<string, (params) => unknown>, object>;
  }

  test('a failing, unknown or refused call gets a reply', async () => {
    const rpc = connected(
      { fail: () => Promise.reject(new Error('Broke')), guarded: () => 1 },
      (method) => method === 'guarded' && Promise.reject(new Error('Refused')),
    );
    await expect(rpc.call('fail', null)).rejects.toThrow('Broke');
    await expect(rpc.call('constructor', null)).rejects.toThrow('no method');
    await expect(rpc.call('guarded', null)).rejects.toThrow('Refused');
  });

  test('progress comes back and cancelling goes out', async () => {
    const controller = new AbortController();
    const rpc = connected({
      wait: (_, { signal, onProgress }) =>
        new Promise((resolve) => (signal.addEventListener('abort', () => resolve('stopped')), onProgress(0.5))),
    });
    expect(await rpc.call('wait', null, { signal: controller.signal, onProgress: () => controller.abort() })).toBe(
      'stopped',
    );
  });
});
