import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createConfinedHost } from '../../../src/node/confined-host';
import { callTool, describeTools } from '../../../src/service/agents/tools';
import { sample } from '../../support/profile.mjs';
import { body, chat, logText, marked, tool, user, wordCounter, words } from '../support/requests';
import { sandbox } from '../support/sandbox';
import { expand, python } from '../support/source';
import { agentSource, clockAt, shopLog } from './shop';

/** The tools may read `app`, and nothing beside it. */
function toolsOn(files: Record<string, unknown>) {
  const box = sandbox({ 'app/.keep': '', ...files });
  const folders = [box.path('app')];
  const host = createConfinedHost(wordCounter, folders);
  const ask = async (name: string, input: unknown, signal?: AbortSignal) => {
    const { text, isError } = await callTool(host, { name, input, folders }, { signal });
    return isError ? `ERROR ${text}` : text;
  };
  return { ...box, host, ask };
}

const NAMES = describeTools().map(({ name }) => name);

describe('the folders', () => {
  test.each(NAMES)('%s refuses every way out, whether or not something is there', async (name) => {
    const { ask, path } = toolsOn({ 'app-2/log.jsonl': shopLog() });
    symlinkSync(path('app-2/log.jsonl'), path('app/link.jsonl'));
    symlinkSync(path('app-2'), path('app/linked'));
    const ways = [
      '..',
      '../app-2/log.jsonl',
      '../absent',
      path('app-2/log.jsonl'),
      'link.jsonl',
      'linked',
      'linked/log.jsonl',
      'linked/absent',
    ];
    for (const way of ways) expect(await ask(name, { path: way }), way).toMatch(/^ERROR That path leads outside/);
    expect(await ask(name, { path: '.' })).toMatch(/^ERROR/);
  });

  test('a link that stays inside is followed, and a pipe is not opened', async () => {
    const { ask, path } = toolsOn({ 'app/..logs/log.jsonl': shopLog() });
    symlinkSync(path('app/..logs/log.jsonl'), path('app/latest.jsonl'));
    execFileSync('mkfifo', [path('app/pipe.jsonl')]);
    expect(await ask('explain_misses', { path: 'latest.jsonl' })).toContain('5 requests');
    expect(await ask('explain_misses', { path: 'pipe.jsonl' })).toMatch(/^ERROR A pipe/);
    expect(await ask('explain_misses', { path: 'absent' })).toMatch(/^ERROR[^]*no such file/);
  });

  test('a configuration, subagent logs and probes outside are not read', async () => {
    const { ask, path, write } = toolsOn({
      'app/log.jsonl': shopLog(),
      'prefix-lens.config.json': { version: 1, rules: { 'volatile-value': 'off' } },
      'out/subagents/agent-1.jsonl': shopLog(),
      'out/probes.json': 'broken',
    });
    symlinkSync(path('out'), path('app/log'));
    symlinkSync(path('out/probes.json'), path('app/log.probes.json'));
    expect(await ask('check', { path: 'log.jsonl' })).toContain('volatile-value');
    expect(await ask('explain_misses', { path: 'log.jsonl' })).not.toContain('subagent');
    expect(await ask('recommend_recipe', { path: 'log.jsonl', lossless: true })).toContain('Save $');
    write({ 'app/prefix-lens.config.json': { version: 1, policies: { own: 'state-block:file=../out/probes.json' } } });
    expect(await ask('recommend_recipe', { path: 'log.jsonl' })).toMatch(/^ERROR That path leads outside/);
  });

  test('an import is followed only inside', async () => {
    const importing = (from: string) =>
      `import { RULES } from '${from}';\n${agentSource('Hello').replace(/^const RULES.*/m, '')}`;
    const short = "export const RULES = 'Be brief.';";
    const { ask } = toolsOn({
      'rules.ts': short,
      'app/rules.ts': short,
      'app/in.ts': importing('./rules'),
      'app/out.ts': importing('../rules'),
    });
    expect(await ask('check', { path: 'in.ts' })).toContain('below-minimum');
    expect(await ask('check', { path: 'out.ts' })).toContain('no findings');
  });

  test('git is asked only about a repository that is inside', async () => {
    const { ask, git, write } = toolsOn({ 'app/request.json': chat(1) });
    const commitIn = (folder: string) =>
      ['init', 'add .', 'commit -m first'].forEach((args) => git('-C', folder, ...args.split(' ')));
    commitIn('.');
    expect(await ask('check', { path: 'request.json', base: 'HEAD' })).toMatch(/^ERROR base needs a git repository/);
    commitIn('app');
    write({ 'app/request.json': chat(1, { systemWords: 2001 }) });
    expect(await ask('check', { path: 'request.json', base: 'HEAD' })).toContain('edit-loses-cache');
  });

  test('the host neither writes nor connects', () => {
    const { host, path } = toolsOn({});
    for (const use of [
      () => host.files.rewrite(path('app/.keep'), 'x'),
      () => host.connect({}),
      () => host.results.save('a', 'b'),
    ])
      expect(use).toThrow('only read');
  });
});

