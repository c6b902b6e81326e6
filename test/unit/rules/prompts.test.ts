import { describe, expect, test } from 'vitest';
import { readDocument } from '../../../src/core/readers/read-document';
import { textOf } from '../../../src/core/transcript';
import { lintText, rulesOf, underlined } from '../support/lint';
import { words } from '../support/requests';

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

test('broken front matter is reported at its line', () => {
  expect(() => readDocument('---\nname: a\nmodel: [x\nb: 1\n---\nHi', 'a.prompty')).toThrow(
    expect.objectContaining({ kind: 'syntax', position: expect.objectContaining({ line: 4 }) }),
  );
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
