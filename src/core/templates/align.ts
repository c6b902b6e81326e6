// Lines up the units of several requests, so that what they have in common stands in the same column.
import type { Unit } from './units';

/** For each request, the units that it has in one column. */
export type Column = readonly (readonly Unit[])[];

/** For each request, the index of one unit that all of them have. */
type Anchor = readonly number[];
type KeyOf = (unit: Unit) => number | string | undefined;

/** Every unit is in one column, and each column holds either one like unit of every request or whatever lies between. */
export function align(whole: Column): Column[] {
  const columns: Column[] = [];
  // A stack and not recursion, since a prompt may have thousands of lines.
  const pending = [{ column: whole, isAnchor: false }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { column, isAnchor } = next;
    if (column.every(({ length }) => length === 0)) continue;
    const anchors = isAnchor || column.some(({ length }) => length === 0) ? [] : anchorsOf(column);
    if (anchors.length === 0) columns.push(column);
    else {
      const between = (after: Anchor | undefined, before: Anchor | undefined): Column =>
        column.map((units, at) => units.slice((after?.[at] ?? -1) + 1, before?.[at]));
      pending.push({ column: between(anchors.at(-1), undefined), isAnchor: false });
      for (let rank = anchors.length - 1; rank >= 0; rank--) {
        const anchor = anchors[rank] as Anchor;
        pending.push({ column: column.map((units, at) => [units[anchor[at] as number] as Unit]), isAnchor: true });
        pending.push({ column: between(anchors[rank - 1], anchor), isAnchor: false });
      }
    }
  }
  return columns;
}

const wording: KeyOf = (unit) => unit.wording;
const label: KeyOf = (unit) => unit.labelKey;
const labelOf =
  (...kinds: string[]): KeyOf =>
  (unit) =>
    kinds.includes(unit.form.kind) ? unit.labelKey : undefined;

/** The surest evidence first. */
const SEARCHES: readonly ((column: Column) => Anchor[])[] = [
  (column) => sharedRun(column, wording, 'start'),
  (column) => sharedRun(column, wording, 'end'),
  (column) => inOrder(column, wording, 'only'),
  sameBlocks,
  (column) => inOrder(column, labelOf('heading', 'whole'), 'first'),
  (column) => inOrder(column, labelOf('field'), 'first'),
  (column) => sharedRun(column, label, 'start'),
  (column) => inOrder(column, (unit) => unit.shapeKey, 'first'),
  (column) => inOrder(column, (unit) => (unit.gap === 'line' ? undefined : unit.labelKey), 'only'),
  (column) => sharedRun(column, label, 'end'),
];

function anchorsOf(column: Column): Anchor[] {
  if (column.every(({ length }) => length === 1)) return [];
  for (const search of SEARCHES) {
    const anchors = search(column);
    if (anchors.length > 0) return anchors;
  }
  return [];
}

function sharedRun(column: Column, keyOf: KeyOf, edge: 'start' | 'end'): Anchor[] {
  const anchors: Anchor[] = [];
  for (let depth = 0; ; depth++) {
    const anchor = column.map(({ length }) => (edge === 'start' ? depth : length - 1 - depth));
    const keys = column.map((units, at) => units[anchor[at] as number]).map((unit) => unit && keyOf(unit));
    if (keys[0] === undefined || keys.some((key) => key !== keys[0])) break;
    anchors.push(anchor);
  }
  return edge === 'start' ? anchors : anchors.reverse();
}

/** The keys that every request has, at their first or their only place, as far as they come in the same order. */
function inOrder(column: Column, keyOf: KeyOf, which: 'first' | 'only'): Anchor[] {
  const places = column.map((units) => {
    const byKey = new Map<ReturnType<KeyOf>, number>();
    units.forEach((unit, index) => {
      const key = keyOf(unit);
      if (!byKey.has(key)) byKey.set(key, index);
      else if (which === 'only') byKey.set(key, -1);
    });
    byKey.delete(undefined);
    return byKey;
  });
  const anchors: Anchor[] = [];
  for (const key of places[0]?.keys() ?? []) {
    const isNext = places.every((byKey, at) => (byKey.get(key) ?? -1) > (anchors.at(-1)?.[at] ?? -1));
    if (isNext) anchors.push(places.map((byKey) => byKey.get(key) as number));
  }
  return anchors;
}

function sameBlocks(column: Column): Anchor[] {
  const starts = column.map((units) => units.flatMap(({ gap }, index) => (index > 0 && gap === 'block' ? index : [])));
  const [first = []] = starts;
  if (starts.some(({ length }) => length !== first.length)) return [];
  return first.map((_, rank) => starts.map((own) => own[rank] as number));
}
