import { describe, expect, test } from 'vitest';
import { readDocument } from '../../../src/core/readers/read-document';
import { PROMPT_FILE } from '../../../src/core/readers/sniff';
import { analyze } from '../../../src/core/stepper/analyze';
import { shortfallsOf } from '../../../src/core/stepper/shortfalls';
import { textOf } from '../../../src/core/transcript';
import { lintText, rulesOf, underlined } from '../support/lint';
import { exact, words } from '../support/requests';

const rules = words(1500, 'rule');
const PROMPTS = {
  'a.prompty': [
    `---\nname: a\nmodel:\n  configuration:\n    name: claude-sonnet-5\n---\nsystem:\nGreet {{name}} now\n${rules}\n\nuser:\n{{question}}\n`,
    '{{name}}',
  ],
  'a.prompt': [
    `---\nmodel: anthropic/claude-sonnet-5\n---\n{{role "system"}}\nGreet {{name}} now\n${rules}\n{{role "user"}}\n{{question}}\n`,
    '{{name}}',
  ],
  'a.prompt.md': [`---\nmodel: Claude Sonnet 5 (copilot)\n---\nGreet \${input:name} now\n${rules}\n`, '${input:name}'],
  'a.prompt.yml': [
    `model: claude-sonnet-5\nmessages:\n  - role: system\n    content: |\n      Greet {{name}} now\n      ${rules}\n  - role: user\n    content: "{{question}}"\n`,
    '{{name}}',
  ],
};

describe.each(Object.entries(PROMPTS))('%s', (name, [prompt, variable]) => {
  test('says how much fixed text follows the first variable', () => {
    const [finding, ...others] = lintText(prompt, { name });
    expect(others).toEqual([]);
    expect(finding).toMatchObject({ rule: 'fixed-text-after-variable', severity: 'warning' });
    expect(finding.message).toMatch(/^1,501 tokens of fixed text/);
    expect(underlined(prompt, finding)).toBe(variable);
  });

  test('is the same with a BOM, CRLF and a name in capitals', () => {
    const place = ([{ message, range }]) => [message, range.start.line, range.start.column];
    expect(place(lintText(`\uFEFF${prompt.replaceAll('\n', '\r\n')}`, { name: name.toUpperCase() }))).toEqual(
      place(lintText(prompt, { name })),
    );
  });

  test('warns of an edit to the fixed opening, and not of one after it', () => {
    const baseline = prompt.replace('Greet', `Greet ${words(1500, 'intro')}`);
    const edited = baseline.replace('Greet', 'Meet');
    const finding = lintText(edited, { name, baseline }).find(({ rule }) => rule === 'edit-loses-cache')!;
    expect(underlined(edited, finding)).toBe('M');
    expect(rulesOf(lintText(baseline.replace(' now', ' soon'), { name, baseline }))).not.toContain('edit-loses-cache');
  });
});

test('front matter is not sent, and neither a role marker nor prose in braces is a variable', () => {
  const { calls, template } = readDocument('---\ndescription: x\n---\nUse ${HOME} as it is.', 'a.prompt.md');
  expect(textOf(calls[0].request.history!.message.blocks[0])).toBe('Use ${HOME} as it is.');
  expect(template!.firstVariable).toBeUndefined();
  expect(readDocument('{{role "system"}}Hi', 'a.prompt').template!.firstVariable).toBeUndefined();
});

test("Claude's minimum is mentioned only if the prompt names Claude and asks for caching", () => {
  const about = (settings: string) => rulesOf(lintText(`---\n${settings}\n---\nBe brief. {{q}}`, { name: 'a.prompt' }));
  expect(about('model: claude-sonnet-5')).toEqual([]);
  expect(about('model: openai/gpt-5\ncache: true')).toEqual([]);
  expect(about('model: claude-sonnet-5\ncache: true')).toEqual(['below-minimum']);
});

test('plain text is a prompt only when it is said to be', () => {
  const prompt = `Today is {date}.\n${rules}`;
  expect(rulesOf(lintText(prompt, { name: 'system.md', isPrompt: true }))).toEqual(['fixed-text-after-variable']);
  expect(() => lintText(prompt, { name: 'system.md' })).toThrow('not a transcript');
});

