// Cuts a prompt into sections. Its own structure says where a cut may go, and the traffic says where one is of use.
import { align, type Column } from './align';
import { withClausesJoined } from './clauses';
import { Stretch } from './stretch';
import type { Place } from './units';

/** How firmly the structure parts two neighbours. A heading's is less its level. */
const FIRMNESS = { block: 30, heading: 20, blank: 2, line: 1, none: 0 };
/** Fixed text under this size may only introduce or close its neighbour. */
const MOST_GLUE_CHARACTERS = 300;
const FEW_DOCUMENTS = 3;

export function sectionsOf(units: Column, place: Place): Stretch[] {
  const columns = align(units);
  const parts = cut(
    (place === 'message' ? withQuestionApart(columns) : columns).map((column) => Stretch.of(column)),
    true,
  );
  const steps: readonly ((first: Stretch, second: Stretch, index: number) => boolean)[] = [
    introduces,
    (first, second) => first.isFixed && second.isFixed && second.gap === 'line' && !second.opensWith('heading'),
    isGlued,
    (first, second) => mayBeOneDocument(first, second, place),
    changeTogether,
    (first, second) => first.isFixed && second.isFixed && !(place === 'message' && isCue(second, columns)),
  ];
  return steps.reduce(joinedWhere, withClausesJoined(parts));
}

/** A question that follows a document may have no label. It is then the last paragraph. */
function withQuestionApart(columns: readonly Column[]): readonly Column[] {
  const last = columns.at(-1) ?? [];
  const starts = last.map((units) => units.findLastIndex(({ gap }) => gap !== 'line'));
  if (last.length === 0 || starts.some((start) => start <= 0)) return columns;
  const [document, question] = [
    last.map((units, at) => units.slice(0, starts[at])),
    last.map((units, at) => units.slice(starts[at])),
  ];
  return [...columns.slice(0, -1), document, question];
}

function firmnessBetween(before: Stretch | undefined, part: Stretch): number {
  if (!before) return FIRMNESS.none;
  if (part.gap === 'block') return FIRMNESS.block;
  if (part.opensWith('closer')) return FIRMNESS.none;
  // Titles that differ from request to request are those of the passages that a heading announces.
  const isBareHeading = before.opensWith('heading') && before.units.every(({ length }) => length === 1);
  if (isBareHeading && before.isFixed && !part.hasLabel) return FIRMNESS.none;
  if (!part.opensWith('heading')) return FIRMNESS[part.gap];
  return FIRMNESS.heading - Math.max(...part.firstUnits.map(({ form }) => form.level ?? 0));
}

/** Cuts at the firmest boundaries, and goes on only inside the parts where that would set steady text free. */
function cut(columns: readonly Stretch[], isTop = false): Stretch[] {
  if (columns.length < 2) return [...columns];
  const whole = Stretch.join(columns);
  const firmnesses = columns.map((column, index) => firmnessBetween(columns[index - 1], column));
  const firmest = firmnesses.reduce((most, each) => Math.max(most, each));
  const isHeaded = whole.opensWith('heading');
  // Paragraphs that stand under no heading are sections of their own.
  const isList = firmest > FIRMNESS.line && (isTop || !isHeaded);
  if (firmest === FIRMNESS.none || whole.isFixed) return [whole];
  if (!isList && !freesSteadyText(columns, whole, isHeaded)) return [whole];
  const groups: Stretch[][] = [];
  columns.forEach((column, index) => {
    if (index === 0 || firmnesses[index] === firmest) groups.push([column]);
    else groups.at(-1)?.push(column);
  });
  if (firmest === FIRMNESS.line && groups.some((_, index) => isInMidText(groups, index, isHeaded))) return [whole];
  return groups.flatMap((group) => cut(group));
}

function freesSteadyText(columns: readonly Stretch[], whole: Stretch, isHeaded: boolean): boolean {
  const steady = columns.filter((column) => column.isSteadierThan(whole));
  if (steady.length > 0 && Stretch.join(steady).isSubstantial) return true;
  // A tagged element in a paragraph of its own needs no heading, so it leaves any text that is more than its lead-in.
  const others = columns.filter((each) => each.isFixed || each.gap === 'line' || !each.opensWith('whole'));
  if (others.length > 0 && others.length < columns.length && !isGlue(Stretch.join(others))) return true;
  // Under a heading, a date among other lines is one of that section's facts.
  const rest = columns.filter((column) => !column.isStamp || (isHeaded && column.gap === 'line'));
  return rest.length > 0 && rest.length < columns.length && Stretch.join(rest).isSteadierThan(whole);
}

