// What changed between two texts, short enough to read. Text that is left out is never drawn as unchanged.
import { diffArrays } from 'diff';
import { valuesIn, withWholeValues } from '../../core/rules/whole-values';
import { textChange } from '../../core/stepper/judge/divergence';
import type { MissDetail } from './views';

type Diff = MissDetail['diff'];

const CONTEXT_CHARACTERS = 80;
const MOST_CHANGED_CHARACTERS = 600;
// With more edits than this, a diff is hard to read, so the two texts are shown whole.
const MOST_EDITS = 60;
const MOST_PLACES = 4;

export function kindOf({ added, removed }: { added: boolean; removed: boolean }): Diff[number]['kind'] {
  return added ? 'added' : removed ? 'removed' : 'same';
}

export function textDiff(before: string, after: string): Diff {
  const places = changedPlacesOf(before, after);
  const parts = places.slice(0, MOST_PLACES).flatMap(({ removed, added, from, to }, index): Diff => {
    const between = after.slice(places[index - 1]?.to ?? 0, from);
    const text =
      index === 0
        ? endOf(between)
        : between.length > 2 * CONTEXT_CHARACTERS
          ? `${between.slice(0, CONTEXT_CHARACTERS)}${endOf(between)}`
          : between;
    const next = places[index + 1];
    const closing = next && index + 1 < MOST_PLACES ? '' : after.slice(to, next?.from);
    return [
      { kind: 'same', text },
      ...diffOfPlace(removed, added),
      { kind: 'same', text: startOf(closing, CONTEXT_CHARACTERS) },
    ];
  });
  if (places.length > MOST_PLACES) parts.push({ kind: 'added', text: '…' });
  return parts.filter(({ text }) => text !== '');
}

/** A run of changed lines, without the words that they keep at both ends. `from` and `to` are in the later text. */
interface Place {
  readonly removed: string;
  readonly added: string;
  readonly from: number;
  readonly to: number;
}

function changedPlacesOf(before: string, after: string): Place[] {
  const [old = [], current = []] = [before, after].map((text) => text.split(/(?<=\n)/));
  const hunks = diffArrays(old, current, { maxEditLength: MOST_EDITS });
  if (!hunks) return [placeOf(before, after, 0)];
  const places: Place[] = [];
  let [removed, added, index] = ['', '', 0];
  for (const hunk of [...hunks, { added: false, removed: false, value: [] }]) {
    const text = hunk.value.join('');
    if (hunk.removed) removed += text;
    else if (hunk.added) added += text;
    else {
      if (removed || added) places.push(placeOf(removed, added, index));
      [removed, added, index] = ['', '', index + added.length + text.length];
    }
  }
  return places;
}

function placeOf(before: string, after: string, index: number): Place {
  const { startIndex, sharedEndLength } = withWholeValues(textChange(before, after));
  const [removed = '', added = ''] = [before, after].map((text) =>
    text.slice(startIndex, text.length - sharedEndLength),
  );
  return { removed, added, from: index + startIndex, to: index + startIndex + added.length };
}

function diffOfPlace(removed: string, added: string): Diff {
  const isShort = Math.max(removed.length, added.length) <= MOST_CHANGED_CHARACTERS;
  const fine = isShort ? diffArrays(valuesIn(removed), valuesIn(added), { maxEditLength: MOST_EDITS }) : undefined;
  if (fine && fine.length <= 3 + Math.min(removed.length, added.length) / 12)
    return fine.map((part) => ({ kind: kindOf(part), text: part.value.join('') }));
  return [
    { kind: 'removed', text: startOf(removed, MOST_CHANGED_CHARACTERS) },
    { kind: 'added', text: startOf(added, MOST_CHANGED_CHARACTERS) },
  ];
}

function startOf(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

function endOf(text: string): string {
  return text.length > CONTEXT_CHARACTERS ? `…${text.slice(-CONTEXT_CHARACTERS)}` : text;
}
