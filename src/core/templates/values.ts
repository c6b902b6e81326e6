// Clocks, dates and ids: the values that an application writes into a prompt whose wording stays the same.
import { detached, TextMemo } from '../text-memo';

const DAY = '(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|Mon|Tue|Wed|Thu|Fri|Sat|Sun';
const MONTH =
  'January|February|March|April|May|June|July|August|September|October|November|December|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec';
const ID = String.raw`\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=[a-f]{0,15}\d)(?=\d{0,15}[a-f])[\da-f]{8,64}\b`;

/** A number, or the English name of a day or a month. */
export const CALENDAR_VALUE = new RegExp(String.raw`\d+|\b(?:${DAY}|${MONTH})\b`, 'g');
const VALUE = new RegExp(`${ID}|${CALENDAR_VALUE.source}`, 'g');

/** The same lines come in request after request, such as those of a tenant. */
const wordings = new TextMemo((line) => {
  const text = detached(line);
  return { text, wording: text.replace(VALUE, '0') };
});

/** The text with 0 for each number, id, day and month, so that it reads the same on any day. */
export function wordingOf(text: string): string {
  if (!/\d|day\b/.test(text)) return text;
  return wordings.entryOf(text)?.wording ?? text.replace(VALUE, '0');
}

const CLOCK_DATE_OR_ID = new RegExp(
  String.raw`\d\d?:\d\d|\d{4}[-/.]\d\d?[-/.]\d|\d[/.]\d\d?[/.]\d{4}|\b(?:${MONTH})\b\.? \d|\d(?:st|nd|rd|th)? (?:${MONTH})\b|\b1\d{9}(?:\d{3})?\b|${ID}|\b[a-z]{2,8}[_-](?=\w{0,40}\d)\w{8,40}`,
);
const OF_A_STAMP = new RegExp(
  String.raw`</[\w-]+>|\b[A-Z][a-z]+/\w+|\b(?:${DAY}|${MONTH}|[A-Z]{1,2}[SD]?T|UTC|[AaPp]\.?[Mm]|at|on)\b|\w*\d\w*`,
  'g',
);
/** Its label says that it is an id, so it may be all digits or all letters. */
const NAMED_ID = /^\W{0,2}(?:\p{L}+[ _-]){0,3}(?:id|uuid|nonce)\b["':=# ]{1,4}[\w-]{6,64}\W{0,2}$/iu;
const MOST_STAMP_CHARACTERS = 160;
const MOST_LABEL_WORDS = 6;

/** Whether the text holds only a label and a clock, a date or an opaque id. That says nothing in anyone's voice. */
export function isStamp(text: string): boolean {
  if (text.length > MOST_STAMP_CHARACTERS) return false;
  if (NAMED_ID.test(text)) return true;
  if (!CLOCK_DATE_OR_ID.test(text)) return false;
  const valueStart = text.search(/[\w-]*\d/);
  const [label, value] = [text.slice(0, valueStart), text.slice(valueStart).replace(/^[\w-]+/, '')];
  const labelWords = label.replace(CALENDAR_VALUE, '').match(/\p{L}+/gu) ?? [];
  const isOneSentence = !/\p{Ll}{2}[.!?]\s/u.test(label);
  return labelWords.length <= MOST_LABEL_WORDS && isOneSentence && !/\p{L}/u.test(value.replace(OF_A_STAMP, ''));
}
