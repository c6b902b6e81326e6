import { literalPattern } from '../literal-pattern';

/** Without letter case, Markdown emphasis, thousands separators and repeated white space. */
function plain(text: string): string {
  return text
    .toLowerCase()
    .replace(/[*_`]/g, '')
    .replace(/(?<=\d),(?=\d{3}(?!\d))/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** Whether a reply holds the expected words, and not just a longer word or number that contains them. */
export function holdsAnswer(reply: string, answer: string): boolean {
  const wanted = plain(answer);
  return new RegExp(boundaryBefore(wanted) + literalPattern(wanted) + boundaryAfter(wanted), 'u').test(plain(reply));
}

/** Only scripts with letter case put spaces between words, so the others need no boundary. */
function boundaryBefore(wanted: string): string {
  if (/^\d/.test(wanted)) return '(?<![\\p{Ll}\\d]|\\d[.,])';
  return /^\p{Ll}/u.test(wanted) ? '(?<!\\p{Ll})' : '';
}

/** A number may be followed by a unit, as in 32A, or by decimals that are all zero. */
function boundaryAfter(wanted: string): string {
  if (/\d$/.test(wanted)) return '(?!\\d|[.,]\\d*[1-9])';
  return /\p{Ll}$/u.test(wanted) ? '(?![\\p{Ll}\\d])' : '';
}
