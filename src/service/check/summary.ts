import { wastedText } from '../../core/report/sentences';
import { countOf, formatCount, formatUsd } from '../../core/wording';
import type { Checked } from './check';
import { percentOf } from './reasons';

export function verdictOf({ passed, checks }: Checked): string {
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

/** For a pull request or a job's summary. */
export function markdownOf(checked: Checked): string {
  const { passed, checks, reasons, notes } = checked;
  const rows = checks.map(
    (gate) =>
      `| ${gate.title} | ${asText(gate.actualText)} | ${asText(gate.limitText)} | ${gate.passed ? 'passed' : '**failed**'} |`,
  );
  const causes = reasons.map(({ text, place, remedy }, index) =>
    [
      `${index + 1}. ${asText(text)}`,
      place && `   - Where: ${asText(place)}`,
      remedy && `   - What to do: ${asText(remedy)}`,
    ]
      .filter(Boolean)
      .join('\n'),
  );
  const sections = [
    [`### ${checks.length === 0 ? '' : passed ? '✅ ' : '❌ '}${verdictOf(checked)}`],
    [asText(figuresOf(checked))],
    rows.length > 0 ? ['| Check | Found | Limit | Result |', '| --- | --: | --- | --- |', ...rows] : [],
    causes.length > 0 ? ['#### Why', '', ...causes] : [],
    ...notes.map((note) => [`> ${asText(note)}`]),
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}

/** A prompt's words must not become markup, mathematics, a link or a mention of somebody. */
function asText(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/[\\`*_[\]<>|!&~$]/g, '\\$&')
    .replace(/[@#]|:(?=\/\/)|(?<=www)\./gi, '$&\u2060');
}