test.each(['\n', '\r\n'])('broken front matter is a finding on its line, and the rest is checked', (lineEnd) => {
  const prompt = `---\nname: a\nmodel: [x\n---\nsystem:\nHi {{name}}\n${rules}`.replaceAll('\n', lineEnd);
  const baseline = prompt.replace('[x', 'claude-haiku-4-5').replace('Hi', words(5000));
  const findings = lintText(prompt, { name: 'a.prompty', baseline });
  expect(rulesOf(findings)).toEqual(['unreadable-line', 'fixed-text-after-variable']);
  expect(underlined(prompt, findings[0])).toBe('model: [x');
});

describe('a variable in a comment', () => {
  const asYaml = (text: string) => `messages:\n  - role: system\n    content: |\n${text.replace(/^/gm, '      ')}\n`;
  describe.each([
    ['a.prompty', '{# pass {{x}} last #}', '{{name}}'],
    ['a.prompty', '{#-\nuser:\n{% if x %}\n-#}', '{{name}}'],
    ['a.prompty', '{{! not {x} }}', '{{name}}'],
    ['a.prompt', '{{!-- pass {{x}}\n{{role "user"}} last --}}', '{{name}}'],
    ['a.prompt.yml', '{{!-- pass {{name}} last --}}', '{{name}}'],
    ['a.prompt.md', '<!-- pass ${input:x} last -->', '${input:name}'],
    ['a.txt', '{# pass {{x}} last #}', '{name}'],
    ['a.md', '<!-- pass {x} last -->', '{name}'],
  ])('%s %j', (name, comment, variable) => {
    const written = (text: string) => (name.endsWith('yml') ? asYaml(text) : text);
    const options = { name, isPrompt: true };

    test('is no finding', () => expect(lintText(written(`${comment}\n${rules}`), options)).toEqual([]));

    test('does not hide or shift a real one', () => {
      const prompt = written(`${comment}\nGreet ${variable}\n${rules}`);
      const [{ range }] = lintText(prompt, options);
      expect([range.start.offset, underlined(prompt, { range })]).toEqual([prompt.lastIndexOf(variable), variable]);
    });
  });

  test('is not sent, so editing the comment loses nothing', () => {
    const baseline = `{# draft #}\n${rules}`;
    expect(lintText(baseline.replace('draft', 'final'), { name: 'a.prompty', baseline })).toEqual([]);
  });
});

test.each(['a.md', 'a.prompt.md', 'a.prompt', 'a.prompty', 'CLAUDE.md'])('a clock in %s is flagged', (name) => {
  const prompt = `Current time: 2026-01-05T09:00:00\n${rules}`;
  const findings = lintText(prompt, { name, isPrompt: true });
  expect(findings.map((finding) => [finding.rule, underlined(prompt, finding)])).toEqual([
    ['volatile-value', 'Current time: 2026-01-05T09:00:00'],
  ]);
});

describe('a file that the user names', () => {
  const quoted = '{"role": "user", "content": "Where is my order?"}';
  const kindOf = (text: string, name: string) => readDocument(text, name, true).kind;

  test.each([
    ['fewshot.md', `# Support\n\`\`\`json\n${quoted}\n\`\`\`\n`],
    ['fewshot.md', `[Guide](guide.md)\n${quoted}\n${quoted}\n`],
    ['system.j2', `{{ greeting }} ${words(30)}\n${quoted}\n`],
    ['system', 'Be brief.'],
  ])('%s is a prompt, whatever it quotes', (name, text) => expect(kindOf(text, name)).toBe('prompt'));

  test.each(['a.txt', 'a.log', 'a.md'])('%s is a request if it holds one', (name) =>
    expect(kindOf(`{"messages": [${quoted}]}`, name)).toBe('body'),
  );

  test('is a log after a banner, and is refused if it is not text', () => {
    expect(kindOf(`started\n${`{"messages": [${quoted}]}\n`.repeat(2)}`, 'a.log')).toBe('log');
    expect(() => kindOf('PNG\0\0', 'a.png')).toThrow('not a transcript');
  });
});

