import { SECTIONS } from '../../core/providers/setting';
import { promptTokens } from '../../core/transcript';
import { countOf, formatCount, formatUsd, listOf } from '../../core/wording';
import type { CauseTotal, Measure, Obstacle } from './measure';
import type { Repair } from './repair';
import { wasteText } from './waste';

export interface Reason {
  /** A cause of waste, or what else differs from the baseline. */
  readonly cause: string;
  readonly text: string;
  /** The file and line of its dearest occurrence. */
  readonly place?: string;
  readonly remedy?: string;
}

const MOST_CAUSES = 5;
/** A difference smaller than this share of the whole explains no regression. */
const LEAST_SHARE = 0.01;
const OBSTACLES: Readonly<Record<Obstacle, { lack: string; remedy: string }>> = {
  'no-breakpoint': {
    lack: 'no breakpoint',
    remedy: 'Add breakpoints. The recommend command finds the places for them.',
  },
  'below-minimum': {
    lack: "too few tokens before the last breakpoint for the model's minimum",
    remedy: 'Move the breakpoint further on, or use a model with a lower minimum.',
  },
};
const SECTION_NAMES = { tools: 'The tools', system: 'The system prompt', messages: 'The messages' };

/** With a decimal, so that a figure just past its limit does not look equal to it. */
export function percentOf(share: number): string {
  return `${Number((share * 100).toFixed(1))}%`;
}

export function reasonsForWaste(current: Measure, repair?: Repair): Reason[] {
  const reasons = [
    ...obstacles(current),
    ...current.causes.slice(0, MOST_CAUSES).map((cause) => reasonOf(cause)),
    ...repairReason(current, repair),
  ];
  const text =
    current.unjudgedRequests > 0
      ? 'No miss was found, but not every request can be judged.'
      : 'No request missed the cache. What was not read from it was being sent for the first time.';
  return reasons.length > 0 ? reasons : [{ cause: 'no-miss', text }];
}

/** Said only where it is more than the misses explain. */
function repairReason({ requests, inputCostUsd, wasteUsd }: Measure, repair: Repair | undefined): Reason[] {
  if (!repair || repair.savingShare * (inputCostUsd ?? 0) <= (wasteUsd ?? 0)) return [];
  const { savingShare, replayedRequests, titles } = repair;
  const part = replayedRequests < requests ? ` of the first ${formatCount(replayedRequests)} requests` : '';
  const text = `In a replay${part}, changes that drop nothing save ${percentOf(savingShare)} of the input cost.`;
  return [{ cause: 'repair', text, remedy: `${titles.join('. ')}. The recommend command gives the details.` }];
}

/** What is worse than in the baseline, per request. Waste that the baseline had as well is no cause. */
export function reasonsForRegression(current: Measure, baseline: Measure): Reason[] {
  const leastUsd = (LEAST_SHARE * (baseline.inputCostUsd ?? 0)) / baseline.requests;
  const grown = current.causes
    .map((cause) => {
      const before = baseline.causes.find((other) => other.cause === cause.cause);
      const addedUsd = (cause.costUsd ?? 0) / current.requests - (before?.costUsd ?? 0) / baseline.requests;
      return { cause, before, addedUsd };
    })
    .filter(({ addedUsd }) => addedUsd > leastUsd)
    .sort((a, b) => b.addedUsd - a.addedUsd)
    .slice(0, MOST_CAUSES)
    .map(({ cause, before }) => ({
      isMoreFrequent: cause.requests / current.requests > (before?.requests ?? 0) / baseline.requests,
      reason: reasonOf(
        cause,
        before
          ? ` The baseline had it in ${countOf(before.requests, 'request')} (${formatUsd(before.costUsd)}).`
          : ' The baseline had none.',
      ),
    }));
  // A miss that the baseline had as often is only dearer because of something else, so it comes last.
  const reasons = [
    ...modelChange(current, baseline),
    ...obstacles(current, baseline),
    ...grown.flatMap(({ isMoreFrequent, reason }) => (isMoreFrequent ? reason : [])),
    ...growth(current, baseline),
    ...grown.flatMap(({ isMoreFrequent, reason }) => (isMoreFrequent ? [] : reason)),
  ];
  if (current.usage.cacheWrite1h > 0 && baseline.usage.cacheWrite1h === 0)
    reasons.push({
      cause: 'lifetime',
      text: 'The cache is now written for the longer lifetime, which costs more than for the shorter.',
    });
  if (reasons.length > 0) return reasons;
  const [now = '', before = ''] = [current, baseline].map(
    ({ hitRate, requests }) => `${percentOf(hitRate ?? 0)} in ${countOf(requests, 'request')}`,
  );
  const text = `No miss is new, and the prompts have not grown. The share read from the cache is ${now}, and was ${before}. The conversations may be shorter, or share less with each other.`;
  return [{ cause: 'fewer-reads', text }];
}

function reasonOf(total: CauseTotal, comparison = ''): Reason {
  const { cause, requests, tokens, costUsd, path, line, request, remedy } = total;
  const cost = `${countOf(requests, 'request')} paid again for ${countOf(tokens, 'token')}${costUsd === null ? '' : ` (${formatUsd(costUsd)})`}.`;
  return {
    cause,
    text: `${wasteText(total)} ${cost}${comparison}`,
    place: `${path}:${line}, request ${request}`,
    remedy,
  };
}

function modelChange({ models }: Measure, baseline: Measure): Reason[] {
  if (models.join() === baseline.models.join()) return [];
  return [
    {
      cause: 'other-model',
      text: `The requests go to ${listOf(models)}; the baseline's went to ${listOf(baseline.models)}.`,
    },
  ];
}

function growth(current: Measure, baseline: Measure): Reason[] {
  const leastTokens = (LEAST_SHARE * promptTokens(baseline.usage)) / baseline.requests;
  const grown = (cause: string, name: string, tokensOf: (measure: Measure) => number): Reason[] => {
    const [now = 0, before = 0] = [current, baseline].map((each) => tokensOf(each) / each.requests);
    const text = `${name} grew from ${formatCount(before)} to ${countOf(now, 'token')} per request.`;
    return now - before > leastTokens ? [{ cause, text }] : [];
  };
  return [
    ...SECTIONS.flatMap((section) =>
      grown(`${section}-grew`, SECTION_NAMES[section], ({ sectionTokens }) => sectionTokens[section]),
    ),
    ...(baseline.usage.output ? grown('output-grew', 'The replies', ({ usage }) => usage.output ?? 0) : []),
  ];
}

/** With a baseline, only those that more of the requests now have. */
function obstacles(current: Measure, baseline?: Measure): Reason[] {
  return (Object.keys(OBSTACLES) as Obstacle[]).flatMap((cause) => {
    const [now, before] = [current.uncachedRequests[cause], baseline?.uncachedRequests[cause] ?? 0];
    if (now / current.requests <= before / (baseline?.requests ?? 1)) return [];
    const { lack, remedy } = OBSTACLES[cause];
    const comparison = baseline ? ` In the baseline, ${before === 0 ? 'none' : formatCount(before)} did.` : '';
    const text = `${formatCount(now)} of ${countOf(current.requests, 'request')} had ${lack}, and so cached nothing.${comparison}`;
    return { cause, text, remedy };
  });
}
