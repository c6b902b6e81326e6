import { describe, expect, test } from 'vitest';
import { conversationTitle, noteOnConversation } from '../../../src/core/report/conversations';
import { periodOf } from '../../../src/core/report/period';
import { caveatsText } from '../../../src/core/report/sentences';
import { aboutOf } from '../../../src/core/transcript';
import { nodesOfReport } from '../../../src/extension/transcript-nodes';
import { formatMoment } from '../../../src/moment';
import { writeFiles } from '../../support/profile.mjs';
import { idleSession, SessionLog, usage } from '../support/claude-code';
import { assistant, body, START_MS, transcriptOf, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';
import { reportOf } from '../support/traffic';

const DAY_SECONDS = 86_400;

/** One request, `day` days after 1 December 2026. Its lines and its reply are named after `id`. */
function session(id, prompt, cwd, day = 0, fields = {}) {
  const log = Object.assign(new SessionLog(), { seconds: day * DAY_SECONDS });
  return log.user(prompt, { cwd, ...fields }).reply(id, 'Done', usage(0, 10_000), { cwd, ...fields });
}

describe('a title', () => {
  const plain = () => session('m', `Fix the refund flow ${words(400)}`, '/src/shop-api');
  const withLine = (line) => `${plain().text}${JSON.stringify(line)}\n`;
  const commanded = new SessionLog().user('<command-name>/clear</command-name>').user('Caveat', { isMeta: true });
  test.each([
    ['the first prompt, however long', plain().text, /^Fix the refund flow word.*…$/],
    ['not what the client wrote', commanded.user('Real work').reply('m', 'Ok', usage(0, 10)).text, /^Real work$/],
    ["the log's own", withLine({ type: 'ai-title', aiTitle: 'Refunds' }), /^Refunds$/],
    ['its own summary', withLine({ type: 'summary', summary: 'Ours', leafUuid: 'u2' }), /^Ours$/],
    ["not another conversation's summary", withLine({ type: 'summary', summary: 'Theirs', leafUuid: 'x' }), /^Fix/],
  ])('is %s, in the preview and in the report', async (_, text, title) => {
    expect(aboutOf(transcriptOf(text)).title).toMatch(title);
    expect((await reportOf({ 'a.jsonl': text })).byConversation[0].title).toMatch(title);
  });
});

test('a request log is not named after a one-off call that opens it', () => {
  const main = [user('Add a weather tool'), assistant('Done'), user('Thanks')];
  const log = transcriptOf([body({ messages: [user('quota')] }), body({ messages: main })]);
  expect(aboutOf(log).title).toBe('Add a weather tool');
});

test('projects are told apart, and a worktree and a subagent belong to theirs', async () => {
  const report = await reportOf({
    'a.jsonl': session('a', 'Refunds', '/src/shop-api').text,
    'a/subagents/agent-1.jsonl': session('s', 'Search', '/src/shop-api/lib', 0, { isSidechain: true, agentId: '1' })
      .text,
    'b.jsonl': session('b', 'Taxes', '/src/shop-api/.claude/worktrees/x', 2).text,
    'c.jsonl': session('c', 'Invoices', 'C:\\work\\billing\\api').text,
    'd.jsonl': session('d', 'Users', '/src/auth/api').text,
  });
  expect(report.byProject.map(({ name, requests }) => [name, requests])).toEqual([
    ['shop-api', 3],
    ['billing/api', 1],
    ['auth/api', 1],
  ]);
  const [shop] = nodesOfReport(report);
  expect(
    shop.children.map(({ label, description, children }) => [label, description, children.map((child) => child.label)]),
  ).toEqual([
    ['$0.10 · Taxes', formatMoment(START_MS + 2 * 86_400_000), []],
    ['$0.10 · Refunds', formatMoment(START_MS), ['$0.10 · Subagent: Search']],
  ]);
});

test('a subagent inside its parent log opens on its own thread', async () => {
  const agent = { isSidechain: true, agentId: '7' };
  const log = session('a', 'Refunds', '/p')
    .user('Search', { ...agent, parentUuid: null })
    .reply('s', 'Found', usage(0, 10), agent);
  const [project] = nodesOfReport(await reportOf({ 'a.jsonl': log.text }));
  expect(project.children[0].children).toMatchObject([
    { label: expect.stringContaining('Subagent: Search'), destination: { thread: 'agent 7' } },
  ]);
});

test.each(['0.jsonl', 'z.jsonl'])(
  'a resumed log named %s says what it inherits, and is not charged for it',
  async (name) => {
    const resumed = idleSession().user('More').reply('m4', 'Yes', usage(31_100, 50), { sessionId: 'next' });
    const { byConversation } = await reportOf({ 'first.jsonl': idleSession().text, [name]: resumed.text });
    expect(byConversation).toMatchObject([
      { requests: 4, inherits: undefined },
      {
        requests: 1,
        inherits: { file: expect.stringContaining('first.jsonl'), title: 'Fix src/a/cart.ts', tokens: 31_103 },
      },
    ]);
    expect(conversationTitle({ ...byConversation[1], isAgentLog: true })).toBe('Resumed: Fix src/a/cart.ts');
    expect(noteOnConversation(byConversation[1])).toContain('The earlier requests are counted there.');
  },
);

test.each(['0.jsonl', 'z.jsonl'])('an older copy of a log named %s is a copy, and nothing resumes it', async (name) => {
  const total = `${JSON.stringify({ type: 'cost-state', totalCostUSD: 1 })}\n`;
  const grown = idleSession().user('More').reply('m4', 'Yes', usage(31_100, 50));
  const report = await reportOf({ 'log.jsonl': grown.text, [name]: idleSession().text + total });
  expect(report).toMatchObject({
    byConversation: [{ file: expect.stringContaining('log.jsonl'), requests: 5, inherits: undefined }],
    copiedFiles: [expect.stringContaining(name)],
    statedTotals: [],
  });
  expect(caveatsText(report)).toContain('Counted once: the requests in 1 file are all copies of those in another log.');
});

describe('a period', () => {
  const day = (text) => Date.parse(`${text}T00:00:00Z`);
  test.each(['2026-12-01', '20261201', '2026/12/1', ' 1 Dec 2026', '1d'])('of "%s" is that whole day', (text) => {
    expect(periodOf({ since: text, until: text }, START_MS)).toEqual({
      sinceMs: day('2026-12-01'),
      untilMs: day('2026-12-02'),
    });
  });

  test.each(['01/02/2026', '2026-02-30', 'Dec 1', 'soon', '0d'])('refuses "%s"', (since) => {
    expect(() => periodOf({ since }, START_MS)).toThrow('is not a date');
  });

  test('still finds a miss whose parent came before it', async () => {
    const { json, run } = sandbox({ 'a.jsonl': idleSession().text });
    const [all, late] = [await json('report .'), await json('report . --since 2026-12-01T10:00Z')];
    expect(late).toMatchObject({ requests: 2, outsideRequests: 2, wasteUsd: all.wasteUsd });
    expect(late).toMatchObject({ turns: { median: 4 }, overheadTokens: 30_003 });
    expect(late.avoidableShare).toBeCloseTo(late.wasteUsd / late.costUsd);
    expect(await run('report . --since 2026-12-02 --until 2026-12-01')).toMatchObject({ status: 2 });
  });
});

test('--claude-code reads the logs in the home folder, or says where it looked', async () => {
  const { root, run } = sandbox({ 'unrelated.txt': '' });
  expect(await run('report --claude-code')).toMatchObject({ status: 2, stderr: expect.stringContaining('.claude') });
  expect(await run('report')).toMatchObject({ status: 2, stderr: expect.stringContaining('--claude-code') });
  writeFiles(root, {
    '.claude/projects/-src-shop-api/a.jsonl': session('a', 'Refunds', '/src/shop-api').text,
    '.claude/projects/-src-billing-api/b.jsonl': session('b', 'Invoices', '/src/billing-api', 3).text,
  });
  const { stdout } = await run('report --claude-code --until 2026-12-01');
  expect(stdout).toMatch(/Refunds +shop-api +2026-12-01/);
  expect(stdout).not.toContain('billing-api');
  expect(stdout).toContain('1 billed request in 1 of 2 files');
  expect((await run('context --claude-code')).stdout).toContain('In 2 files');
});
