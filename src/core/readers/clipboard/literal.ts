// Reads the values that Python and JavaScript print and write. Anything that would have to be run is refused.
import { excerptOf } from '../../wording';
import { LIMITS } from '../read-error';
import { type Cursor, takeEscape } from './cursor';

const SPACE = /(?:\s+|(?:#|\/\/).*|\/\*[^]*?\*\/|as const\b)/y;
const STRING_START = /([rbuf]{0,2})("""|'''|["'`])/iy;
const NUMBER = /[-+]?(?:\d[\d_]*(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?/iy;
const NAME = /[\p{L}_$][\p{L}\d_$.]*/uy;
/** The Python SDK prints an argument that was left out in one of these ways. */
const LEFT_OUT = /(?:undefined|NOT_GIVEN|omit)\b|<[\w.]*(?:NotGiven|Omit) object at \w+>/y;
/** How Python prints an SDK object, as in `TextBlock(type='text', …)`. */
const CONSTRUCTOR = /(?:[A-Z]\w*|dict)(?=\(\s*\w+\s*=)/y;
const CONSTANTS = new Map(
  Object.entries({ true: true, True: true, false: false, False: false, null: null, None: null }),
);

export function takeLiteral(cursor: Cursor, depth = 0): unknown {
  if (depth > LIMITS.nestingDepth) cursor.fail(`it is nested deeper than the limit of ${LIMITS.nestingDepth} levels`);
  skipSpace(cursor);
  if (cursor.take(/\[(?:Object|Array|Circular[^\]]*)\]|\.\.\.|…/y))
    cursor.fail('a part was left out here. Print the whole value, with JSON.stringify or json.dumps', cursor.index - 1);
  if (cursor.take(/\{/y)) return takeFields(cursor, '}', depth);
  cursor.take(CONSTRUCTOR);
  if (cursor.take(/\((?=\s*\w+\s*=)/y)) return takeFields(cursor, ')', depth);
  if (cursor.take(/\[/y)) return takeItems(cursor, ']', () => takeLiteral(cursor, depth + 1));
  if (cursor.take(/\(/y)) {
    const items = takeItems(cursor, ')', () => takeLiteral(cursor, depth + 1));
    // One value in brackets is a tuple only if a comma follows it.
    return items.length === 1 && !/,\s*\)$/.test(cursor.text.slice(cursor.index - 20, cursor.index)) ? items[0] : items;
  }
  return cursor.take(LEFT_OUT) ? undefined : (takeStrings(cursor) ?? takeScalar(cursor));
}

function skipSpace(cursor: Cursor): void {
  while (cursor.take(SPACE));
}

function takeItems<Item>(cursor: Cursor, closer: string, takeItem: () => Item): Item[] {
  const items: Item[] = [];
  for (skipSpace(cursor); cursor.text[cursor.index] !== closer; skipSpace(cursor)) {
    if (cursor.index >= cursor.text.length) cursor.fail(`the text ends before the closing ${closer}`);
    items.push(takeItem());
    skipSpace(cursor);
    const next = cursor.text[cursor.index];
    if (next && next !== closer && !cursor.take(/,/y)) cursor.fail(`a comma or ${closer} is missing`);
  }
  cursor.index++;
  return items;
}

function takeFields(cursor: Cursor, closer: string, depth: number): object {
  const fields = takeItems(cursor, closer, (): [string, unknown] => {
    const start = cursor.index;
    if (cursor.take(/\.\.\.|\*\*/y))
      cursor.fail('fields from elsewhere are spread in here. Put them in its place', start);
    const key =
      takeStrings(cursor) ?? (cursor.take(NAME) ?? cursor.take(NUMBER))?.[0] ?? cursor.fail('a name is missing');
    skipSpace(cursor);
    if (cursor.take(/[:=]/y)) return [key, takeLiteral(cursor, depth + 1)];
    return cursor.take(/[,}]/y) ? refuseCode(cursor, key, start) : cursor.fail('a colon is missing');
  });
  return Object.fromEntries(fields);
}

function takeScalar(cursor: Cursor): unknown {
  const start = cursor.index;
  const number = cursor.take(NUMBER)?.[0];
  if (number) return Number(number.replaceAll('_', ''));
  const [name] = cursor.take(NAME) ?? cursor.fail('a value is missing');
  return CONSTANTS.has(name) ? CONSTANTS.get(name) : refuseCode(cursor, name, start);
}

function refuseCode(cursor: Cursor, code: string, index: number): never {
  return cursor.fail(`"${excerptOf(code, 40)}" is code, which is never run. Put its value in its place`, index);
}

/** A string, or several that stand side by side or are joined with +. */
function takeStrings(cursor: Cursor): string | undefined {
  let joined = takeString(cursor);
  while (joined !== undefined) {
    const end = cursor.index;
    skipSpace(cursor);
    const isSum = cursor.take(/\+\s*/y);
    const next = takeString(cursor) ?? (isSum ? String(takeScalar(cursor)) : undefined);
    if (next === undefined) {
      cursor.index = end;
      break;
    }
    joined += next;
  }
  return joined;
}

/** A place where a template literal or an f-string puts in a value. */
function takeSlot(cursor: Cursor, quote: string, isFormatted: boolean): RegExpExecArray | null {
  if (quote === '`') return cursor.take(/\$\{[^}]*\}?/y);
  return isFormatted ? cursor.take(/\{[^}]*\}?/y) : null;
}

function takeString(cursor: Cursor): string | undefined {
  const start = cursor.index;
  const [, prefix = '', quote] = cursor.take(STRING_START) ?? [];
  if (!quote) return undefined;
  const [isRaw, isFormatted, isOneLine] = [/r/i.test(prefix), /f/i.test(prefix), quote === '"' || quote === "'"];
  let value = '';
  while (!cursor.text.startsWith(quote, cursor.index)) {
    const character = cursor.text[cursor.index];
    if (!character || (isOneLine && character === '\n')) cursor.fail('this string is not closed', start);
    const brace = isFormatted ? cursor.take(/\{\{|\}\}/y) : null;
    const slot = brace ? null : takeSlot(cursor, quote, isFormatted);
    if (slot) refuseCode(cursor, slot[0], slot.index);
    if (brace) value += character;
    else if (character === '\\' && !isRaw) value += takeEscape(cursor);
    else value += cursor.take(/\r\n/y) ? '\n' : (cursor.take(/\\[^]|[^\\'"`{}$\r\n]+|[^]/y)?.[0] ?? '');
  }
  cursor.index += quote.length;
  // Python prints each byte of a `bytes` value that is not ASCII as an escape.
  return /b/i.test(prefix) ? new TextDecoder().decode(Uint8Array.from(value, (byte) => byte.charCodeAt(0))) : value;
}
