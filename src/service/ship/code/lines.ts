export const LANGUAGES = ['typescript', 'python'] as const;
export type Language = (typeof LANGUAGES)[number];

/** One thought in both languages, side by side so that they cannot drift apart. */
export interface Lines extends Readonly<Record<Language, string>> {
  /** The functions that these lines call. */
  readonly helpers: readonly Lines[];
}

export function lines(typescript: string, python: string, ...helpers: Lines[]): Lines {
  return { typescript, python, helpers };
}

export const BLANK = lines('', '');

/** No character of the text can end the comment, or reorder the line on a screen. */
export function comment(text: string): Lines {
  return lines(`// ${oneLine(text)}`, `# ${oneLine(text)}`);
}

export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Cf}\p{Cs}]+/gu, ' ');
}

export type Name = Readonly<Record<Language, string>>;

/** The first few plain words of a text; none if it has no use as an identifier. */
export function wordsOf(text: string): string[] {
  const plain = text.normalize('NFD').replace(/\p{M}|['’]/gu, '');
  return (plain.toLowerCase().match(/\b[a-z][a-z\d]*|(?<=_)[a-z][a-z\d]*/g) ?? []).slice(0, 4);
}

export function nameOf(words: readonly (string | number)[]): Name {
  const capitalised = words.map(String).map((word, at) => (at ? word.charAt(0).toUpperCase() + word.slice(1) : word));
  return { typescript: capitalised.join(''), python: words.join('_') };
}
