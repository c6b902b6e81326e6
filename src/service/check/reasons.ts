import { countOf, formatCount, formatUsd } from '../../core/wording';
import type { CauseTotal, Measure, Obstacle } from './measure';
import type { Repair } from './repair';
import { wasteText } from './waste';

export interface Reason {
  /** A cause of waste, or what else differs from the baseline. */
  readonly cause: string;
  /** The id that its template has in the baseline. */
  readonly template?: string;
  readonly text: string;
  /** All that may hold words of the prompt, so that a summary can leave it out. */
  readonly quote?: string;
  /** The file and line of its dearest occurrence. */
  readonly place?: string;
  readonly remedy?: string;
}

const MOST_CAUSES = 5;
const OBSTACLES: Readonly<Record<Obstacle, { lack: string; remedy: string }>> = {
  'no-breakpoint': {
    lack: 'no breakpoint',
    remedy: 'Add breakpoints. The recommend command finds the places for them.',
  },
  'below-minimum': {
    lack: "too few tokens before the last breakpoint for the model's minimum",
    remedy: 'Move the breakpoint further on, or use a model with a lower minimum.',
  },
  'too-small': {
    lack: "fewer tokens in all than the model's minimum",
    remedy: 'Only a model with a lower minimum could cache them.',
  },
};

/** With a decimal, so that a figure just past its limit does not look equal to it. */
export function percentOf(share: number): string {
  return `${Number((share * 100).toFixed(1))}%`;
}

export function reasonsForWaste(current: Measure, repair?: Repair): Reason[] {
  const reasons = [
    ...obstacles(current, ['no-breakpoint', 'below-minimum']),
    ...current.causes
      .filter(({ tokens }) => tokens > 0)
      .slice(0, MOST_CAUSES)
      .map(reasonOf),
    ...repairReason(current, repair),
    ...obstacles(current, ['too-small']),
  ];
  const text =
    current.unjudgedRequests > 0
      ? 'No miss was found, but not every request can be judged.'
      : 'No request missed the cache. What was not read from it was being sent for the first time.';
  return reasons.length > 0 ? reasons : [{ cause: 'no-miss', text }];
}

export function savesMoreThanWaste({ inputCostUsd, wasteUsd }: Measure, repair: Repair | undefined): boolean {
  return (repair?.savingShare ?? 0) * (inputCostUsd ?? 0) > (wasteUsd ?? 0);
}

/** Said only where it is more than the misses explain. */
function repairReason(current: Measure, repair: Repair | undefined): Reason[] {
  if (!repair || !savesMoreThanWaste(current, repair)) return [];
  const { requests } = current;
  const { savingShare, replayedRequests, titles } = repair;
  const part = replayedRequests < requests ? ` of the first ${formatCount(replayedRequests)} requests` : '';
  const text = `In a replay${part}, changes that drop nothing save ${percentOf(savingShare)} of the input cost.`;
  return [
    { cause: 'repair', text, quote: `${titles.join('. ')}.`, remedy: 'The recommend command gives the details.' },
  ];
}

function reasonOf(total: CauseTotal): Reason {
  const { cause, requests, tokens, costUsd, path, line, request, remedy, change } = total;
  const cost = `${countOf(requests, 'request')} paid again for ${countOf(tokens, 'token')}${costUsd === null ? '' : ` (${formatUsd(costUsd)})`}.`;
  return {
    cause,
    text: `${wasteText({ ...total, change: undefined })} ${cost}`,
    quote: change && `${change}.`,
    place: `${path}:${line}, request ${request}`,
    remedy,
  };
}

function obstacles({ uncachedRequests, requests }: Measure, causes: readonly Obstacle[]): Reason[] {
  return causes.flatMap((cause) => {
    const [count, { lack, remedy }] = [uncachedRequests[cause], OBSTACLES[cause]];
    const text = `${formatCount(count)} of ${countOf(requests, 'request')} had ${lack}, and so cached nothing.`;
    return count > 0 ? { cause, text, remedy } : [];
  });
}