/** Whether a changing line is one rule among fixed ones, which would lose its meaning elsewhere. */
function isInMidText(groups: readonly (readonly Stretch[])[], index: number, isHeaded: boolean): boolean {
  const [before, line, after] = [groups[index - 1]?.at(-1), groups[index]?.[0], groups[index + 1]?.[0]];
  if (!before?.isFixed || !after?.isFixed || !line || line.isFixed || line.isStamp) return false;
  return line.opensWith('item') || (isHeaded && line.opensWith('prose'));
}

function joinedWhere(
  parts: readonly Stretch[],
  belongTogether: (first: Stretch, second: Stretch, index: number) => boolean,
): Stretch[] {
  const joined: Stretch[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (last && belongTogether(last, part, joined.length - 1)) joined[joined.length - 1] = Stretch.join([last, part]);
    else joined.push(part);
  }
  return joined;
}

/** A last line such as "Answer:", which must stay last. */
function isCue(part: Stretch, columns: readonly Column[]): boolean {
  const isLast = part.columns.at(-1) === columns.at(-1);
  return isLast && isGlue(part) && part.lastUnits.every(({ text }) => text.endsWith(':'));
}

function isGlue({ isFixed, characters }: Stretch): boolean {
  return isFixed && characters <= MOST_GLUE_CHARACTERS;
}

/** A bare heading, or a sentence such as "Use the notes below", goes wherever what it announces goes. */
function introduces(first: Stretch, second: Stretch): boolean {
  const [units = []] = first.units;
  if (units.length === 1 && first.opensWith('heading') && second.gap !== 'block') return !second.opensWith('heading');
  if (!isGlue(first) || second.isFixed || second.isStamp || second.opensWith('heading')) return false;
  const { text = '' } = units.at(-1) ?? {};
  const isOwnParagraph = first.gap !== 'line' || second.opensWith('prose');
  return text.endsWith(':') || (isOwnParagraph && /\b(below|the following)\b/i.test(text));
}

/** A few fixed lines in one paragraph with changing ones, but not the prompt's own opening. */
function isGlued(first: Stretch, second: Stretch, index: number): boolean {
  if (!areOneParagraph(first, second)) return false;
  return isGlue(first) ? index > 0 && !second.isFixed : isGlue(second) && !first.isFixed;
}

function areOneParagraph(first: Stretch, second: Stretch): boolean {
  const endsWhole = first.lastUnits.every(({ form }) => form.kind === 'whole');
  const isApart = endsWhole || second.opensWith('heading', 'whole') || first.isStamp || second.isStamp;
  return second.gap === 'line' && !isApart;
}

/** A few documents may have a heading in common, which is then no more the application's than the text around it. */
function mayBeOneDocument(first: Stretch, second: Stretch, place: Place): boolean {
  if (first.isFixed || second.isFixed || first.isStamp || second.gap === 'block' || !second.opensWith('heading'))
    return false;
  const headings = first.units.flat().filter(({ form }) => form.kind === 'heading');
  if (place === 'message' && !first.hasLabel && (headings.length > 0 || second.variety <= FEW_DOCUMENTS)) return true;
  // One more heading like those before it, with other words in each request.
  if (!second.hasLabel && headings.some(({ shapeKey }) => shapeKey === second.firstUnits[0]?.shapeKey)) return true;
  return !(first.hasLabel && second.hasLabel) && first.changesWith(second);
}

function changeTogether(first: Stretch, second: Stretch): boolean {
  if (first.isFixed || second.isFixed || first.isStamp || second.isStamp) return false;
  const both = Stretch.join([first, second]);
  const steadier = [first, second].filter((part) => part.isSteadierThan(both));
  if (areOneParagraph(first, second)) return !steadier.some(({ isSubstantial }) => isSubstantial);
  return steadier.length === 0 && !hasOwnLabel(second, first);
}

/** Passages come in any number, each with the label of the one before or with none. */
function hasOwnLabel(part: Stretch, before: Stretch): boolean {
  const label = part.firstUnits[0]?.labelKey;
  const isRepeated = before.units.some((units) => units.some(({ labelKey }) => labelKey === label));
  return part.hasLabel && !isRepeated && part.opensWith('heading', 'whole', 'field');
}
