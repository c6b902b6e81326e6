// Lints small files with the project's own configuration, to show that the rules around the core and the service really fire.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { root } from '../../../scripts/run.mjs';
import * as offered from '../../../src/core';
import { removeFolder, temporaryFolder, writeFiles } from '../../support/profile.mjs';

const imports = (specifier: string) => `import { value } from '${specifier}';\nexport const copy = value;`;
const uses = (expression: string) => `export const value = ${expression};`;

const cases: [folder: string, code: string, rule: string | null][] = [
  ['src/core/traffic', imports('vscode'), 'no-restricted-imports'],
  ['src/core/traffic', imports('node:fs'), 'no-nodejs-modules'],
  ['src/core/traffic', imports('fs/promises'), 'no-nodejs-modules'],
  ['src/core/traffic', imports('@anthropic-ai/sdk'), 'no-restricted-imports'],
  ['src/core/traffic', imports('@anthropic-ai/sdk/resources/messages'), 'no-restricted-imports'],
  ['src/core/traffic', imports('../../node/files'), 'no-restricted-imports'],
  ['src/core/traffic', imports('../../node'), 'no-restricted-imports'],
  ['src/core/traffic', imports('../../anthropic'), 'no-restricted-imports'],
  ['src/core/traffic', imports('../../extension/worker/main'), 'no-restricted-imports'],
  ['src/core/traffic', uses('Date.now()'), 'no-restricted-properties'],
  ['src/core/traffic', uses('Math.random()'), 'no-restricted-properties'],
  ['src/core/traffic', uses('process.env'), 'no-restricted-globals'],
  ['src/core/traffic', uses('fetch'), 'no-restricted-globals'],
  ['src/core/traffic', imports('../providers/slot'), null],
  ['src/core/providers', imports('./anthropic'), null],
  ['src/core/traffic', "export type { Usage } from '@anthropic-ai/sdk/resources/messages';", null],
  ['src/core/traffic', uses("Date.parse('2026-01-01')"), null],
  ['src/core/traffic', imports('../../service/host'), 'no-restricted-imports'],
  ['src/core/replay', imports('../rules/lint'), 'folder-order'],
  ['src/core/recipes/planner', imports('../../rules/lint'), 'folder-order'],
  ['src/core/transcript', "export type { Model } from '../providers/model';", 'folder-order'],
  ['src/core/stepper', "export const load = (): unknown => import('../report/summary');", 'folder-order'],
  ['src/core/unlisted', imports('../transcript'), 'folder-order'],
  ['src/core/rules', imports('../recipes/marking'), null],
  ['src/core/transcript', imports('../wording'), null],
  ['src/core/rules/checks', imports('../../providers/anthropic/limits'), 'no-vendor-folder'],
  ['src/core/stepper', imports('../providers/openai'), 'no-vendor-folder'],
  ['src/core', "export * from './providers/gemini/models';", 'no-vendor-folder'],
  ['src/service', imports('../core/providers/openai/markers'), 'no-vendor-folder'],
  ['src/core/providers', imports('./openai/provider'), null],
  ['src/core/rules', `${imports('./cycle')}\nexport const start = 1;`, 'no-cycle'],
  ['src/service', imports('node:path'), 'no-nodejs-modules'],
  ['src/service', imports('vscode'), 'no-restricted-imports'],
  ['src/service', imports('@anthropic-ai/sdk'), 'no-restricted-imports'],
  ['src/service', imports('../anthropic'), 'no-restricted-imports'],
  ['src/service', imports('../node/files'), 'no-restricted-imports'],
  ['src/service', imports('../core'), 'no-restricted-imports'],
  ['src/service/preview', imports('../../protocol'), 'no-restricted-imports'],
  ['src/service/preview', imports('../../cli/output'), 'no-restricted-imports'],
  ['src/service', uses('process.cwd()'), 'no-restricted-globals'],
  ['src/service', uses('Date.now()'), 'no-restricted-properties'],
  ['src/service', imports('../core/stepper/bill'), null],
  ['src/service', "export type { Connection } from '../anthropic';", null],
  ['src/cli', imports('../service/lint'), null],
  ['src', imports('./core/stepper/bill'), 'no-restricted-imports'],
  ['src/cli', imports('../core/traffic'), 'no-restricted-imports'],
  ['src/extension/worker', imports('../../core/stepper/bill'), 'no-restricted-imports'],
  ['webview', imports('../src/core/stepper/bill'), 'no-restricted-imports'],
  ['src', imports('./core'), null],
  ['src/cli', imports('../core/index'), null],
  ['src/node', imports('node:fs'), null],
];

const fileOf = (index: number) => `${cases[index][0]}/case-${index}.ts`;
let diagnostics: { filename: string; code: string }[];

beforeAll(() => {
  const cwd = temporaryFolder();
  writeFiles(cwd, {
    '.oxlintrc.json': readFileSync(path.join(root, '.oxlintrc.json')),
    'scripts/lint-imports.mjs': readFileSync(path.join(root, 'scripts', 'lint-imports.mjs')),
    'src/core/rules/cycle.ts': `export { start as value } from './case-${cases.findIndex(([, , rule]) => rule === 'no-cycle')}';`,
    ...Object.fromEntries(cases.map(([, code], index) => [fileOf(index), code])),
  });
  const oxlint = path.join(root, 'node_modules', 'oxlint', 'bin', 'oxlint');
  ({ diagnostics } = JSON.parse(
    spawnSync(process.execPath, [oxlint, '--format=json'], { cwd, encoding: 'utf8' }).stdout,
  ));
  return () => removeFolder(cwd);
}, 30_000);

test.each(cases.map(([folder, code, rule], index) => ({ folder, code: code.split('\n')[0], rule, index })))(
  '$folder: $code -> $rule',
  ({ rule, index }) => {
    const fired = diagnostics.filter(({ filename }) => path.normalize(filename) === path.normalize(fileOf(index)));
    expect(fired.map(({ code }) => /\((.*)\)/.exec(code)?.[1])).toEqual(rule ? [rule] : []);
  },
);

test("the core's index offers adapters no way to work out an answer by themselves", () => {
  const engineWork =
    /^(analy[sz]|lint|replay|score|compare|recommend|prepare|plan(?!Text)|read[A-Z]|render|create(?!VocabularyCounter)|finish|totalsOf|costOf|priceOf)|^(Stepper|GrowingAnalysis|Catalogue|TokenMeter)$/;
  expect(Object.keys(offered)).toContain('formatUsd');
  expect(Object.keys(offered).filter((name) => engineWork.test(name))).toEqual([]);
});
