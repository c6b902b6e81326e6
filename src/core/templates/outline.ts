import {
  ANY_PARAGRAPHS,
  type Fingerprint,
  fixedPrintOf,
  LAST_PARAGRAPH,
  NEW_BLOCK,
  type SectionPrint,
  sentenceKeysOf,
  toolsPrintOf,
} from './fingerprint';
import { endsOf, hasForeignEnding } from './match';
import type { Sample } from './sample';
import { sectionsOf } from './sections';
import { Stretch } from './stretch';
import { paragraphStartsOf, type Place, PLACES, type Unit, type UnitKind } from './units';

const KEPT_SENTENCES = 5;
const CLOSING_KINDS = new Set<UnitKind | undefined>(['whole', 'closer']);

export interface Outline {
  readonly print: Fingerprint;
  /** The characters of an average request that are in sections with no more than so many different texts. */
  steadyCharacters(mostVariety: number): number;
}

/** The sections that these requests share, and how to find each again. */
export function outlineOf(samples: readonly Sample[]): Outline {
  const [system, message] = PLACES.map((place) => findableSections(samples, place)) as [Found[], Found[]];
  const conversations = new Set(samples.map(({ conversation }) => conversation)).size;
  const isShared = ({ part }: Found): boolean => part.isSubstantial && part.variety < conversations;
  // Without a system prompt, only the first message can tell one prompt from another.
  const tellsApart = system.length === 0 && conversations > 1 && message.some(({ part }) => part.isFixed);
  const isOfTemplate = tellsApart || (message.length > 1 && message.some(isShared));
  const sections = [...system, ...(isOfTemplate ? message : [])];
  const [{ request }] = samples as [Sample];
  const tools = new Set(samples.map((sample) => toolsPrintOf(sample.request)));
  const sentences = sharedSentencesOf(sections.map(({ part }) => part));
  const isKnownByText = sentences.length > 0 || sections.some(({ print }) => print.fixed);
  return {
    print: {
      sections: sections.map(({ print }) => print),
      tools: isKnownByText || tools.size > 1 ? undefined : toolsPrintOf(request),
      sentences,
    },
    steadyCharacters: (mostVariety) =>
      [...system, ...message]
        .filter(({ part }) => part.variety <= mostVariety)
        .reduce((sum, { part }) => sum + part.characters, 0),
  };
}

interface Found {
  readonly part: Stretch;
  readonly print: SectionPrint;
}

/** Joins neighbours until matching finds every boundary where it is, in every sample. */
function findableSections(samples: readonly Sample[], place: Place): Found[] {
  const all = samples.map(({ units }) => units[place]);
  let parts = sectionsOf(all, place);
  for (;;) {
    const units = parts.map((part) => part.units);
    const prints = printsOf(parts, units, place);
    let firstWrong = parts.length;
    for (const [at, own] of all.entries()) {
      const ends = endsOf(prints, own);
      let end = 0;
      const wrong = units.findIndex((each, index) => (end += each[at]?.length ?? 0) !== ends[index]);
      if (wrong >= 0) firstWrong = Math.min(firstWrong, wrong);
    }
    if (firstWrong === parts.length || parts.length === 1)
      return parts.map((part, index) => ({ part, print: prints[index] as SectionPrint }));
    const index = Math.min(firstWrong, parts.length - 2);
    parts = parts.toSpliced(index, 2, Stretch.join(parts.slice(index, index + 2)));
  }
}

function printsOf(parts: readonly Stretch[], units: readonly Unit[][][], place: Place): SectionPrint[] {
  const openings = units.map(openingOf);
  return parts.map((part, index): SectionPrint => {
    const own = units[index] ?? [];
    if (part.isFixed) return { place, opens: openings[index], fixed: fixedPrintOf(own[0] ?? []) };
    const isLast = index === parts.length - 1;
    // The next document may not open with a heading as these did.
    const isFree =
      place === 'message' && !part.hasLabel && part.opensWith('heading') && parts[index - 1]?.isFixed !== false;
    const [isAfterChanging, closesBefore] = [parts[index - 1]?.isFixed === false, closingOf(units[index - 1] ?? [])];
    const isQuestion = isLast && isAfterChanging && !closesBefore && place === 'message';
    const isClosed = part.isStamp || own.every((each) => CLOSING_KINDS.has(each.at(-1)?.form.kind));
    const closes = isClosed || !(isLast || openings[index + 1]) ? closingOf(own) : undefined;
    // The last words of a first message are its user's own.
    const isCounted = closes ? !isClosed && parts[index + 1]?.gap !== 'line' : !(isLast && place === 'message');
    return {
      place,
      opens: isFree ? undefined : (openings[index] ?? (isQuestion ? LAST_PARAGRAPH : undefined)),
      closes,
      paragraphs: isCounted ? paragraphsOf(part, own, place) : undefined,
    };
  });
}

function paragraphsOf({ variety }: Stretch, units: readonly Unit[][], place: Place): number | undefined {
  const [count, ...others] = new Set(units.map((own) => paragraphStartsOf(own).length));
  if (count && others.length === 0) return count;
  const isOfGroups = place === 'system' && variety * 2 <= units.length;
  return isOfGroups && !units.some((own) => hasForeignEnding(own, ANY_PARAGRAPHS)) ? ANY_PARAGRAPHS : undefined;
}

function sharedKey(
  units: readonly (Unit | undefined)[],
  keyOf: (unit: Unit) => string | undefined,
): string | undefined {
  const [key, ...others] = new Set(units.map((unit) => unit && keyOf(unit)));
  return others.length === 0 ? key : undefined;
}

function openingOf(units: readonly Unit[][], index: number): string | undefined {
  const firsts = units.map(([unit]) => unit);
  const atBlock = index > 0 ? sharedKey(firsts, ({ gap }) => (gap === 'block' ? NEW_BLOCK : undefined)) : undefined;
  const label = sharedKey(firsts, ({ labelKey }) => labelKey);
  // A few texts may well begin with the same two words by chance.
  const isChance =
    firsts.some((unit) => unit?.form.kind === 'prose') && !sharedKey(firsts, ({ wording }) => `${wording}`);
  return (isChance ? atBlock : undefined) ?? label ?? sharedKey(firsts, ({ shapeKey }) => shapeKey) ?? atBlock;
}

function closingOf(units: readonly Unit[][]): string | undefined {
  return sharedKey(
    units.map((own) => own.at(-1)),
    ({ labelKey }) => labelKey,
  );
}

/** The lowest hashes lie anywhere in the text, so one edit changes few of them, and a new order none. */
function sharedSentencesOf(parts: readonly Stretch[]): string[] {
  const columns = parts.flatMap(({ columns: own }) => own).filter((column) => Stretch.of(column).isFixed);
  return [...new Set(sentenceKeysOf(columns.flatMap(([units = []]) => units)))].sort().slice(0, KEPT_SENTENCES);
}
