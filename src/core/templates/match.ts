import { remembered } from '../remembered';
import { type Block, type Hash, prefixOf, type Request, textOf } from '../transcript';
import { DIRECTIONS } from './directions';
import {
  ANY_PARAGRAPHS,
  type Fingerprint,
  fixedPrintOf,
  LAST_PARAGRAPH,
  NEW_BLOCK,
  parseFingerprint,
  type SectionPrint,
  sentenceKeysOf,
  toolsPrintOf,
} from './fingerprint';
import { blocksAt, paragraphStartsOf, type Place, PLACES, type Unit, unitsOf } from './units';

const LEAST_TELLING_LABELS = 3;

/** The part of one block that belongs to a section. A block that is no text belongs to it whole. */
export interface Span {
  readonly block: Block;
  readonly startIndex: number;
  readonly endIndex: number;
}

/** Where each section of a template stands in one request. */
export type Match = readonly (readonly Span[])[];

export function textOfSpan({ block, startIndex, endIndex }: Span): string {
  return textOf(block).slice(startIndex, endIndex);
}

export function textOfSpans(spans: readonly Span[]): string {
  return spans.map(textOfSpan).join('\n\n');
}

/** Where each section ends, as far as they can be found in order. They match if the last one ends with the units. */
export function endsOf(sections: readonly SectionPrint[], units: readonly Unit[]): number[] {
  const ends: number[] = [];
  let isStartKnown = false;
  for (const [index, section] of sections.entries()) {
    const [start, next] = [ends.at(-1) ?? 0, sections[index + 1]];
    if (!isStartKnown && !startsAt(section, units, start)) break;
    let end = start + (section.fixed?.units ?? (section.opens ? 1 : 0));
    const endsByLabel = section.closes !== undefined && next !== undefined && !next.opens;
    isStartKnown = !section.fixed && !endsByLabel;
    if (endsByLabel) {
      end = units.findIndex((unit, at) => at >= start && unit.labelKey === section.closes) + 1;
      if (end === 0) break;
      // A question may have more lines than any that was recorded.
      while (section.paragraphs && units[end]?.gap === 'line') end++;
    } else if (!section.fixed) {
      while (end < units.length && !(next && startsAt(next, units, end))) end++;
      if (end === units.length && next?.opens) break;
      // Words that were added after it are none of its own, and must not move with it.
      if (section.closes && units[end - 1]?.labelKey !== section.closes) break;
      if (section.place === 'message' && next && isUnsureEnd(section, next, units.slice(start, end), units[end])) break;
      if (section.paragraphs !== undefined && hasForeignEnding(units.slice(start, end), section.paragraphs)) break;
    }
    ends.push(end);
  }
  return ends;
}

/** Before a document, only the number of paragraphs shows that a heading opens it, and does not stand inside it. */
function isUnsureEnd(section: SectionPrint, next: SectionPrint, own: readonly Unit[], following?: Unit): boolean {
  if (section.closes || next.fixed || following?.form.kind !== 'heading' || following.gap === 'block') return false;
  if (section.paragraphs) return paragraphStartsOf(own).length !== section.paragraphs;
  return following.labelKey !== next.opens;
}

/** A tenant may write a further paragraph. One that opens another section, or that points at other text, is not theirs. */
export function hasForeignEnding(units: readonly Unit[], paragraphs: number): boolean {
  const starts = paragraphStartsOf(units);
  // Texts of any length have headings of their own, and only their last paragraph can be the application's.
  const isAny = paragraphs === ANY_PARAGRAPHS;
  const added = units.slice((isAny ? starts.slice(1).at(-1) : starts[paragraphs]) ?? units.length);
  const level = isAny ? 0 : (units[0]?.form.level ?? 0);
  return added.some(
    ({ form, text }) => (form.level ?? Infinity) <= level || DIRECTIONS.some(({ words }) => words.test(text)),
  );
}

function startsAt({ opens, fixed }: SectionPrint, units: readonly Unit[], index: number): boolean {
  const unit = units[index];
  if (opens === undefined) return true;
  if (!unit) return false;
  if (opens === NEW_BLOCK) return unit.gap === 'block';
  if (opens === LAST_PARAGRAPH) return index === units.findLastIndex(({ gap }) => gap !== 'line');
  if (unit.labelKey !== opens && unit.shapeKey !== opens) return false;
  return !fixed || hasWording(units.slice(index, index + fixed.units), fixed);
}

/** The lines that last had each print. Comparing with them is several times faster than hashing again. */
const lastLines = new WeakMap<object, readonly string[]>();

