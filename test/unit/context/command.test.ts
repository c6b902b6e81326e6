import { expect, test } from 'vitest';
import { parsePolicy } from '../../../src/core/policies/spec';
import { leaveOutSpec } from '../../../src/core/policies/leave-out';
import { createRenderer } from '../../../src/core/replay/render';
import { renderBody } from '../../../src/core/transcript';
import { idleSession, SessionLog, usage } from '../support/claude-code';
import { wastefulAgent } from '../support/context';
import { assistant, body, call, marked, trafficOf, result, tool, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';

test('each suggestion is found once, and its saving is what compare gives for its spec', async () => {
  const { json } = sandbox({ 'agent.json': wastefulAgent() });
  const { suggestions, costUsd } = await json('context agent.json');
  expect(suggestions.map(({ title, detail }) => `${title}: ${detail}`)).toEqual(
    expect.arrayContaining([
      'MCP server "tracker" defined but never called: list and close',
      '1 tool defined but never called: Write',
      'The same output 2 times: Bash npm test',
      'The same file read 1 more time: a.ts',
      'One large result, sent 4 times: Read a.ts',
    ]),
  );
  const specs = ['as-recorded', ...suggestions.map(({ spec }) => spec)];
  const [before, ...after] = (await json(`compare agent.json ${specs.map((spec) => `--policy ${spec}`).join(' ')}`))
    .policies;
  expect(costUsd).toBeCloseTo(before.costUsd, 9);
  suggestions.forEach(({ savingUsd }, rank) => {
    expect(savingUsd).toBeGreaterThan(0);
    expect(savingUsd).toBeCloseTo(before.costUsd - after[rank].costUsd, 9);
  });
});

test('leaving out keeps the request valid, whatever the names hold', () => {
  const tools = [tool('forced'), marked(tool('a+b, c'))];
  const messages = [user('go'), assistant(call('x|1')), user(result('x|1', 'long'))];
  const traffic = trafficOf([body({ tools, tool_choice: { type: 'tool', name: 'forced' }, messages })]);
  const render = createRenderer(traffic, parsePolicy(leaveOutSpec(['forced', 'a+b, c'], ['x|1'])));
  const sent = renderBody(render(0).call.request);
  expect(sent.tools).toEqual([marked(tool('forced'))]);
  expect(sent.messages.slice(1)).toEqual([messages[1], user(result('x|1', '[left out]'))]);
});

test('--request picks a request, and one that is not there is refused', async () => {
  const { json, run } = sandbox({ 'log.jsonl': idleSession().text });
  expect(await json('context log.jsonl')).toMatchObject({ request: 3, tokens: 31_103 });
  expect(await json('context log.jsonl --request 0')).toMatchObject({ request: 0, tokens: 30_003 });
  expect(await run('context log.jsonl --request 4')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('from 0 to 3'),
  });
  expect(await run('context . --request 1')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('single file'),
  });
});

test('over a folder, what a resumed log repeats counts once', async () => {
  const resumed = idleSession().user('More').reply('m4', 'Yes', usage(31_100, 50), { sessionId: 'next' });
  const { json, run } = sandbox({ 'a.jsonl': idleSession().text, 'b.jsonl': resumed.text, 'notes.md': 'Not a log' });
  const [folder, whole] = [await json('context .'), await json('context b.jsonl')];
  expect(folder).toMatchObject({ request: null, requests: 5, sentTokens: whole.sentTokens });
  expect(folder.costUsd).toBeCloseTo(whole.costUsd, 9);
  expect((await run('context .')).stdout).toMatch(/^In 2 files[^]*Not in the log/);
});

test('over a folder, the requests that a resumed log repeats add nothing to its savings', async () => {
  const first = () =>
    new SessionLog()
      .user('Look')
      .reply('m0', call('c'), usage(0, 10_000))
      .user([result('c', words(5000))])
      .reply('m1', 'Seen', usage(10_000, 7000));
  const resumed = first().user('More').reply('m2', 'Yes', usage(17_000, 20), { sessionId: 'next' });
  const { json } = sandbox({ 'a.jsonl': first().text, 'b.jsonl': resumed.text });
  const { suggestions } = await json('context .');
  expect(suggestions).toHaveLength(2);
  for (const { costUsd, savingUsd } of suggestions) expect(savingUsd / costUsd).toBeCloseTo(1, 1);
});

test("Claude Code's attachments name what fills a gap, as far as the bill has room for them", async () => {
  const logWith = (attaches: boolean) => {
    const log = new SessionLog();
    const attach = (attachment) => attaches && log.add({ type: 'attachment', attachment });
    log.user('Start');
    attach({ type: 'skill_listing', content: words(800) });
    attach({ type: 'hook_success', content: words(800) });
    log.reply('m0', 'Ok', usage(0, 20_000)).user('Next');
    attach({ type: 'nested_memory', path: 'src/CLAUDE.md', content: { content: words(300) } });
    log.reply('m1', 'Ok', usage(20_000, 1000)).user('Last');
    attach({ type: 'edited_text_file', snippet: words(5000) });
    return log.reply('m2', 'Ok', usage(21_000, 100)).text;
  };
  const { json, run } = sandbox({ 'with.jsonl': logWith(true), 'without.jsonl': logWith(false) });
  const [named, plain] = [await json('context with.jsonl'), await json('context without.jsonl')];
  const injected = named.parts.filter(({ kind }) => kind === 'injected');
  expect(injected.map(({ name, subjects }) => [name, subjects[0].name])).toEqual([
    ['Skills', 'The list of skills'],
    ['Instruction files', 'src/CLAUDE.md'],
  ]);
  const tokensOf = ({ parts }, ...kinds) =>
    parts.reduce((sum, { kind, tokens }) => sum + (kinds.includes(kind) ? tokens : 0), 0);
  expect(tokensOf(named, 'injected', 'not-in-log')).toBe(tokensOf(plain, 'not-in-log'));
  // Paid answers are keyed on the body.
  const bodyOf = async (file) => (await run(`render ${file} --policy as-recorded`)).stdout;
  expect(await bodyOf('with.jsonl')).toContain('Last');
  expect(await bodyOf('with.jsonl')).toBe(await bodyOf('without.jsonl'));
});
