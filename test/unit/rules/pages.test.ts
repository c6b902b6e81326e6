// Each rule's page is its test: the wrong example is found, the right one is clean, and each fix cures the wrong one.
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { createRenderer } from '../../../src/core/replay/render';
import { parsePolicy } from '../../../src/core/policies/spec';
import { applyEdits } from '../../../src/core/rules/fixes/json-edits';
import { RULES } from '../../../src/core/rules/registry';
import { renderLogRecord } from '../../../src/core/transcript';
import { lintText, loud, rulesOf } from '../support/lint';
import { chat, logText, trafficOf, words } from '../support/requests';

const folder = new URL('../../../docs/rules/', import.meta.url);
const pageOf = (name: string) => readFileSync(new URL(`${name}.md`, folder), 'utf8');

function logUnder(spec: string) {
  const traffic = trafficOf(chat(30, { turnWords: 1000 }));
  const render = createRenderer(traffic, parsePolicy(spec));
  return logText(traffic.recorded.map((_, index) => renderLogRecord(render(index).call)));
}

/** Of two examples in one section, the first is the baseline. */
function exampleOf(id: string, heading: string) {
  const section = pageOf(id)
    .split(/^## /m)
    .find((part) => part.startsWith(heading))!;
  const fences = [...section.matchAll(/```(\w+)\n([^]*?)```/g)];
  const [text, baseline] = fences
    .map(([, language, code]) => (language === 'policy' ? logUnder(code.trim()) : code))
    .map((code) => code.replace(/<(\d+) tokens(?: of (\w+))?>/g, (_, count, word) => words(Number(count), word)))
    .reverse();
  return { text, options: { baseline, name: `example.${fences[0][1]}` } };
}

test('the pages and the index are those of the rules', () => {
  const ids = RULES.map(({ id }) => id).sort();
  expect(
    readdirSync(folder)
      .filter((name) => name !== 'README.md')
      .map((name) => name.slice(0, -3))
      .sort(),
  ).toEqual(ids);
  expect([...pageOf('README').matchAll(/\]\(([\w-]+)\.md\)/g)].map(([, id]) => String(id)).sort()).toEqual(ids);
});

describe.each(RULES)('$id', ({ id, title, severity }) => {
  const wrong = exampleOf(id, 'Wrong');
  const findings = lintText(wrong.text, wrong.options);

  test('the wrong example is found', () => {
    expect(pageOf(id)).toContain(`${title}. Severity: ${severity}.`);
    expect(rulesOf(findings)).toContain(id);
  });

  test('the right example is clean', () => {
    const { text, options } = exampleOf(id, 'Right');
    const left = lintText(text, options);
    expect(rulesOf(left)).not.toContain(id);
    // A window's trims are what it is for.
    expect(rulesOf(loud(left))).toEqual(id === 'history-never-plateaus' ? ['history-trimmed'] : []);
  });

  test('it has a fix if the page says so, and each fix cures it and brings no other finding', () => {
    const fixes = findings.filter(({ rule }) => rule === id).flatMap((finding) => finding.fixes(wrong.text));
    expect(fixes.length > 0).toBe(pageOf(id).includes('The quick fix'));
    for (const { edits } of fixes) {
      const after = rulesOf(lintText(applyEdits(wrong.text, edits), wrong.options));
      expect(after.filter((rule) => rule === id || !rulesOf(findings).includes(rule))).toEqual([]);
    }
  });
});
