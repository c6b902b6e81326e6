import { Hasher, nameIn, type Request } from '../transcript';
import { keyOf, type Place, type Unit } from './units';
import { wordingOf } from './values';

/** How a section is found in a request. Each field is a hash or a count, so none gives away any text. */
export interface SectionPrint {
  readonly place: Place;
  /** The label or the shape of its first unit, or one of the two below. Without it, the section may be empty. */
  readonly opens?: string;
  /** The label of its last unit: where that plainly ends it, or where the next section has nothing to be known by. */
  readonly closes?: string;
  /** Set on a section whose wording never changes. */
  readonly fixed?: { readonly units: number; readonly hash: string };
  /** Of a changing section that no tag or stamp closes, if it always had so many. A group's may have any number. */
  readonly paragraphs?: number;
}

export const NEW_BLOCK = 'B';
export const LAST_PARAGRAPH = 'P';
export const ANY_PARAGRAPHS = 0;

/** All that a recipe knows of a template. */
export interface Fingerprint {
  readonly sections: readonly SectionPrint[];
  /** Of the tools' names. Set where no section is fixed. */
  readonly tools?: string;
  /** A few of the sentences that all its requests hold. They show a prompt for what it is after an edit. */
  readonly sentences: readonly string[];
}

export function fixedPrintOf(units: readonly Unit[]): NonNullable<SectionPrint['fixed']> {
  const hasher = new Hasher();
  for (const { wording } of units) hasher.hash(wording);
  return { units: units.length, hash: hasher.finish().toString(36) };
}

export function toolNamesOf({ tools }: Request): string[] {
  return tools.map(({ data }) => nameIn(data.name ?? data.mcp_server_name ?? data.type)).sort();
}

export function toolsPrintOf(request: Request): string {
  return keyOf(toolNamesOf(request).join());
}

const LEAST_SENTENCE_CHARACTERS = 24;

export function sentenceKeysOf(units: readonly Unit[]): string[] {
  return units
    .flatMap(({ text }) => text.split(/(?<=[.!?])\s+|\n/))
    .filter(({ length }) => length >= LEAST_SENTENCE_CHARACTERS)
    .map((sentence) => keyOf(wordingOf(sentence)));
}

/** One word that a spec can hold. */
export function formatFingerprint({ sections, tools = '', sentences }: Fingerprint): string {
  const format = ({ place, opens = '', closes, fixed, paragraphs }: SectionPrint): string =>
    place.charAt(0) +
    opens +
    (closes ? `~${closes}` : '') +
    (fixed ? `-${fixed.units}-${fixed.hash}` : paragraphs === undefined ? '' : `-${paragraphs}`);
  return [sections.map(format).join('.'), tools, sentences.join('.')].join('/');
}

const SECTION = /^([sm])(\w*)(?:~(\w+))?(?:-([1-9]\d{0,6}|0$)(?:-(\w+))?)?$/;

/** Undefined if the text is no fingerprint. */
export function parseFingerprint(text: string): Fingerprint | undefined {
  if (!/^[\w.~-]*\/\w*\/[\w.]*$/.test(text)) return undefined;
  const [written = [], [tools] = [], sentences = []] = text.split('/').map((part) => part.split('.').filter(Boolean));
  const sections: SectionPrint[] = [];
  for (const each of written) {
    const [, place, opens, closes, count, hash] = SECTION.exec(each) ?? [];
    if (!place) return undefined;
    const fixed = hash === undefined ? undefined : { units: Number(count), hash };
    const paragraphs = count === undefined || fixed ? undefined : Number(count);
    sections.push({
      place: place === 's' ? 'system' : 'message',
      opens: opens || undefined,
      closes,
      fixed,
      paragraphs,
    });
  }
  return { sections, tools, sentences };
}

/** The same for two layouts of one prompt. Two prompts with a preamble in common may be known by the same sentences. */
export function promptKeyOf(fingerprint: string): string {
  const { sections = [], sentences = [] } = parseFingerprint(fingerprint) ?? {};
  const fixedUnits = sections.reduce((sum, { fixed }) => sum + (fixed?.units ?? 0), 0);
  return sentences.length > 0 ? `${sentences.join()} ${fixedUnits}` : fingerprint;
}
