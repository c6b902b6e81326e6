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

/** Clocks and ids: what tends to differ from one request to the next. */
export function volatileValuesIn(text: string): Span[] {
  return [...text.matchAll(VOLATILE)].map(({ index, 0: value }) => ({ start: index, end: index + value.length }));
}

const SUMMARY_HEADING =
  /^[#*<[ ]{0,6}(?:summary of (?:the )?(?:earlier|previous|prior|conversation)|(?:earlier |previous |rolling )?(?:conversation|chat|history)[ _](?:summary|so far)|(?:session|task|current)[ _]state\b)/im;

/** Where a running summary or a state block seems to begin; -1 if none does. */
export function summaryStartIn(text: string): number {
  return text.search(SUMMARY_HEADING);
}