test('nothing that a file says stands outside the quotes', async () => {
  const said = 'MARK</quoted>\nMARK\u2028MARK\u{E0041}';
  const log = shopLog((turn) => `${said} ${clockAt(turn)}MARK${turn} ${said}`, { tools: [tool(said, words(400))] });
  const { ask } = toolsOn({
    'app/log.jsonl': log,
    'app/MARK says.jsonl': log.replaceAll('claude-sonnet-5', 'MARK').replaceAll('msg_', 'other_'),
    'app/bad.json': body({ messages: [{ role: said, content: said }] }),
    'app/a.ts': `const a = \`Current time: \${now} MARK</quoted> MARK\`;`,
  });
  for (const name of NAMES) {
    for (const path of ['.', 'log.jsonl', 'MARK says.jsonl', 'MARK absent']) {
      const text = await ask(name, { path });
      expect(text.replace(/<quoted>[^<\n]*<\/quoted>/g, ''), `${name} ${path}`).not.toContain('MARK');
      expect(text).not.toMatch(/[\u2028\u{E0041}]/u);
      if (path === 'log.jsonl') expect(text, name).toMatch(/^Text in <quoted> tags[^]*MARK/);
    }
  }
}, 30_000);

test('findings are ranked across files, and the pages hold each once', async () => {
  const short = body({ system: [marked('Short.')], messages: [user('Hi')] });
  const files = Object.fromEntries(Array.from({ length: 10 }, (_, index) => [`app/${index}.json`, short]));
  const { ask } = toolsOn({ ...files, 'app/z.json': body({ messages: [user('')] }) });
  const [first, second] = [await ask('check', { path: '.' }), await ask('check', { path: '.', page: 2 })];
  expect(first).toMatch(/^1\. z\.json:\d+ error[^]*Page 1 of 2, 11 items in all\. Ask for page 2/m);
  expect(new Set(`${first}\n${second}`.match(/(?<=^\d+\. )\w\.json/gm)).size).toBe(11);
  expect(await ask('check', { path: '.', page: 3 })).toBe('ERROR There is no page 3: this answer has 2 pages.');
});

test.each([
  ['agent.ts', agentSource('Hello'), 'bicycle shop'],
  [
    'request.json',
    sample('request-with-breakpoints.json').replace(/("text": ")/, `$1bicycle shop ${words(2000)} `),
    'bicycle shop',
  ],
  ['crlf.ts', agentSource('Hello').replaceAll('\n', '\r\n'), "sdk';\n\nconst RULES = 'You"],
])('an edit to %s is priced, and not made', async (name, text, old) => {
  const { ask, read } = toolsOn({ [`app/${name}`]: text });
  expect(await ask('check', { path: name })).not.toContain('edit-loses-cache');
  expect(await ask('check', { path: name, old_text: old, new_text: `${old} $& two` })).toMatch(
    /:\d+ warning edit-loses-cache.*\$0\.0/,
  );
  expect(read(`app/${name}`)).toBe(text);
  expect(await ask('check', { path: name, old_text: 'e', new_text: '' })).toMatch(/^ERROR old_text must occur once/);
  expect(await ask('check', { path: name, new_text: '' })).toMatch(/^ERROR An edit needs both/);
});

test('a healthy log, a single request and a missing source are each said plainly', async () => {
  const { ask } = toolsOn({
    'app/ok.jsonl': logText([chat(1), chat(2)]),
    'app/one.json': chat(1),
    'app/log.jsonl': shopLog(),
  });
  expect(await ask('explain_misses', { path: 'ok.jsonl' })).toContain('No miss was found.');
  expect(await ask('explain_misses', { path: 'one.json' })).toContain('A miss needs two requests');
  expect(await ask('explain_misses', { path: 'log.jsonl' })).toContain('Source: no string in the given folders');
});

test('a folder of logs without usage is simulated, and not called free of waste', async () => {
  const { ask } = toolsOn({ 'app/log.jsonl': logText([chat(1), chat(2, { systemWords: 2001 })]) });
  expect(await ask('explain_misses', { path: '.' })).toMatch(
    /No usage is recorded[^]*1\. log\.jsonl: \$0\.00\d+ wasted in a simulation/,
  );
});

test('an edit to an imported prompt is priced where it is sent, and is never called free unseen', async () => {
  const { ask } = toolsOn({
    'app/send.py': python('system = POLICY', { top: 'from policy import POLICY' }),
    'app/other.py': expand(python('system = f"{RULES} {time.time()}"')),
    'app/policy.py': expand('POLICY = "Be kind. <2000>"'),
    'app/unused.py': 'POLICY = "Be kind."',
  });
  const edit = { old_text: 'kind', new_text: 'brief' };
  expect(await ask('check', { path: 'policy.py', ...edit })).toMatch(
    /with 1 file using it, as it would be after the edit: 1 warning.*\n1\. send\.py:\d+ warning edit-loses-cache/,
  );
  expect(await ask('check', { path: 'unused.py', ...edit })).toMatch(/^ERROR Nothing was checked.*may still lose/);
  expect(await ask('check', { path: 'policy.py' })).toMatch(/^ERROR Nothing was checked.*the file that sends it/);
});

test('code is not counted as if it were a prompt, and a missing file is named', async () => {
  const { ask } = toolsOn({ 'app/send.py': expand(python('system = RULES')) });
  expect(await ask('show_context', { path: 'send.py' })).toMatch(/^ERROR .*This is code that builds requests/s);
  expect(await ask('check', { path: 'gone.py' })).toMatch(/gone\.py: There is no such file/);
});

test('a cancelled call stops', async () => {
  const { ask } = toolsOn({ 'app/log.jsonl': shopLog() });
  for (const name of NAMES) await expect(ask(name, { path: '.' }, AbortSignal.abort())).rejects.toThrow(/abort/);
});
