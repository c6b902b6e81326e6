import { wastedText } from '../../core/report/sentences';
import { countedFiguresOf } from '../../core/online/count';
import type { Results } from '../../core/online/job';
import { sectionTokens } from '../../core/providers/layout';
import type { Analysis } from '../../core/stepper/analyze';
import { totalUsd } from '../../core/stepper/bill';
import { newestStep, warmUntilMs } from '../../core/stepper/countdown';
import { assumptionsOf, totalsOf } from '../../core/stepper/totals';
import { providerOf } from '../../core/providers/registry';
import { lastMarked } from '../../core/providers/slot';
import { cachedTokens, hitRate, promptTokens } from '../../core/transcript';
import { countOf, formatCompact, formatCount, formatShare, formatUsd } from '../../core/wording';
import { unpricedTextOf } from '../analyze';
import type { FileStatus } from './views';

/** What the status bar says of a file. */
export function statusOf(analysis: Analysis, results: Results): FileStatus {
  const { steps: requests } = analysis;
  const last = newestStep(requests) ?? requests.findLast(({ call }) => !call.isNested);
  if (!last) return { text: 'no requests', details: [], expiresAtMs: null };
  const { layout } = last;
  const counted = last.provenance === 'recorded' ? undefined : countedFiguresOf(last, results);
  const { usage, cost: lastCost } = counted ?? last;
  const provenance = counted ? 'counted by the API' : last.provenance;
  const tokens = usage ? promptTokens(usage) : layout.totalTokens;
  const isGuess = !usage || provenance === 'estimated';
  const totals = totalsOf(requests.with(last.index, { ...last, usage, cost: lastCost }));
  const unpricedText = unpricedTextOf(requests);
  const cost = unpricedText ? `over ${formatUsd(totalUsd(totals.knownCost))}` : formatUsd(totalUsd(totals.cost));
  const { template } = analysis.transcript;
  // A vendor that promises no hit reports no writes, so its usage does not show what it may have cached.
  const cacheableTokens = template ? (lastMarked(layout.last)?.endTokens ?? 0) : layout.totalTokens;
  const bestCase = providerOf(layout.model).bestCaseOf?.(cacheableTokens, layout.model);
  // A log's first request is shown as it was billed, like those that follow it.
  const isLog = requests.length > 1 || (analysis.transcript.kind === 'log' && provenance === 'recorded');
  const shareText = (): string => {
    // In an instruction file, the breakpoint is not the author's to place.
    if (!usage || template?.isInstructions) return '';
    if (isLog) return ` · ${formatShare(hitRate(totals.usage))} read from cache`;
    const share = formatShare((bestCase ?? cachedTokens(usage)) / (tokens || 1));
    // A prompt's breakpoint is only assumed, so it is "cacheable" and not "cached".
    return ` · ${bestCase ? 'at most ' : ''}${share} ${template ? 'cacheable' : 'cached'}`;
  };
  const sections = Object.entries(counted?.sections ?? sectionTokens(layout)).map(
    ([name, size]) => `${name} ${formatCount(size)}`,
  );
  return {
    text: `${isGuess ? '~' : ''}${formatCompact(tokens)} tokens${shareText()}`,
    details: [
      `${isLog ? 'Last request: ' : ''}${countOf(tokens, 'token')} on ${layout.model.name} (${usage ? provenance : "by Claude's tokenizer"})`,
      sections.join(' · '),
      ...(isLog ? [`${countOf(requests.length, 'request')}, ${cost}`] : []),
      ...(isLog && totals.waste.wastefulRequests > 0
        ? [wastedText(totals.waste.costUsd, totals.waste.unjudgedRequests)]
        : []),
      ...(unpricedText ? [unpricedText] : []),
      ...assumptionsOf(analysis),
    ],
    expiresAtMs: warmUntilMs(requests),
  };
}
