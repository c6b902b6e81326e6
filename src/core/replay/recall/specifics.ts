const LEAST_CHARACTERS = 5;
const MOST_CHARACTERS = 200;
/** Paths, file names, ids and numbers: what a model cannot guess. */
const IS_SPECIFIC = /\d.*\d|\/.*\/|\w\.[a-z]{2,4}$/i;

const [IN_WORD, OPENS, ENDS, HINTS] = [1, 2, 4, 8];

/** By ASCII code: where a character may stand in a word, and whether a word without any such is ever specific. */
const ROLES = Uint8Array.from({ length: 128 }, (_, code) => {
  const has = (pattern: RegExp, role: number): number => (pattern.test(String.fromCharCode(code)) ? role : 0);
  return has(/[\w@./-]/, IN_WORD) | has(/[\w@/]/, OPENS) | has(/[\w@]/, ENDS) | has(/[\d./]/, HINTS);
});

function rolesAt(text: string, index: number): number {
  const code = text.charCodeAt(index);
  return code < ROLES.length ? (ROLES[code] as number) : 0;
}

/** The specific words of a text. All of a log passes through this, so it cuts out only the few that may be. */
export function specificsIn(text: string): string[] {
  const words: string[] = [];
  for (let start = 0; start < text.length;) {
    let roles = rolesAt(text, start);
    let next = start + 1;
    if (roles & OPENS) {
      const limit = Math.min(text.length, start + MOST_CHARACTERS);
      for (let own; next < limit && (own = rolesAt(text, next)) !== 0; next++) roles |= own;
      let end = roles & HINTS ? next : start;
      while (end > start && !(rolesAt(text, end - 1) & ENDS)) end--;
      const word = end - start >= LEAST_CHARACTERS ? text.slice(start, end) : undefined;
      if (word && IS_SPECIFIC.test(word)) words.push(word);
    }
    start = next;
  }
  return words;
}
