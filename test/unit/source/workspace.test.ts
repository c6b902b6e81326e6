import { expect, test } from 'vitest';
import { checkFile } from '../../../src/service/editor/check';
import { hoverAt } from '../../../src/service/editor/hover';
import { OpenFile } from '../../../src/service/editor/open-file';
import { diffFiles } from '../../../src/service/diff';
import { lintPaths } from '../../../src/service/lint';
import { rulesOf } from '../support/lint';
import { sandbox, workspaceOf } from '../support/sandbox';
import { expand, python, typescript } from '../support/source';

const FAULTY = expand(python('system = f"{RULES} {datetime.now()}"'));
const lintIn = async (box, question = {}) =>
  Object.fromEntries(
    (await lintPaths(workspaceOf(), { paths: [box.path('.')], ...question })).files.map(({ path, findings }) => [
      path.slice(box.path('.').length + 1),
      findings,
    ]),
  );

test('a folder is searched for application code alone', async () => {
  const skipped = ['node_modules/a/app.py', 'myenv/lib/app.py', 'dist/app.py', 'tests/app.py', 'test_app.py'];
  const box = sandbox({
    ...Object.fromEntries(skipped.map((name) => [name, FAULTY])),
    'app.py': FAULTY,
    'myenv/pyvenv.cfg': '',
    'other.py': 'print("Claude")',
    'bundle.js': expand(typescript('const system = "<9000>" + Date.now();')).replaceAll('\n', ' '),
    'huge.py': FAULTY + '# more\n'.repeat(80_000),
  });
  expect(Object.keys(await lintIn(box))).toEqual(['app.py']);
});

test('SARIF has the line, and the configuration turns a rule off', async () => {
  const box = sandbox({ 'app.py': `\uFEFF${FAULTY}`, 'plain.py': 'print(1)' });
  const { status, stdout } = await box.run('lint app.py plain.py --format sarif');
  expect(status).toBe(1);
  expect(JSON.parse(stdout).runs[0].results).toMatchObject([
    { ruleId: 'volatile-value', locations: [{ physicalLocation: { region: { startLine: 7 } } }] },
  ]);
  box.write({ 'prefix-lens.config.json': { version: 1, rules: { 'volatile-value': 'off' } } });
  expect(await lintIn(box)).toEqual({ 'app.py': [] });
});

test('constants and functions are followed into neighbouring files', async () => {
  const box = sandbox({
    'app.ts': typescript('const system = SHORT;', { top: "import { SHORT } from './prompts/index.js';" }),
    'prompts/index.ts': "export { BRIEF as SHORT } from './brief';",
    'prompts/brief.ts': "export const BRIEF = 'Be brief.';",
    'bot/app.py': python('system = build()', { top: 'from bot.prompts import build' }),
    'bot/prompts.py': 'import time\ndef build():\n    return f"At {time.time()}"',
  });
  const findings = await lintIn(box);
  expect(rulesOf(findings['app.ts'])).toEqual(['below-minimum']);
  expect(findings['bot/app.py']).toEqual([]);
  expect(findings['bot/prompts.py']).toMatchObject([{ rule: 'volatile-value', range: { start: { line: 3 } } }]);
});

test("a helper's clock is reported where it enters the prompt, through imports with a star", async () => {
  const box = sandbox({
    'app.ts': expand(typescript('const system = opening() + RULES;', { top: "import { opening } from './prompts';" })),
    'prompts.ts': "import { stamp } from './util';\n\nexport const opening = () => `It is ${stamp()}.`;",
    'util/index.ts': "export * from './names';\nexport * from './clock';\nexport * from 'left-pad';",
    'util/names.ts': "export const NAME = 'Al';",
    'util/clock.ts': 'export const stamp = () => new Date().toISOString();',
    'app.py': expand(python('system = opening() + RULES', { top: 'from texts import opening' })),
    'texts.py': 'from clock import *\ndef opening():\n    return f"It is {stamp()}."',
    'clock.py': 'import time\ndef stamp():\n    return time.time()',
  });
  const { stdout } = await box.run('lint .');
  expect(stdout.match(/^\S+:\d+(?=:)|read in [\w.]+/gm)).toEqual([
    'texts.py:3',
    'read in clock.py',
    'prompts.ts:3',
    'read in clock.ts',
  ]);
});

