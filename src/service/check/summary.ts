import { wastedText } from '../../core/report/sentences';
import { countOf, formatCount, formatUsd } from '../../core/wording';
import type { Paths } from '../host';
import type { Checked } from './check';
import { percentOf, type Reason } from './reasons';

export function verdictOf({ passed, checks, savedBaseline }: Checked): string {
  if (savedBaseline !== undefined)
    return `${passed ? 'Cache check passed. ' : ''}Saved the baseline as ${savedBaseline}`;
  if (checks.length === 0) return 'Nothing was checked: give a limit or a baseline';
  return passed ? 'Cache check passed' : 'Cache check failed';
}

/** The traffic in one sentence, with where its figures came from. */
export function figuresOf({
  requests,
  simulatedRequests,
  requestsWithoutOutput,
  costUsd,
  inputCostUsd,
  wasteUsd,
  unjudgedRequests,
  hitRate,
}: Checked): string {
  const some = (count: number): string => (count < requests ? `${formatCount(count)} of them ` : '');
  const lacking =
    requestsWithoutOutput === 0
      ? ''
      : `, ${requestsWithoutOutput < simulatedRequests ? some(requestsWithoutOutput) : ''}without output`;
  const source = simulatedRequests === 0 ? 'from recorded usage' : `${some(simulatedRequests)}simulated${lacking}`;
  // `recommend` and `compare` quote input alone.
  const parts =
    simulatedRequests > 0 && costUsd !== null && inputCostUsd !== null && requestsWithoutOutput < requests
      ? ` (${formatUsd(inputCostUsd)} of input and ${formatUsd(costUsd - inputCostUsd)} of recorded output)`
      : '';
  const money =
    costUsd === null
      ? 'cost unknown'
      : `${formatUsd(costUsd)} at list price${parts}, ${wastedText(wasteUsd, unjudgedRequests)}`;
  return `${countOf(requests, 'request')} (${source}): ${money}, ${percentOf(hitRate ?? 0)} read from the cache.`;
}

export function headlineOf({ template, text }: Reason): string {
  return template === undefined ? text : `Template ${template}: ${text}`;
}

/** For a pull request or a job's summary. It quotes no prompt, and names no folder outside the working one. */
export function markdownOf(checked: Checked, paths: Paths): string {
  const { passed, checks, reasons, notes, warnings, files, baseline, savedBaseline } = checked;
  // The longest first, since one path may be part of another.
  const named = [...files, ...(baseline?.files ?? []), savedBaseline ?? []].flat().sort((a, b) => b.length - a.length);
  const asText = (text: string): string =>
    escaped(named.reduce((rest, file) => rest.replaceAll(file, () => shortPathOf(file, paths)), text));
  const rows = checks.map(
    (gate) =>
      `| ${gate.title} | ${asText(gate.actualText)} | ${asText(gate.limitText)} | ${gate.passed ? 'passed' : '**failed**'} |`,
  );
  const causes = reasons.map((reason, index) =>
    [
      `${index + 1}. ${asText(headlineOf(reason))}`,
      reason.place && `   - Where: ${asText(reason.place)}`,
      reason.remedy && `   - What to do: ${asText(reason.remedy)}`,
    ]
      .filter(Boolean)
      .join('\n'),
  );
  const sections = [
    ...warnings.map((warning) => [`**${asText(warning)}**`]),
    [`### ${checks.length === 0 ? '' : passed ? '✅ ' : '❌ '}${asText(verdictOf(checked))}`],
    [asText(figuresOf(checked))],
    rows.length > 0 ? ['| Check | Found | Limit | Result |', '| --- | --: | --- | --- |', ...rows] : [],
    causes.length > 0 ? ['#### Why', '', ...causes] : [],
    ...notes.map((note) => [`> ${asText(note)}`]),
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}

function shortPathOf(file: string, paths: Paths): string {
  const path = paths.resolve(file);
  const relative = paths.relative(paths.resolve(), path);
  // A path on another drive stays absolute.
  return /^(\.\.\/|\w:)/.test(relative) ? paths.relative(paths.dirname(path), path) : relative;
}

/** The name of a file or a model must not become markup, mathematics, a link or a mention of somebody. */
function escaped(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/[\\`*_[\]<>|!&~$]/g, '\\$&')
    .replace(/[@#]|:(?=\/\/)|(?<=www)\./gi, '$&\u2060');
}
