import { diffArrays } from 'diff';
import { groupBy } from '../../core/group-by';
import { changedTextOfMiss } from '../../core/locate/changed-text';
import type { Slot } from '../../core/providers/slot';
import { rangeOfPlace } from '../../core/rules/lint';
import { describeChange } from '../../core/rules/describe-change';
import { placeOfMiss } from '../../core/rules/miss-report';
import type { Divergence } from '../../core/stepper/judge/divergence';
import { leadText } from '../../core/stepper/judge/lead';
import { WASTE_CAUSES, type WasteCause } from '../../core/stepper/judge/miss-cause';
import { placeOfSlot } from '../../core/stepper/spans';
import type { Step } from '../../core/stepper/step';
import { totalsOf } from '../../core/stepper/totals';
import { missOfShare, pricedUsdOf } from '../../core/stepper/judge/waste';
import { type Miss, remedyOfWaste } from '../../core/stepper/judge/miss';
import { asString, hasBody, textOf } from '../../core/transcript';
import { ownIndexOf } from '../../core/stepper/stepper';
import type { Preview } from './preview';
import { kindOf, textDiff } from './text-diff';
import type { MissDetail, MissesView, MissRow } from './views';

const byCost = (a: { costUsd: number | null }, b: { costUsd: number | null }): number =>
  (b.costUsd ?? 0) - (a.costUsd ?? 0);

type Share = MissRow & { readonly cause: WasteCause; readonly remedy: string };

export function missesOf({ traffic: { analysis } }: Preview): MissesView {
  const { steps } = analysis;
  const groups = [...groupBy(steps.flatMap(sharesOf), ({ cause }) => cause)].map(([cause, shares]) => ({
    cause,
    costUsd: pricedUsdOf(shares),
    remedies: [...groupBy(shares, ({ remedy }) => remedy)]
      .map(([text, same]) => ({ text, misses: same.length, costUsd: pricedUsdOf(same) }))
      .sort(byCost),
    misses: shares.sort((a, b) => byCost(a, b) || b.missedTokens - a.missedTokens),
  }));
  const { waste, cost } = totalsOf(steps);
  return {
    groups: groups.sort((a, b) => Number(a.cause === 'compaction') - Number(b.cause === 'compaction') || byCost(a, b)),
    waste,
    requests: steps.length,
    inputUsd: cost?.input ?? null,
    isFromUsage: steps.some(({ call }) => !hasBody(call)),
  };
}

function sharesOf(step: Step): Share[] {
  return step.waste.shares.map(({ cause, missedTokens, costUsd }, rank) => {
    const miss = missOfShare(step.miss, rank);
    return {
      index: step.index,
      cause,
      missedTokens,
      costUsd,
      serverReason: miss?.serverReason,
      change: miss ? describeChange(miss) : 'Text of an earlier request was sent again, and not cached',
      remedy: remedyOfWaste(cause, step.miss, step.call.client),
      lead: miss?.lead && leadText(miss.lead),
      otherCauses: (miss?.causes ?? []).flatMap((other) =>
        other.cause === cause ? [] : WASTE_CAUSES[other.cause].title,
      ),
    };
  });
}

export function missDetailOf({ traffic }: Preview, { index, cause }: { index: number; cause: string }): MissDetail {
  const request = traffic.analysis.steps[index];
  const share = request?.miss?.causes.find((candidate) => candidate.cause === cause);
  if (request?.miss && share) return detailOf(request, { ...request.miss, ...share });
  if (!request?.uncachedRepeat) throw new Error(`Request ${index} has no such miss.`);
  return { range: rangeOfPlace({ request, path: [] }), parentIndex: ownIndexOf(request.comparedIndex), diff: [] };
}

function detailOf(request: Step, miss: Miss): MissDetail {
  const { parentIndex, cause } = miss;
  const divergence = cause === 'ttl-expired' ? undefined : miss.divergence;
  const changed = divergence?.after[0] ?? divergence?.before[0];
  return {
    range: rangeOfPlace(placeOfMiss(request, miss)),
    parentIndex: ownIndexOf(parentIndex),
    place: divergence?.setting?.after.path.join('.') ?? (changed && placeOfSlot(changed)),
    diff: divergence ? diffOf(divergence) : [],
    changedText: changedTextOfMiss(miss),
  };
}

function diffOf({ setting, before, after }: Divergence): MissDetail['diff'] {
  if (setting)
    return textDiff(JSON.stringify(setting.before.value ?? null), JSON.stringify(setting.after.value ?? null));
  const namesIn = (slots: readonly Slot[]): string[] =>
    slots.flatMap(({ block }) => (block.type === 'tool' ? `${asString(block.data.name) ?? ''} ` : []));
  const names = diffArrays(namesIn(before), namesIn(after));
  if (names.some((part) => kindOf(part) !== 'same'))
    return names.map((part) => ({ kind: kindOf(part), text: part.value.join('') }));
  return textDiff(before[0] ? textOf(before[0].block) : '', after[0] ? textOf(after[0].block) : '');
}