test('the alias for the root of the source is followed', async () => {
  const box = sandbox({
    'tsconfig.json': '{}',
    'src/api/app.ts': typescript('const system = BRIEF;', { top: "import { BRIEF } from '@/lib/prompts';" }),
    'src/lib/prompts.ts': "export const BRIEF = 'Be brief.';",
  });
  expect(rulesOf((await lintIn(box))['src/api/app.ts'])).toEqual(['below-minimum']);
});

test('--base and diff see an edit, and --base sees one in an imported prompt', async () => {
  const own = expand(python('system = RULES'));
  const box = sandbox({
    'own.py': own,
    'app.py': python('system = POLICY', { top: 'from .policy import POLICY' }),
    'policy.py': expand('POLICY = "<2000>"'),
  });
  for (const command of ['init', 'add .', 'commit -m first']) box.git(...command.split(' '));
  expect(await lintIn(box, { base: 'HEAD' })).toEqual({ 'app.py': [], 'own.py': [] });
  box.write({ 'own.py': own.replace('word', 'Word'), 'old.txt': own, 'policy.py': expand('POLICY = "New <2000>"') });
  expect(Object.values(await lintIn(box, { base: 'HEAD' })).map(rulesOf)).toEqual([
    ['edit-loses-cache'],
    ['edit-loses-cache'],
  ]);
  expect((await box.run('lint policy.py --base HEAD')).stdout).toMatch(/^app\.py:.*edit-loses-cache/);
  expect(
    rulesOf(await diffFiles(workspaceOf(), { oldFile: box.path('old.txt'), newFile: box.path('own.py') })),
  ).toEqual(['edit-loses-cache']);
});

async function opened(text: string, baseline = text) {
  const file = new OpenFile(workspaceOf().host);
  file.text.set(text);
  file.baseline = { text: baseline };
  const checked = await checkFile(
    file,
    {
      name: sandbox().path('app.py'),
      isSaved: true,
      isPrompt: false,
      config: {},
      configFile: undefined,
      isEdited: true,
    },
    {},
  );
  return { ...checked, hover: (word: string) => hoverAt(file, text.indexOf(word))?.sections[0] };
}

test('a prompt string shows its tokens, and a marker its prefix, minimum and price', async () => {
  const { lenses, hover } = await opened(expand(python('system = RULES')));
  expect(lenses.map(({ title }) => title)).toEqual([
    'Prompt · 2,000 tokens · before breakpoint 1',
    expect.stringMatching(
      /^Breakpoint · 2,00\d tokens · 5m · over the minimum of 1,024 on Sonnet 5 · read \$0.000\d+$/,
    ),
  ]);
  expect(hover('word').title).toBe('Prompt text · 2,000 tokens');
  expect(hover('cache_control').lines.at(-1)).toMatch(/^Write \$.* read \$.* uncached \$/);
  expect(hover('def ask')).toBeUndefined();
});

test('a prefix with a hole is given as a least size, and one that is all hole as unknown', async () => {
  expect((await opened(expand(python('system = f"{RULES} {name}"')))).hover('cache_control').lines[0]).toMatch(
    /^Prefix: at least 2,00\d tokens/,
  );
  expect((await opened(python('system = load()'))).lenses[0].title).toMatch(/size not known · not followed: line \d/);
});

test('the editor warns of a saved edit to an imported prompt, until it is committed', async () => {
  const text = python('system = POLICY', { top: 'from policy import POLICY' });
  const box = sandbox({ 'app.py': text, 'policy.py': expand('POLICY = "<2000>"') });
  for (const command of ['init', 'add .', 'commit -m first', 'tag first']) box.git(...command.split(' '));
  const file = new OpenFile(workspaceOf().host);
  file.text.set(text);
  file.baseline = { text };
  const context = { name: box.path('app.py'), isSaved: true, isPrompt: false, config: {}, isEdited: false };
  const rulesAgainst = async (baselineCommit) =>
    rulesOf((await checkFile(file, { ...context, baselineCommit }, {})).findings);
  expect(await rulesAgainst('first')).toEqual([]);
  box.write({ 'policy.py': expand('POLICY = "New <2000>"') });
  expect(await rulesAgainst('first')).toEqual(['edit-loses-cache']);
  expect(await rulesAgainst(undefined)).toEqual([]);
  box.git('commit', '-am', 'second');
  expect(await rulesAgainst('HEAD')).toEqual([]);
});

