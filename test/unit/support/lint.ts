import { readDocument } from '../../../src/core/readers/read-document';
import { SOURCE_FILE } from '../../../src/core/readers/source/sniff';
import { applyEdits } from '../../../src/core/rules/fixes/json-edits';
import { lint } from '../../../src/core/rules/lint';
import { analyze } from '../../../src/core/stepper/analyze';
import { exact } from './requests';
import { lintCode } from './source';

export function lintText(
  text: string,
  { name = 'file.json', baseline, isPrompt, ...options }: Record<string, unknown> = {},
) {
  if (SOURCE_FILE.test(name as string)) return lintCode(name as string, text, baseline as string | undefined);
  const analysisOf = (version) => analyze(readDocument(version, name as string, isPrompt as boolean), exact());
  return lint(analysisOf(text), { ...options, baseline: baseline === undefined ? undefined : analysisOf(baseline) });
}

export const rulesOf = (findings) => findings.map(({ rule }) => rule);
export const loud = (findings) => findings.filter(({ severity }) => severity !== 'info');
export const underlined = (text: string, { range }) => text.slice(range.start.offset, range.end.offset);

export function fixed(text: string, rule: string, title = '', options = {}) {
  const fixes = lintText(text, options)
    .filter((finding) => finding.rule === rule)
    .flatMap((finding) => finding.fixes(text));
  return applyEdits(text, fixes.find((fix) => fix.title.includes(title))!.edits);
}
