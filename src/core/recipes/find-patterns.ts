import { groupBy } from '../group-by';
import { blocksAt, ownTextsOf } from '../policies/take-text';
import {
  CALENDAR_VALUE,
  joined,
  opensWith,
  type Pattern,
  type Sentence,
  sentencesOf,
  type TextPlace,
  withoutValues,
} from '../policies/volatile-patterns';
import type { Request } from '../transcript';

/** One wording of a place in the prompt. */
interface Version {
  readonly sentences: readonly Sentence[];
  readonly texts: ReadonlySet<string>;
  readonly forms: ReadonlySet<string>;
}

// Enough to tell fixed text from changing text, however long the log is.
const MOST_VERSIONS = 200;
const MOST_FAMILIES = 8;
const MOST_PATTERNS = 12;
const LEAST_SHARED_SHARE = 0.5;
const ENOUGH_SHARED_CHARACTERS = 2000;
const LEAST_LABELLED_SHARE = 0.5;
const LEAST_ANCHOR_CHARACTERS = 24;
const LEAST_LABEL_WORDS = 3;
const FIELD_NAME = /^[^\d:=>]{1,48}[:=>]/;
const UP_TO_ID = /^\D{0,40}?\p{L}[ #_-]{1,2}(?=[\da-f]{6})(?=[a-f]*\d)/u;
// These two read text as `withoutValues` gives it.
const UP_TO_CLOCK = /^.{0,60}?\{\}:\{\}/;
const DATE = /\{\}[-/.]\{\}[-/.]\{\}|\{\}:\{\}|\{\}(?:st|nd|rd|th)?,? \{\}/;

/** Compares the requests, and returns patterns for the text at this place that differs between them. */
export function findPatterns(requests: readonly Request[], place: TextPlace): Pattern[] {
  const versions = versionsOf(requests, place);
  const isMessage = place === 'first' || place === 'last';
  const patterns = (isMessage ? [versions] : familiesOf(versions)).flatMap((family): Pattern[] => {
    const isFixed = fixedIn(family);
    const labels = labelsOf(family, isFixed, isMessage);
    const passages = place === 'system' ? passagesOf(family, isFixed, labels) : [];
    return [...labels.map((label) => ({ place, label })), ...passages];
  });
  return [...new Map(patterns.map((pattern) => [JSON.stringify(pattern), pattern])).values()].slice(0, MOST_PATTERNS);
}

function versionsOf(requests: readonly Request[], place: TextPlace): Version[] {
  const keyOf = (request: Request): string =>
    blocksAt(request, place)
      .map(({ hash }) => hash)
      .join();
  const distinct = [...new Map(requests.map((request) => [keyOf(request), request])).values()];
  const stride = Math.ceil(distinct.length / MOST_VERSIONS);
  return distinct
    .filter((_, index) => index % stride === 0)
    .map((request) => sentencesOf(ownTextsOf(blocksAt(request, place))))
    .filter((sentences) => sentences.length > 0)
    .map((sentences) => ({
      sentences,
      texts: new Set(sentences.map(({ text }) => text)),
      forms: new Set(sentences.map(({ text }) => formOf(text))),
    }));
}

/** One log may hold several prompts, such as an agent's and a title writer's. Each is compared only with itself. */
function familiesOf(versions: readonly Version[]): Version[][] {
  const families: [Version, ...Version[]][] = [];
  for (const version of versions) {
    const family = families.find(([first]) => isAlike(first, version));
    if (family) family.push(version);
    else families.push([version]);
  }
  return families
    .filter(({ length }) => length > 1)
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_FAMILIES);
}

function isAlike(one: Version, other: Version): boolean {
  const sizeOf = (texts: readonly string[]): number => texts.reduce((sum, { length }) => sum + length, 0);
  const shared = sizeOf([...one.texts].filter((text) => other.forms.has(formOf(text))));
  const larger = Math.max(sizeOf([...one.texts]), sizeOf([...other.texts]));
  return shared >= Math.min(ENOUGH_SHARED_CHARACTERS, larger * LEAST_SHARED_SHARE);
}

/** What stays the same of a sentence when a value in it changes: a field's name, or the words without the numbers. */
function formOf(text: string): string {
  return FIELD_NAME.exec(text)?.[0] ?? withoutValues(text);
}

function fixedIn(family: readonly Version[]): (text: string) => boolean {
  const fixed = new Set([...(family[0]?.texts ?? [])].filter((text) => family.every(({ texts }) => texts.has(text))));
  return (text) => fixed.has(text);
}