function hasWording(units: readonly Unit[], fixed: NonNullable<SectionPrint['fixed']>): boolean {
  const lines = lastLines.get(fixed);
  const isSame = ({ text, block }: Unit, at: number): boolean => block.type === 'text' && text === lines?.[at];
  if (units.length === lines?.length && units.every(isSame)) return true;
  if (fixedPrintOf(units).hash !== fixed.hash) return false;
  lastLines.set(
    fixed,
    units.map(({ text }) => text),
  );
  return true;
}

function spansOf(units: readonly Unit[]): Span[] {
  const spans: Span[] = [];
  for (const [index, { block, startIndex, text, gap }] of units.entries()) {
    const earlier = index > 0 && gap !== 'block' ? spans.pop() : undefined;
    spans.push({ block, startIndex: earlier?.startIndex ?? startIndex, endIndex: startIndex + text.length });
  }
  return spans;
}

type UnitsAt = (place: Place) => readonly Unit[];

function lazyUnitsOf(request: Request): UnitsAt {
  const known = new Map<Place, Unit[]>();
  return (place) => remembered(known, place, () => unitsOf(blocksAt(request, place)));
}

function matchOf(print: Fingerprint, request: Request, unitsAt: UnitsAt): Match | undefined {
  const { sections, tools, sentences } = print;
  if (tools !== undefined && tools !== toolsPrintOf(request)) return undefined;
  const match: Span[][] = [];
  for (const place of PLACES) {
    const own = sections.filter((section) => section.place === place);
    // Most first messages are the user's own words, and no part of the template.
    if (place === 'message' && own.length === 0) continue;
    const units = unitsAt(place);
    const ends = endsOf(own, units);
    if (ends.length < own.length || (ends.at(-1) ?? 0) !== units.length) return undefined;
    match.push(...ends.map((end, index) => spansOf(units.slice(ends[index - 1] ?? 0, end))));
  }
  const isKnown = sections.some(({ fixed }) => fixed) || sharedSentences(print, unitsAt) === sentences.length;
  return isKnown ? match : undefined;
}

function sharedSentences({ sentences }: Fingerprint, unitsAt: UnitsAt): number {
  if (sentences.length === 0) return 0;
  const present = new Set(sentenceKeysOf(PLACES.flatMap(unitsAt)));
  return sentences.filter((key) => present.has(key)).length;
}

/** A prompt that has lost most of its sentences still has its headings. */
function hasAllLabels({ sections }: Fingerprint, unitsAt: UnitsAt): boolean {
  const labelled = sections.filter(
    ({ opens }) => opens !== undefined && opens !== NEW_BLOCK && opens !== LAST_PARAGRAPH,
  );
  return (
    labelled.length >= LEAST_TELLING_LABELS &&
    labelled.every(({ place, opens }) => unitsAt(place).some(({ labelKey }) => labelKey === opens))
  );
}

export interface Matched {
  /** As `formatFingerprint` writes it. */
  readonly fingerprint: string;
  readonly print: Fingerprint;
  readonly request: Request;
  readonly match: Match;
}

/** Every replay asks about the same requests again. */
const known = new WeakMap<object, { key: string; first: Hash | undefined; matches: Map<string, Match | null> }>();

/** Tells which of some templates a request is of. */
export class TemplateMatcher {
  /** The one with the most fixed text first, since a request may also fit a looser one. */
  private readonly templates: readonly Pick<Matched, 'fingerprint' | 'print'>[];

  constructor(fingerprints: Iterable<string>) {
    const fixedUnits = ({ sections }: Fingerprint): number =>
      sections.reduce((sum, { fixed }) => sum + (fixed?.units ?? 0), sections.length / 1000);
    this.templates = [...new Set(fingerprints)]
      .sort()
      .flatMap((fingerprint) => {
        const print = parseFingerprint(fingerprint);
        return print ? { fingerprint, print } : [];
      })
      .sort((a, b) => fixedUnits(b.print) - fixedUnits(a.print));
  }

  match(request: Request): Matched | undefined {
    const first = prefixOf(request.history, 1);
    const [holder, key] = [request.system.length > 0 ? request.system : (first ?? request), toolsPrintOf(request)];
    let entry = known.get(holder);
    if (entry?.key !== key || entry.first !== first?.hash)
      known.set(holder, (entry = { key, first: first?.hash, matches: new Map() }));
    const unitsAt = lazyUnitsOf(request);
    for (const { fingerprint, print } of this.templates) {
      const match = remembered(entry.matches, fingerprint, () => matchOf(print, request, unitsAt) ?? null);
      if (match) return { fingerprint, print, request, match };
    }
    return undefined;
  }

  /** For a request that matches none: the template whose prompt it seems to be after an edit. */
  resembled(request: Request): string | undefined {
    const unitsAt = lazyUnitsOf(request);
    return this.templates.find(
      ({ print }) => sharedSentences(print, unitsAt) * 2 > print.sentences.length || hasAllLabels(print, unitsAt),
    )?.fingerprint;
  }
}
