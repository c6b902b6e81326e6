const WORD = /[\w@/][\w@./-]{4,199}/g;
/** Paths, file names, ids and numbers: what a model cannot guess. */
const IS_SPECIFIC = /\d.*\d|\/.*\/|\w\.[a-z]{2,4}$/i;

/** From the first sign of a specific word to the end of the characters that words are made of. */
const FROM_SIGN = /(?:\d[\w@./-]*?\d|\/[\w@./-]*?\/|\.[a-zA-Z]{2})[\w@./-]*/g;
const IS_IN_WORD = Array.from({ length: 128 }, (_, code) => /[\w@./-]/.test(String.fromCharCode(code)));

/** The specific words of a text. All of a log passes through this, so it cuts out only the few that may be. */
export function specificsIn(text: string): string[] {
  const words: string[] = [];
  for (let sign = FROM_SIGN.exec(text); sign; sign = FROM_SIGN.exec(text)) {
    let start = sign.index;
    while (start > 0 && IS_IN_WORD[text.charCodeAt(start - 1)]) start--;
    for (const written of text.slice(start, FROM_SIGN.lastIndex).match(WORD) ?? []) {
      const word = written.replace(/[./-]+$/, '');
      if (word.length >= 5 && IS_SPECIFIC.test(word)) words.push(word);
    }
  }
  return words;
}
