/** Text that cannot be read from `index` on. The message is the reason, as the end of a sentence. */
export class CopyError extends Error {
  constructor(
    readonly index: number,
    reason: string,
  ) {
    super(reason);
  }
}

export class Cursor {
  constructor(
    readonly text: string,
    public index = 0,
  ) {}

  /** Moves past `pattern`, which must be sticky, if the text goes on with it. */
  take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.index;
    const match = pattern.exec(this.text);
    this.index += match?.[0].length ?? 0;
    return match;
  }

  fail(reason: string, index = this.index): never {
    throw new CopyError(index, reason);
  }
}

const ESCAPE = /\\(?:x([\da-f]{2})|u\{([\da-f]{1,6})\}|u([\da-f]{4})|(\r?\n)|([^]))/giy;
const LONG_ESCAPE = /\\U([\da-fA-F]{8})/y;
const MEANINGS = new Map(Object.entries({ n: '\n', t: '\t', r: '\r', b: '\b', f: '\f', v: '\v', 0: '\0' }));

/** Reads a backslash escape of Python, JavaScript or the shell. An unknown one is kept whole, as Python keeps it. */
export function takeEscape(cursor: Cursor): string {
  const [, long] = cursor.take(LONG_ESCAPE) ?? [];
  const match = long ? [] : (cursor.take(ESCAPE) ?? cursor.fail('the text ends with a backslash'));
  const [written = '', byte, braced, unit, lineBreak, character = ''] = match;
  const code = parseInt(long ?? byte ?? braced ?? unit ?? '', 16);
  if (code <= 0x10ffff) return String.fromCodePoint(code);
  if (lineBreak) return '';
  return MEANINGS.get(character) ?? (/['"`\\/$]/.test(character) ? character : written);
}
