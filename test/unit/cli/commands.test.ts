import { describe, expect, test } from 'vitest';
import { sumUsage } from '../../../src/core/transcript';
import { idleSession } from '../support/claude-code';
import { body, chat, logText, marked, user, words } from '../support/requests';
import { sandbox } from '../support/sandbox';

const prompt = (opening: string) => body({ system: [marked(`${opening} ${words(2000)}`)], messages: [user('Hi')] });

describe('analyze', () => {
  test.each(['', '{"parentUuid":null,"isSidechain":tr'])(
    'passes over a subagent log that holds only %j',
    async (begun) => {
      const { json } = sandbox({ 's.jsonl': idleSession().text, 's/subagents/agent-1.jsonl': begun });
      expect((await json('analyze s.jsonl')).files.map(({ path }) => path)).toEqual(['s.jsonl']);
      expect((await json('report s.jsonl')).requests).toBe(4);
    },
  );

  test('gives the promised fields, and an entry for a subagent log beside the file', async () => {
    const { json } = sandbox({ 's.jsonl': idleSession().text, 's/subagents/agent-1.jsonl': idleSession().text });
    const { schema, files } = await json('analyze s.jsonl');
    expect([schema, files.map(({ path }) => path.replaceAll('\\', '/'))]).toEqual([
      1,
      ['s.jsonl', 's/subagents/agent-1.jsonl'],
    ]);
    expect(files[0].requests[2]).toMatchObject({
      id: 'm2',
      model: 'claude-opus-4-7',
      miss: { cause: 'ttl-expired', missedTokens: 12_500 },
      recorded: { input: 3, cacheWrite5m: 0, cacheWrite1h: 13_000, cacheRead: 18_000, output: 10 },
    });
  });

  test('shows an unknown price as unknown', async () => {
    const { run, json } = sandbox({ 'a.json': { ...prompt('A'), model: 'claude-opus-9' } });
    expect((await run('analyze a.json')).stdout).toContain('price unknown');
    expect((await json('analyze a.json')).files[0].requests[0].costUsd).toBeNull();
  });
});

test.each([
  ['analyze missing.json', /missing\.json: .*no such file/],
  ['analyze other.json', /other\.json: This is not a transcript/],
  ['lint typed.json', /typed\.json:1:\d+: Not valid JSON/],
  ['analyze a.json --counter vocabulary', /no vocabularies/],
  ['analyze a.json --ttl 2h', /5m, 1h/],
  ['render a.json --request 9', /numbered from 0 to 0/],
  ['render a.json --policy token-window:size=3', /no key "size". Allowed: budget, pin, trimTo/],
  [
    'recall a.json --policy unbounded',
    /a\.probes\.json:\d+:\d+: probes\.0\.quote: there is no such key. Allowed: question, evidence, answer, request/,
  ],
  ['frobnicate', /unknown command/],
])('%s exits with 2 and names the cause', async (args, cause) => {
  const probes = { version: 1, probes: [{ question: 'q', evidence: 'e', answer: 'a', quote: 1 }] };
  const { run } = sandbox({
    'a.json': prompt('A'),
    'other.json': { name: 'x' },
    'typed.json': JSON.stringify(prompt('A')).slice(0, -2),
    'a.probes.json': probes,
  });
  expect(await run(args)).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(cause) });
});

test('render --all, fed to analyze, gives the usage that compare reports', async () => {
  const { run, json, write } = sandbox({ 'chat.json': chat(12) });
  const flags = '--policy sliding-window:turns=3,step=4 --ttl 1h';
  write({ 'log.jsonl': (await run(`render chat.json --all ${flags}`)).stdout });
  const [{ requests }] = (await json('analyze log.jsonl')).files;
  const [{ usage }] = (await json(`compare chat.json ${flags}`)).policies;
  expect(sumUsage(requests.map(({ predicted }) => predicted))).toEqual(usage);
  expect(usage.cacheWrite1h).toBeGreaterThan(0);
});

test('compare adds up a folder, and takes named policies', async () => {
  const config = { version: 1, policies: { ours: 'sliding-window:turns=2' } };
  const { json } = sandbox({
    'logs/a.json': chat(5),
    'logs/b.json': chat(9),
    'logs/other.json': {},
    'prefix-lens.config.json': config,
  });
  const costOf = async (target: string) => (await json(`compare ${target} --policy ours`)).policies[0].costUsd;
  expect(await costOf('logs')).toBeCloseTo((await costOf('logs/a.json')) + (await costOf('logs/b.json')), 9);
});

