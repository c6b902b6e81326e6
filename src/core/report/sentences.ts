import { WASTE_CAUSES } from '../stepper/judge/miss-cause';
import { countOf, formatCount, formatShare, formatUsd } from '../wording';
import type { Spend } from './run';
import type { TrafficReport, WindowSpend } from './summary';

export const WASTE_MEANS = 'Waste is what was paid for again, when it could have been read from the cache.';

export function wasteVerdictText({
  wasteUsd,
  avoidableShare,
  wastefulRequests,
  unjudgedRequests,
}: TrafficReport): string {
  if (avoidableShare === null) return 'No price is known for these requests.';
  if (wasteUsd > 0)
    return `${unjudgedRequests > 0 ? 'At least ' : ''}${formatUsd(wasteUsd)} of the bill (${formatShare(avoidableShare)}) was wasted.`;
  if (wastefulRequests > 0) return 'Tokens were wasted, on a model whose price is not known.';
  return unjudgedRequests > 0 ? 'Waste cannot be judged.' : 'No waste was found.';
}

/** A figure for waste and the words after it. It is never a bare $0 where some calls could not be judged. */
export function wasteFigureOf(costUsd: number | null, unjudgedRequests: number): { value: string; label: string } {
  if (unjudgedRequests === 0 || costUsd === null) return { value: formatUsd(costUsd), label: 'wasted' };
  return costUsd > 0
    ? { value: formatUsd(costUsd), label: 'wasted, at least' }
    : { value: '?', label: 'waste cannot be judged' };
}

/** The same, as part of a sentence. */
export function wastedText(costUsd: number | null, unjudgedRequests: number): string {
  if (costUsd === null) return 'an unknown amount wasted';
  if (unjudgedRequests === 0) return `${formatUsd(costUsd)} wasted`;
  return costUsd > 0 ? `at least ${formatUsd(costUsd)} wasted` : 'waste cannot be judged';
}

/** All that there is to say besides the totals. */
export function shapeText(report: TrafficReport): string[] {
  return [...typicalText(report), ...caveatsText(report)];
}

/** The typical conversation, as sentences for the user. */
export function typicalText(report: TrafficReport): string[] {
  const { turns, tokensPerExchange: added, overheadTokens, growthExponent: exponent } = report;
  return [
    report.typicalTemplate !== null && `The next figures are those of the template “${report.typicalTemplate}”.`,
    turns &&
      `The median conversation has ${countOf(turns.median, 'request')}, and nine in ten have at most ${formatCount(turns.p90)}.`,
    added &&
      `The median request adds ${countOf(added.median, 'token')} to the history, and nine in ten add at most ${formatCount(added.p90)}.`,
    overheadTokens !== null &&
      `The tools and the system prompt take about ${countOf(overheadTokens, 'token')} of every request.`,
    exponent !== null &&
      `A conversation that runs twice as long sends about ${(2 ** exponent).toFixed(1)} times as many tokens.`,
  ].filter((sentence) => typeof sentence === 'string');
}

/** What else the logs show about misses, and what the totals leave out. */
export function caveatsText(report: TrafficReport): string[] {
  const { unbilledRequests, mockedRequests } = report;
  const unbilled = [
    unbilledRequests > mockedRequests &&
      `${countOf(unbilledRequests - mockedRequests, 'request')} with no recorded usage`,
    mockedRequests > 0 && `${countOf(mockedRequests, 'request')} whose recorded usage is far too small, as from a mock`,
  ].filter(Boolean);
  return [
    ...report.leads,
    report.outsideRequests > 0 && `Outside the period: ${countOf(report.outsideRequests, 'request')}.`,
    report.undatedRequests > 0 &&
      `Left out of the period for lack of a time: ${countOf(report.undatedRequests, 'request')}.`,
    unbilledRequests > 0 &&
      `The totals leave out ${unbilled.join(', and ')}. For their simulated cost, run analyze on their log, or open it in the editor.`,
    report.unbilledCompactions > 0 &&
      `Left out: the call that wrote the summary for ${countOf(report.unbilledCompactions, 'compaction')}. The agent does not log it, so the real cost is higher.`,
    report.lateRequests > 0 &&
      `${countOf(report.lateRequests, 'request')} came too far out of order to be checked for misses. Name the files from the oldest to the newest.`,
    report.copiedFiles.length > 0 &&
      `Counted once: the requests in ${countOf(report.copiedFiles.length, 'file')} are all copies of those in another log.`,
    report.outputIsLowerBound && 'Some replies were logged before they ended, so output and cost are lower bounds.',
    report.filesLackingCacheUse.length > 0 &&
      `Cache writes, or all cache use, are not recorded in ${countOf(report.filesLackingCacheUse.length, 'file')}, so their cost and waste are uncertain.`,
    report.unjudgedText,
    ...statedTotalsText(report),
  ].filter((sentence) => typeof sentence === 'string');
}

const MOST_TOTALS_LISTED = 5;

/** Of many files, only the first few that differ are spelt out. */
function statedTotalsText({ statedTotals }: TrafficReport): string[] {
  const checked = statedTotals.filter(({ figures }) => figures.length > 0);
  const differing = checked.filter(({ agrees }) => !agrees);
  const listed = statedTotals.length === 1 ? statedTotals : differing.slice(0, MOST_TOTALS_LISTED);
  const count = `A file's own total agrees with its calls in ${formatCount(checked.length - differing.length)} of the ${countOf(checked.length, 'file')} where it could be checked.`;
  return [...(checked.length > listed.length ? [count] : []), ...listed.map(({ file, text }) => `${file}: ${text}`)];
}

export function spendText({ costUsd, knownCostUsd }: Pick<Spend, 'costUsd' | 'knownCostUsd'>): string {
  return costUsd === null && knownCostUsd > 0 ? `over ${formatUsd(knownCostUsd)}` : formatUsd(costUsd);
}

/** Cache expired (2), Model changed (1). A compaction is no waste, so it is not among them. */
export function windowMissesText(causes: WindowSpend['causes']): string {
  return causes
    .filter(({ cause }) => cause !== 'compaction')
    .map(({ cause, misses }) => `${WASTE_CAUSES[cause].title} (${formatCount(misses)})`)
    .join(', ');
}

export function brokenLinesText(count: number): string {
  return `Not understood: ${countOf(count, 'line')}. A broken line is left out, and usage in one of an unknown type is counted.`;
}
