import { diffArrays, diffChars } from 'diff';
import { groupBy } from '../../core/group-by';
import type { Slot } from '../../core/providers/slot';
import { rangeOfPlace } from '../../core/rules/lint';
import { describeChange, placeOfMiss } from '../../core/rules/miss-report';
import { sumKnown } from '../../core/traffic/bill';
import { type Divergence, textChange } from '../../core/traffic/divergence';
import type { Miss } from '../../core/traffic/miss';
import { placeOfSlot } from '../../core/traffic/spans';
import type { Step } from '../../core/traffic/step';
import { totalsOf } from '../../core/traffic/totals';
import { asString, hasBody, textOf } from '../../core/transcript';
import type { Session } from './session';
import type { MissDetail, MissesView } from './views';

const CONTEXT_CHARACTERS = 80;
const MOST_CHANGED_CHARACTERS = 600;
// Past this, a character diff is confetti, and the two texts read better whole.
const MOST_EDITS = 60;

const byCost = (a: { costUsd: number | null }, b: { costUsd: number | null }): number =>
  (b.costUsd ?? 0) - (a.costUsd ?? 0);

export function missesOf({ recording: { analysis } }: Session): MissesView {
  const rows = analysis.steps.flatMap(({ index, miss }) => {
    if (!miss) return [];
    const { cause, missedTokens, costUsd, serverReason } = miss;
    return { cause, index, missedTokens, costUsd, serverReason, change: describeChange(miss) };
  });
  const groups = [...groupBy(rows, ({ cause }) => cause)].map(([cause, misses]) => ({
    cause,
    misses: misses.sort((a, b) => byCost(a, b) || b.missedTokens - a.missedTokens),
    costUsd: sumKnown(misses.map(({ costUsd }) => costUsd)),
  }));
  return {
    groups: groups.sort((a, b) => Number(a.cause === 'compaction') - Number(b.cause === 'compaction') || byCost(a, b)),
    requests: analysis.steps.length,
    inputUsd: totalsOf(analysis.steps).cost?.input ?? null,
    isFromUsage: analysis.steps.some(({ call }) => !hasBody(call)),
  };
}

export function missDetailOf({ recording }: Session, index: number): MissDetail {
  const request = recording.analysis.steps[index];
  if (!request?.miss) throw new Error(`Request ${index} has no miss.`);
  return detailOf(request, request.miss);
}

function detailOf(request: Step, miss: Miss): MissDetail {
  const { parentIndex, cause } = miss;
  const divergence = cause === 'ttl-expired' ? undefined : miss.divergence;
  const changed = divergence?.after[0] ?? divergence?.before[0];
  return {
    range: rangeOfPlace(placeOfMiss(request, miss)),
    parentIndex,
    place: divergence?.setting?.after.path.join('.') ?? (changed && placeOfSlot(changed)),
    diff: divergence ? diffOf(divergence) : [],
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

function kindOf({ added, removed }: { added: boolean; removed: boolean }): MissDetail['diff'][number]['kind'] {
  return added ? 'added' : removed ? 'removed' : 'same';
}

function textDiff(before: string, after: string): MissDetail['diff'] {
  const { startIndex, sharedEndLength } = textChange(before, after);
  const [removed = '', added = ''] = [before, after].map((text) => {
    const changed = text.slice(startIndex, text.length - sharedEndLength);
    return changed.length > MOST_CHANGED_CHARACTERS ? `${changed.slice(0, MOST_CHANGED_CHARACTERS)}…` : changed;
  });
  const fine = diffChars(removed, added, { maxEditLength: MOST_EDITS });
  const isReadable = fine && fine.length <= 3 + Math.min(removed.length, added.length) / 12;
  const changes: MissDetail['diff'] = isReadable
    ? fine.map((part) => ({ kind: kindOf(part), text: part.value }))
    : [
        { kind: 'removed', text: removed },
        { kind: 'added', text: added },
      ];
  const opening = after.slice(Math.max(0, startIndex - CONTEXT_CHARACTERS), startIndex);
  const closing = after.slice(after.length - sharedEndLength).slice(0, CONTEXT_CHARACTERS);
  const parts: MissDetail['diff'] = [
    { kind: 'same', text: startIndex > CONTEXT_CHARACTERS ? `…${opening}` : opening },
    ...changes,
    { kind: 'same', text: sharedEndLength > CONTEXT_CHARACTERS ? `${closing}…` : closing },
  ];
  return parts.filter(({ text }) => text !== '');
}