describe('skills and instruction files', () => {
  test.each([
    'skills/pdf/SKILL.md',
    'CLAUDE.md',
    'C:\\app\\AGENTS.md',
    'a.agent.md',
    'x.instructions.md',
    '.github/copilot-instructions.md',
    '.claude/agents/reviewer.md',
  ])('%s is counted, and gets no advice about templates or edits', (name) => {
    const baseline = `---\ndescription: Use when: asked\nmodel: inherit\n---\nYou help {{customer}}.\n${rules}`;
    expect(PROMPT_FILE.test(name)).toBe(true);
    expect(readDocument(baseline, name).calls[0].request.system.map(textOf)).toEqual([
      `You help {{customer}}.\n${rules}`,
    ]);
    expect(lintText(baseline.replace('You', 'We'), { name, baseline })).toEqual([]);
    expect(lintText('', { name })).toEqual([]);
  });

  test.each(['README.md', 'docs/about-claude.md', 'upskill.md', 'agents/notes.md'])('%s is not one', (name) =>
    expect(PROMPT_FILE.test(name)).toBe(false),
  );
});

test('a breakpoint that is only assumed is never short of the minimum', () => {
  const { steps, engine } = analyze(readDocument('---\nmodel: claude-sonnet-5\n---\nBe brief.', 'a.prompt'), exact());
  expect([steps[0].layout.breakpoints.length, shortfallsOf(steps[0].layout, engine)]).toEqual([1, []]);
});

test('in YAML, a list of parts and a variable without quotes are text too', () => {
  const yaml =
    'messages:\n  - role: system\n    content:\n      - text: Be brief.\n  - role: user\n    content: {{question}}\n';
  const { calls, template } = readDocument(yaml, 'a.prompt.yml');
  expect([calls[0].request.system.map(textOf), template!.firstVariable!.text]).toEqual([['Be brief.'], '{{question}}']);
});

describe('YAML', () => {
  const read = (yaml: string) => readDocument(yaml, 'a.prompt.yml');

  test.each([
    ['text', 'shared: &s Be brief.\nmessages:\n  - { role: system, content: *s }\n'],
    ['message', 'shared: &s { role: system, content: Be brief. }\nmessages: [*s]\n'],
    ['list', 'shared: &s [{ role: system, content: Be brief. }]\nmessages: *s\n'],
    ['part', 'shared: &s { text: Be brief. }\nmessages:\n  - { role: system, content: [*s] }\n'],
    ['merge', 'shared: &s { role: system, content: x }\nmessages:\n  - <<: *s\n    content: Be brief.\n'],
  ])('an alias for a %s is followed', (_, yaml) =>
    expect(read(yaml).calls[0].request.system.map(textOf)).toEqual(['Be brief.']),
  );

  test.each([
    ['messages:\n  - content: *nowhere\n', 'no anchor &nowhere'],
    ['messages:\n  - &m { <<: *m }\n', 'inside its own anchor'],
  ])('a broken alias is reported at its line: %j', (yaml, reason) =>
    expect(() => read(yaml)).toThrow(
      expect.objectContaining({
        message: expect.stringContaining(reason),
        position: expect.objectContaining({ line: 2 }),
      }),
    ),
  );

  test.each(['Caf\\u00e9\\n', '\\x7b \\U0001F600 ', '\\"a\\" \\\\n ', '\\tn\\nn\\_', 'one \\\n      two\n\n      '])(
    'a variable after %j is underlined where it is written',
    (escapes) => {
      const yaml = `messages:\n  - role: system\n    content: "${escapes}Greet {{name}} é { now"\n`;
      const { range } = read(yaml).template!.firstVariable!;
      expect(underlined(yaml, { range })).toBe('{{name}}');
    },
  );
});

test.each([
  ['a.prompty', '{% raw %}Write {{guest}}.{% endraw %} Greet {{name}}', '{{name}}'],
  ['a.txt', 'Reply as {"a.b": 1.5}. Greet {guest.name}', '{guest.name}'],
  ['a.txt', 'Greet ${guest.name}', '${guest.name}'],
])('the first variable of %s in %s is %s', (name, opening, variable) => {
  expect(readDocument(`${opening}\n${rules}`, name, true).template?.firstVariable?.text).toBe(variable);
});
