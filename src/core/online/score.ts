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
  // Only scripts with letter case put spaces between words. A unit may follow a number directly, as in 32A.
  const before = /^\d/.test(wanted) ? '(?<![\\p{Ll}\\d]|\\d[.,])' : /^\p{Ll}/u.test(wanted) ? '(?<!\\p{Ll})' : '';
  const after = /\d$/.test(wanted) ? '(?!\\d|[.,]\\d*[1-9])' : /\p{Ll}$/u.test(wanted) ? '(?![\\p{Ll}\\d])' : '';
  return new RegExp(before + wanted.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&') + after, 'u').test(plain(reply));
}
