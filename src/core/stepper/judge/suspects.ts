export interface Span {
  readonly start: number;
  readonly end: number;
}

const VOLATILE = new RegExp(
  [
    String.raw`\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?`,
    String.raw`\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b`,
    String.raw`\b(?:today(?:'s date)?|(?:current|local) (?:date|time)(?: and time)?|timestamp|(?:request|session|trace)[ _]id)(?: is:?|:) [^\n]{0,24}\d[^\s]{0,40}(?: \d[^\s]{0,12}){0,2}`,
  ].join('|'),
  'gi',
);

/** Well over the longest that `VOLATILE` matches. */
const MOST_VALUE_CHARACTERS = 256;

/** Clocks and ids: what tends to differ from one request to the next. */
export function volatileValuesIn(text: string): Span[] {
  return [...text.matchAll(VOLATILE)].map(({ index, 0: value }) => ({ start: index, end: index + value.length }));
}

/** Whether the character at `index` is part of a clock or an id, or comes right after one. */
export function isInVolatileValue(text: string, index: number): boolean {
  const nearStart = Math.max(0, index - MOST_VALUE_CHARACTERS);
  const near = text.slice(nearStart, index + MOST_VALUE_CHARACTERS);
  return volatileValuesIn(near).some(({ start, end }) => start <= index - nearStart && index - nearStart <= end);
}

/** The sentences that hold a clock or an id, each with the space that goes when it does. Neighbours are joined. */
export function volatileSentencesIn(text: string): Span[] {
  const spans: Span[] = [];
  // A sentence ends at a line break, or at a stop that no small letter or digit follows ("Jan. 5", "e.g. this").
  const ends = [...text.matchAll(/[.!?]["')]?[ \t]+(?![a-z\d\s])|\n/g)].map(
    ({ index, 0: stop }) => index + stop.length,
  );
  for (const [index, end] of [...ends, text.length].entries()) {
    const start = ends[index - 1] ?? 0;
    if (volatileValuesIn(text.slice(start, end)).length === 0) continue;
    const joinedStart = spans.at(-1)?.end === start ? (spans.pop() as Span).start : start;
    spans.push({ start: joinedStart, end });
  }
  // A line that keeps its first sentences keeps its line break.
  return spans.map(({ start, end }) =>
    start > 0 && text[start - 1] !== '\n' && text[end - 1] === '\n'
      ? { start: start - 1, end: end - 1 }
      : { start, end },
  );
}

const SUMMARY_HEADING =
  /^[#*<[ ]{0,6}(?:summary of (?:the )?(?:earlier|previous|prior|conversation)|(?:earlier |previous |rolling )?(?:conversation|chat|history)[ _](?:summary|so far)|(?:session|task|current)[ _]state\b)/im;

/** Where a running summary or a state block seems to begin; -1 if none does. */
export function summaryStartIn(text: string): number {
  return text.search(SUMMARY_HEADING);
}

/**
 * The summary alone, without the instructions after it. It runs to its closing tag or to the next heading of its rank.
 * With neither, it is the line or paragraph that it opens, or as many as it takes to reach `leastEnd`.
 */
export function summaryIn(text: string, leastEnd = 0): Span | undefined {
  const start = summaryStartIn(text);
  if (start < 0) return undefined;
  const rest = text.slice(start);
  const endOf = (pattern: RegExp, from = 0): number | undefined => {
    const match = pattern.exec(rest.slice(from));
    return match ? start + from + match.index + match[0].length : undefined;
  };
  const [tag, rank] = [/^ *<(\w+)/.exec(rest)?.[1], /^ *(#+)/.exec(rest)?.[1]?.length];
  let closed: number | undefined;
  if (tag) closed = endOf(new RegExp(`</${tag}>\\s*`));
  else if (rank) closed = endOf(new RegExp(`\\n(?=#{1,${rank}} )`));
  if (closed !== undefined) return { start, end: closed };
  const isOneLiner = /^[^\n]*:[*\] ]*[^*\]\s]/.test(rest);
  const contentStart = isOneLiner ? 0 : (/^[^\n]*\s*/.exec(rest)?.[0].length ?? 0);
  const stop = isOneLiner ? /\n(?![-*] )\s*/ : /\n\s*\n(?![-*] )|\n(?=#+ |<\w+>)/;
  return { start, end: endOf(stop, Math.max(contentStart, leastEnd - start)) ?? text.length };
}
