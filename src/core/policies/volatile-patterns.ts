import { CALENDAR_VALUE } from '../templates/values';

/** The system prompt, the tools' descriptions, the first message or the last user message. */
export const TEXT_PLACES = ['system', 'tools', 'first', 'last'] as const;
export type TextPlace = (typeof TEXT_PLACES)[number];

export function isInMessage(place: TextPlace): place is 'first' | 'last' {
  return place === 'first' || place === 'last';
}

/** Finds changing text by the fixed words around it: each sentence that opens with a label, or all between two texts. */
export type Pattern =
  | { readonly place: TextPlace; readonly label: string }
  | { readonly place: 'system'; readonly after: string; readonly before: string };

/** A sentence or a line of one of several texts, without the space around it. */
export interface Sentence {
  readonly textIndex: number;
  readonly start: number;
  readonly text: string;
}

// The full stop of an initial, of "p.m." or of a title does not end a sentence.
const SENTENCE_END = /\n|(?<=[.!?])(?<!\b(?:[A-Za-z]|Mrs?|Ms|Dr|St|Prof)\.) (?= *[A-Z<[])/;

// Such as "[09:30] " or "<now>09:30</now> ", which an application puts before what a person wrote.
const LEADING_STAMP =
  /^(?:\[[^\]]{0,60}?(?::|[\da-f]{6})[^\]]{0,60}\]|\([^):]{0,60}:[^)]{0,60}\)|<([\w-]{1,30})>[^<]{0,80}<\/\1>)(?= )/;

export function sentencesOf(texts: readonly string[]): Sentence[] {
  return texts.flatMap((whole, textIndex) => {
    let offset = 0;
    return whole.split(SENTENCE_END).flatMap((piece) => {
      const [text, start] = [piece.trim(), offset + piece.length - piece.trimStart().length];
      offset += piece.length + 1;
      const stamp = LEADING_STAMP.exec(text)?.[0] ?? '';
      const rest = text.slice(stamp.length).trimStart();
      return [
        { textIndex, start, text: stamp },
        { textIndex, start: start + text.length - rest.length, text: rest },
      ].filter((sentence) => sentence.text !== '');
    });
  });
}

/** The text with `{}` for each number, day and month, so that a clock reads the same at any time. */
function withoutValues(text: string): string {
  return text.replace(CALENDAR_VALUE, '{}');
}

function opensWith(text: string, label: string): boolean {
  return (label.includes('{}') ? withoutValues(text) : text).startsWith(label);
}

/** The text in which the two ends of a pattern are looked for. */
function joined(sentences: readonly Sentence[]): string {
  return sentences.map(({ text }) => text).join('\n');
}

/** Which pattern takes each sentence. Labels go first, so that a clock next to a longer passage is told apart from it. */
export function claimSentences(sentences: readonly Sentence[], patterns: readonly Pattern[]): Map<Sentence, Pattern> {
  const claims = new Map<Sentence, Pattern>();
  for (const sentence of sentences) {
    const pattern = patterns.find((each) => 'label' in each && opensWith(sentence.text, each.label));
    if (pattern) claims.set(sentence, pattern);
  }
  const rest = sentences.filter((sentence) => !claims.has(sentence));
  const whole = joined(rest);
  for (const pattern of patterns) {
    if ('label' in pattern || !whole.includes(pattern.after)) continue;
    const from = whole.indexOf(pattern.after) + pattern.after.length;
    const to = pattern.before === '' ? whole.length : whole.indexOf(pattern.before, from);
    let offset = 0;
    for (const sentence of rest) {
      if (offset >= from && offset + sentence.text.length <= to && !claims.has(sentence)) claims.set(sentence, pattern);
      offset += sentence.text.length + 1;
    }
  }
  return claims;
}

/**
 * An application adds its text before or after what a person wrote, so each pattern takes one sentence at an edge of
 * the message. If it fits at both edges, one of the two is the person's, and it takes neither.
 */
export function claimEdges(sentences: readonly Sentence[], patterns: readonly Pattern[]): Map<Sentence, Pattern> {
  const [opening, closing] = [sentences, sentences.toReversed()].map((inward) => {
    const found = new Map<Pattern, Sentence>();
    for (const sentence of inward) {
      const pattern = patterns.find(
        (each) => !found.has(each) && 'label' in each && opensWith(sentence.text, each.label),
      );
      if (!pattern) break;
      found.set(pattern, sentence);
    }
    return found;
  });
  const claims = new Map<Sentence, Pattern>();
  for (const pattern of patterns) {
    const [only, other] = new Set([opening?.get(pattern) ?? [], closing?.get(pattern) ?? []].flat());
    if (only && !other) claims.set(only, pattern);
  }
  return claims;
}

/** `text` without these sentences of it, which are in order. One that had a line to itself takes the line with it. */
export function withoutSentences(text: string, sentences: readonly Sentence[]): string {
  const cut = sentences.reduceRight((rest, { start, text: { length } }) => {
    const [before, after] = [rest.slice(0, start), rest.slice(start + length)];
    const opening = before.replace(/(?<![ \t])[ \t]+$/, '');
    if (opening !== '' && !opening.endsWith('\n')) return opening + after;
    return /^[ \t\r]*(\n|$)/.test(after) ? opening + after.replace(/^[ \t\r]*\n?/, '') : before + after.trimStart();
  }, text);
  return cut.trim();
}

const BETWEEN = '...';

/** Reads `Current time:*|first>Date:*|fixed text...more fixed text`. Undefined if a pattern has neither form. */
export function parsePatterns(value: string): Pattern[] | undefined {
  const patterns = value
    .split('|')
    .map((written) => written.trim())
    .filter((written) => written !== '')
    .map(parsePattern);
  return patterns.every((pattern) => pattern !== undefined) ? patterns : undefined;
}

function parsePattern(written: string): Pattern | undefined {
  const place = TEXT_PLACES.find((name) => written.startsWith(`${name}>`));
  const body = written.slice(place ? place.length + 1 : 0);
  if (/^[^*]+\*$/.test(body)) return { place: place ?? 'system', label: unescaped(body.slice(0, -1)) };
  const [after = '', before, extra] = body.split(BETWEEN);
  const isBetween = before !== undefined && extra === undefined && body !== BETWEEN && (place ?? 'system') === 'system';
  return isBetween ? { place: 'system', after: unescaped(after), before: unescaped(before) } : undefined;
}

/** Whatever means something in a spec or a pattern is written as in a URL. */
function unescaped(text: string): string {
  return text.replace(/%([0-7][\dA-F])/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}
