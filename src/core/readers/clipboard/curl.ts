import { Cursor, takeEscape } from './cursor';

/** A word of a command with its quotes taken off, and where each of its characters was written. */
interface Word {
  text: string;
  readonly indexes: number[];
}

export interface CurlRequest {
  readonly body: Word;
  /** The only header that is read: the others carry credentials. */
  readonly betas: string[];
}

const COMMAND = /^[ \t]*(?:[$%>] )?curl(?:\.exe)?(?=\s)/m;
const DATA_OPTION = /^(?:-d|--data(?:-raw|-binary|-ascii)?|--json)$/;

/** The request of a `curl` command, if the text is one. Variables stay as they are written. */
export function curlRequestOf(text: string): CurlRequest | undefined {
  const command = COMMAND.exec(text);
  // If a value has already been opened, the command is only text inside it, as in a prompt.
  if (!command || /[[{(]\s*["'\w]+\s*[:=]/.test(text.slice(0, command.index))) return undefined;
  const cursor = new Cursor(text, command.index + command[0].length);
  const words = takeWords(cursor);
  const betas = words
    .flatMap((word) => /^anthropic-beta:(.*)/i.exec(word.text)?.[1]?.split(',') ?? [])
    .map((beta) => beta.trim());
  const option = words.findIndex((word) => DATA_OPTION.test(word.text));
  const data =
    (option >= 0 ? words[option + 1] : undefined) ??
    cursor.fail('this curl command has no body after -d, --data or --json', command.index);
  const [start] = data.indexes;
  if (data.text === '@-') return { body: hereDocumentOf(cursor, command.index), betas };
  if (data.text.startsWith('@'))
    cursor.fail(`the body is in the file ${data.text.slice(1)}. Open that file instead`, start);
  if (/^\$\(\s*cat\s*<</.test(data.text)) return { body: hereDocumentOf(cursor, command.index), betas };
  if (/^[$`]/.test(data.text))
    cursor.fail('the body comes from a variable or a command, which is never run. Put the body in its place', start);
  return { body: data, betas };
}

function hereDocumentOf(cursor: Cursor, fromIndex: number): Word {
  const match = /<<-?\s*(['"]?)(\w+)\1.*\r?\n([^]*?)\r?\n\s*\2\b/d.exec(cursor.text.slice(fromIndex));
  const [text, start] = [match?.[3], fromIndex + (match?.indices?.[3]?.[0] ?? 0)];
  if (text === undefined)
    return cursor.fail('the body comes from standard input, and is not in the copied text', fromIndex);
  return { text, indexes: Array.from({ length: text.length }, (_, index) => start + index) };
}

/** Up to the end of the command. A line goes on after the \ of a shell, the ^ of cmd or the ` of PowerShell. */
function takeWords(cursor: Cursor): Word[] {
  const isCmd = cursor.text.includes(' ^"');
  const words: Word[] = [];
  for (;;) {
    while (cursor.take(/[ \t]+|[\\^`][ \t]*\r?\n|\s+(?=-)/y));
    if (cursor.index >= cursor.text.length || cursor.take(/[\r\n|;<>]/y)) return words;
    const word: Word = { text: '', indexes: [] };
    words.push(word);
    const option = cursor.take(/(-d)(?=['"${])|(--[\w-]+)=/y);
    if (option) word.text = option[1] ?? option[2] ?? '';
    else
      while (/[^\s|;<>]/.test(cursor.text[cursor.index] ?? ' ') && !cursor.take(/\\\r?\n/y))
        takePiece(cursor, word, isCmd);
  }
}

/** Adds one quoted stretch or one bare character to a word. The quotes are ^"…^" of cmd, and $'…', '…' and "…" of a shell. */
function takePiece(cursor: Cursor, word: Word, isCmd: boolean): void {
  const start = cursor.index;
  const add = (take: () => string | undefined): void => {
    const { index } = cursor;
    const text = take() ?? cursor.fail('this quote is not closed', start);
    word.text += text;
    for (let count = 0; count < text.length; count++) word.indexes.push(index);
  };
  const plain = (pattern: RegExp): string | undefined => cursor.take(pattern)?.findLast((group) => group !== undefined);
  if (isCmd && cursor.take(/\^"/y))
    while (!cursor.take(/\^"/y)) add(() => plain(/\^\\\^(["\\])|\^\r?\n\r?(\n)|\^([^])|[^]/y));
  else if (cursor.take(/\$'/y))
    while (!cursor.take(/'/y)) add(() => (cursor.text[cursor.index] === '\\' ? takeEscape(cursor) : plain(/[^]/y)));
  else if (cursor.take(/'/y)) while (!cursor.take(/'/y)) add(() => plain(/[^]/y));
  else if (cursor.take(/"/y)) while (!cursor.take(/"/y)) add(() => plain(/\\(["\\$`])|\\\r?\n()|[^]/y));
  else add(() => plain(/\\([^])|[^]/y));
}