test('an accepted baseline keeps its imports as they were, until one is as HEAD has it', async () => {
  const text = python('system = POLICY', { top: 'from policy import POLICY' });
  const policy = (opening: string) => ({ 'policy.py': expand(`POLICY = "${opening} <2000>"`) });
  const box = sandbox({ 'app.py': text, ...policy('First') });
  for (const command of ['init', 'add .', 'commit -m first']) box.git(...command.split(' '));
  const file = new OpenFile(workspaceOf().host);
  file.text.set(text);
  file.baseline = { text };
  const context = { name: box.path('app.py'), config: {}, baselineCommit: 'HEAD' };
  const rulesAfter = async (opening: string, acceptance: number) => {
    box.write(policy(opening));
    return rulesOf((await checkFile(file, { ...context, acceptance }, {})).findings);
  };
  expect(await rulesAfter('Second', 1)).toEqual([]);
  expect(await rulesAfter('Third', 1)).toEqual(['edit-loses-cache']);
  expect(await rulesAfter('Third', 2)).toEqual([]);
  expect(await rulesAfter('First', 2)).toEqual([]);
  expect(await rulesAfter('Third', 2)).toEqual(['edit-loses-cache']);
});

test('an import that is accepted in its own file is warm, until git overtakes it', async () => {
  const text = python('system = POLICY', { top: 'from policy import POLICY' });
  const policy = (opening: string) => expand(`POLICY = "${opening} <2000>"`);
  const box = sandbox({ 'app.py': text, 'policy.py': policy('First') });
  for (const command of ['init', 'add .', 'commit -m first']) box.git(...command.split(' '));
  const file = new OpenFile(workspaceOf().host);
  file.text.set(text);
  file.baseline = { text };
  const accepted = { name: box.path('policy.py'), text: policy('Second'), headText: policy('First'), acceptance: 1 };
  const rulesAfter = async (opening: string, ...acceptedImports) => {
    box.write({ 'policy.py': policy(opening) });
    const context = { name: box.path('app.py'), config: {}, baselineCommit: 'HEAD', acceptedImports };
    return rulesOf((await checkFile(file, context, {})).findings);
  };
  expect(await rulesAfter('Second')).toEqual(['edit-loses-cache']);
  expect(await rulesAfter('Second', accepted)).toEqual([]);
  expect(await rulesAfter('Third', accepted)).toEqual(['edit-loses-cache']);
  expect(await rulesAfter('First', accepted)).toEqual([]);
  expect(await rulesAfter('Second', { ...accepted, headText: policy('Older') })).toEqual(['edit-loses-cache']);
});

test('a clock in an unsaved prompts file is found through a sender that is not open', async () => {
  const prompts = (stamp: string) => expand(`export const build = () => \`<2000>\n${stamp}\`;`);
  const box = sandbox({
    'app.ts': typescript('const system = build();', { top: "import { build } from './prompts';" }),
    'prompts.ts': prompts(''),
  });
  const file = new OpenFile(workspaceOf().host);
  const context = { name: box.path('prompts.ts'), config: {}, project: { folder: box.path('.'), revision: 0 } };
  const findingsOf = async (stamp: string) => {
    file.text.set(prompts(stamp));
    return (await checkFile(file, context, {})).findings;
  };
  expect(await findingsOf('')).toEqual([]);
  expect(await findingsOf('${Date.now()}')).toMatchObject([{ rule: 'volatile-value', range: { start: { line: 2 } } }]);
});

test('an open sender lists an imported clock under its own file, and promises no read', async () => {
  const text = typescript('const system = build();', { top: "import { build } from './prompts';" });
  const box = sandbox({ 'prompts.ts': expand('export const build = () => `<2000>\n${Date.now()}`;') });
  const file = new OpenFile(workspaceOf().host);
  file.text.set(text);
  expect(await checkFile(file, { name: box.path('app.ts'), config: {} }, {})).toMatchObject({
    findings: [],
    imported: [{ path: box.path('prompts.ts'), finding: { rule: 'volatile-value', range: { start: { line: 2 } } } }],
    lenses: [{ title: expect.stringMatching(/changes between calls$/) }],
  });
});

test('a broken prompt that is named beside another does not hide its findings', async () => {
  const box = sandbox({ 'app.py': FAULTY, 'a.prompt.yml': 'model: [one\nmessages:\n  - role: system\n' });
  const { status, stdout } = await box.run('lint a.prompt.yml app.py');
  expect(status).toBe(2);
  expect(stdout).toMatch(/a\.prompt\.yml.*unreadable-line[^]*volatile-value/);
});

test('the editor warns of an edit against the baseline', async () => {
  const text = expand(python('system = RULES'));
  expect(rulesOf((await opened(text.replace('word', 'Word'), text)).findings)).toEqual(['edit-loses-cache']);
});