describe('lint and diff', () => {
  test('diff fails on a change that loses the cache, unless --fail-on allows it', async () => {
    const { run, json } = sandbox({ 'old.json': prompt('A'), 'new.json': prompt('B') });
    expect((await json('diff old.json new.json')).files).toMatchObject([
      {
        path: 'new.json',
        findings: [
          { rule: 'edit-loses-cache', severity: 'warning', request: 0, pointer: '/system/0', line: 7, column: 16 },
        ],
      },
      { path: 'old.json', findings: [] },
    ]);
    const statuses = ['old.json new.json', 'old.json new.json --fail-on error', 'old.json old.json'].map(
      async (args) => (await run(`diff ${args}`)).status,
    );
    expect(await Promise.all(statuses)).toEqual([1, 0, 0]);
  });

  test('--base judges against a revision, through a rename, and prints annotations and SARIF', async () => {
    const { run, git, write } = sandbox({ 'p/old.json': prompt('A') });
    git('init');
    git('add', '.');
    git('commit', '-m', 'One');
    expect((await run('lint . --base HEAD')).status).toBe(0);
    git('mv', 'p/old.json', 'p/a,b.json');
    write({ 'p/a,b.json': prompt('100%'), 'p/new.json': prompt('C') });
    const annotated = await run('lint . --base HEAD --format github');
    expect(annotated).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(
        /^::warning file=p\/a%2Cb\.json,line=7,col=16,.*title=edit-loses-cache::.*100%25.*\n$/,
      ),
    });
    const { version, runs } = JSON.parse((await run('lint . --base HEAD --format sarif')).stdout);
    expect([version, runs[0].results]).toMatchObject([
      '2.1.0',
      [
        {
          ruleId: 'edit-loses-cache',
          level: 'warning',
          locations: [{ physicalLocation: { region: { startLine: 7 } } }],
        },
      ],
    ]);
    expect((await run('lint . --base nowhere')).stderr).toContain('no revision "nowhere"');
  });

  test('a file is written only with --fix, and keeps its BOM and line endings', async () => {
    const faulty = `\uFEFF${JSON.stringify({ ...prompt('A'), messages: [user(marked('Hi', '1h'))] }, null, 2).replaceAll('\n', '\r\n')}`;
    const { run, read } = sandbox({ 'a.json': faulty });
    expect([(await run('lint a.json')).status, read('a.json')]).toEqual([1, faulty]);
    expect((await run('lint a.json --fix')).status).toBe(0);
    expect(read('a.json')).toBe(faulty.replace(/(\s+)"type": "ephemeral"(?=\s+\})/, '$&,$1"ttl": "1h"'));
  });

  test('in a folder, .gitignore and the configuration apply, and an unreadable file is listed', async () => {
    const small = body({ system: [marked('Hi')], messages: [user('Hi')] });
    const config = {
      version: 1,
      exclude: ['skip/**'],
      prompts: ['prompts/*.txt'],
      rules: { 'below-minimum': 'error' },
      ignore: { 'quiet.json': ['below-minimum'] },
    };
    const { json } = sandbox({
      '.gitignore': 'build/\n',
      'prefix-lens.config.json': config,
      ...Object.fromEntries(
        ['a.json', 'quiet.json', 'build/b.json', 'skip/c.json', 'node_modules/d.json'].map((name) => [name, small]),
      ),
      'package.json': { name: 'x' },
      'notes.txt': `{name} ${words(300)}`,
      'prompts/p.txt': `{name} ${words(300)}`,
      'typed.json': JSON.stringify(small).slice(0, -2),
    });
    const { files, unreadable } = await json('lint .');
    expect(
      files.map(({ path, findings }) => [
        path.replaceAll('\\', '/'),
        findings.map(({ rule, severity }) => `${rule} ${severity}`),
      ]),
    ).toEqual([
      ['a.json', ['below-minimum error']],
      ['prompts/p.txt', ['fixed-text-after-variable info']],
      ['quiet.json', []],
      ['typed.json', ['unreadable-line warning']],
    ]);
    expect(unreadable).toMatchObject([{ path: 'typed.json' }]);
  });
});

test("a transcript's text cannot drive the terminal", async () => {
  const hostile = '\u001B]0;title\u0007\u009B31m\u202E';
  const log = logText([{ ...prompt('A'), model: `claude-x${hostile}` }, prompt('A'), prompt(hostile)]);
  const { run } = sandbox({ 'a.jsonl': log });
  for (const args of [
    'analyze a.jsonl',
    'lint a.jsonl',
    'lint a.jsonl --json',
    'lint a.jsonl --format github',
    'render a.jsonl --all',
  ]) {
    const { stdout } = await run(args);
    expect(stdout).toContain('\\u001b');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202E]/u);
  }
});