/** The opening words of changing sentences, where most versions have one and no fixed sentence opens the same way. */
function labelsOf(family: readonly Version[], isFixed: (text: string) => boolean, isMessage: boolean): string[] {
  const all = [...new Set(family.flatMap(({ texts }) => [...texts]))];
  const fixed = all.filter(isFixed);
  const isLabel = (label: string): boolean => {
    if (fixed.some((text) => opensWith(text, label))) return false;
    const counts = family.map((version) => [...version.texts].filter((text) => opensWith(text, label)).length);
    // Several such sentences in one version are prose that happens to begin alike.
    return counts.every((count) => count <= 1) && counts.filter(Boolean).length >= family.length * LEAST_LABELLED_SHARE;
  };
  // In what people write, only a line such as "Date: ...", a clock or an id was put there by the application.
  const isWorded = (label: string): boolean => /\p{L}/u.test(label) && (!isMessage || /[:=>]$/.test(label));
  const changing = all.filter((text) => !isFixed(text));
  const worded = [...groupBy(changing, openingOf)].flatMap(([opening, texts]) => {
    if (texts.length < 2) return [];
    const choices = lastingOpeningsOf(/[:=>]$/.test(opening) ? opening : sharedWordsOf(texts));
    return choices.find((label) => isWorded(label) && isLabel(label)) ?? [];
  });
  const stampOpeningOf = (text: string): string =>
    UP_TO_CLOCK.exec(withoutValues(text))?.[0] ?? (isMessage ? UP_TO_ID.exec(text)?.[0].trimEnd() : undefined) ?? '';
  const stamps = groupBy(
    changing.filter((text) => !worded.some((label) => opensWith(text, label))),
    stampOpeningOf,
  );
  return [
    ...worded,
    ...[...stamps].flatMap(([label, { length }]) => (label && length > 1 && isLabel(label) ? label : [])),
  ];
}

/**
 * A short log may show only one day or one user, and the label must also fit the others. So it ends before a day or
 * a month and, by preference, before a name.
 */
function lastingOpeningsOf(shared: string): string[] {
  const valueAt = shared.search(CALENDAR_VALUE);
  const undated = valueAt < 0 ? shared : shared.slice(0, valueAt).trimEnd();
  const words = undated.split(' ');
  const nameAt = words.findIndex((word, index) => index >= LEAST_LABEL_WORDS && /^\p{Lu}\p{Ll}/u.test(word));
  return nameAt < 0 ? [undated] : [words.slice(0, nameAt).join(' '), undated];
}

/** A field's name with its colon, or else the first word. Never a digit, which is likely part of the value. */
function openingOf(text: string): string {
  return FIELD_NAME.exec(text)?.[0] ?? /^[^\d\s]*/.exec(text)?.[0] ?? '';
}

function sharedWordsOf([first, ...others]: readonly [string, ...string[]]): string {
  const words = first.match(/\s*\S+/g) ?? [];
  let shared = '';
  for (const word of words.slice(0, -1)) {
    if (/\d/.test(word) || !others.every((text) => text.startsWith(`${shared}${word} `))) break;
    shared += word;
  }
  return shared;
}

/** Changing text without a label is found by the fixed text on either side. */
function passagesOf(
  family: readonly Version[],
  isFixed: (text: string) => boolean,
  labels: readonly string[],
): Pattern[] {
  return family.flatMap((version) => {
    const sentences = version.sentences.filter(({ text }) => !labels.some((label) => opensWith(text, label)));
    const isDated = sentences.map(({ text }) => DATE.test(withoutValues(text)));
    const differs = (index: number): boolean => sentences[index] !== undefined && !isFixed(sentences[index].text);
    // A date that the log never saw change is no fixed text to find a passage by, so it goes with its neighbour.
    const changes = (index: number): boolean =>
      differs(index) || (isDated[index] === true && (differs(index - 1) || differs(index + 1)));
    // A heading or a tag says what the text is, so it moves with it.
    const moves = sentences.map(
      ({ text }, index) =>
        changes(index) ||
        (changes(index + 1) && /^#|^<[^/>][^>]*>$|:$/.test(text)) ||
        (changes(index - 1) && /^<\/[^>]+>$/.test(text)),
    );
    return moves.flatMap((isMoved, start): Pattern[] => {
      if (!isMoved || moves[start - 1]) return [];
      const end = moves.indexOf(false, start);
      const isAnchor = (index: number): boolean => moves[index] === false && !isDated[index];
      let [from, to] = [start, end];
      while (from > 0 && (from === start || isAnchor(from - 1))) from--;
      while (to >= 0 && (to === end || isAnchor(to))) to++;
      const after =
        start === 0 ? '' : anchorAtEnd(joined(sentences.slice(from, start)), joined(sentences.slice(0, start)));
      const before = end < 0 ? '' : anchorAtStart(joined(sentences.slice(end, to)));
      return after === undefined || after + before === '' ? [] : [{ place: 'system', after, before }];
    });
  });
}

/** The shortest ending of `fixed` that stands nowhere earlier in `whole`, which ends with it. */
function anchorAtEnd(fixed: string, whole: string): string | undefined {
  for (let length = LEAST_ANCHOR_CHARACTERS; ; length *= 2) {
    const anchor = fixed.slice(fixed.lastIndexOf(' ', fixed.length - length) + 1);
    if (whole.indexOf(anchor) === whole.length - anchor.length) return anchor;
    if (length > fixed.length) return undefined;
  }
}

function anchorAtStart(fixed: string): string {
  const end = fixed.indexOf(' ', LEAST_ANCHOR_CHARACTERS);
  return end < 0 ? fixed : fixed.slice(0, end);
}
