import { countOf, formatCount, formatShare, formatUsd } from '../../wording';
import type { Spend, TrafficReport } from './summary';

/** Undefined if nothing was wasted. */
export function avoidableText({ wasteUsd, avoidableShare }: TrafficReport): string | undefined {
  if (wasteUsd <= 0) return undefined;
  return `${formatUsd(wasteUsd)} of the bill (${formatShare(avoidableShare)}) was avoidable: tokens that were paid for again when they could have been read from the cache.`;
}

/** The shape of the traffic, as sentences for the user. */
export function shapeText(report: TrafficReport): string[] {
  const { turns, tokensPerExchange: added, overheadTokens, growthExponent: exponent, unbilledRequests } = report;
  const pace =
    (exponent ?? 0) < 1.2 ? 'about linearly' : (exponent ?? 0) < 1.7 ? 'faster than linearly' : 'about quadratically';
  return [
    ...report.leads,
    turns &&
      `A conversation has ${countOf(turns.median, 'request')} at the median, and ${formatCount(turns.p90)} at the 90th percentile.`,
    added &&
      `An exchange adds ${countOf(added.median, 'token')} at the median, and ${formatCount(added.p90)} at the 90th percentile.`,
    overheadTokens !== null && `Fixed overhead is about ${countOf(overheadTokens, 'token')} a request.`,
    exponent !== null && `Cumulative input grows ${pace}: as requests to the power ${exponent.toFixed(1)}.`,
    report.outsideRequests > 0 && `Outside the period: ${countOf(report.outsideRequests, 'request')}.`,
    report.undatedRequests > 0 &&
      `Left out of the period for lack of a time: ${countOf(report.undatedRequests, 'request')}.`,
    unbilledRequests > 0 && `Left out for lack of recorded usage: ${countOf(unbilledRequests, 'request')}.`,
    report.unbilledCompactions > 0 &&
      `Left out: the call that wrote the summary for ${countOf(report.unbilledCompactions, 'compaction')}. Claude Code does not log it, so the real cost is higher.`,
    report.lateRequests > 0 &&
      `${countOf(report.lateRequests, 'request')} came too far out of order to be checked for misses. Name the files from the oldest to the newest.`,
    report.outputIsLowerBound && 'Some replies were logged before they ended, so output and cost are lower bounds.',
    report.filesLackingCacheUse.length > 0 &&
      `Cache writes, or all cache use, are not recorded in ${countOf(report.filesLackingCacheUse.length, 'file')}, so their cost and waste are uncertain.`,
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
