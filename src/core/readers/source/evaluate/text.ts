// Strings, kept as pieces so that each character leads back to where it is written.
import { literalPattern } from '../../../literal-pattern';
import { isFixed, type Piece, type Span } from '../sketch';
import { isClockOrRandom, isNumberName } from './changing';
import { filterKeepsMinutes } from './clock';
import type { Machine, Model } from './machine';
import {
  type Arguments,
  type Closure,
  constant,
  fieldOf,
  hole,
  isMany,
  itemsOf,
  keyOf,
  list,
  madeText,
  partsOf,
  stringOf,
  type Text,
  type Value,
} from './values';

/** Stands for a blank while a pattern is matched. */
const BLANK = '\uFFFC';
const CHARACTERS_PER_STEP = 100;
const MOST_NUMBER_TOKENS = 10;
/** `{{ name | filter }}`, `{name}`, `<%= name %>`, `${name}` or `$name`. */
const PLACEHOLDER = /(?:\$?\{{1,3}|<%[=-])\s{0,9}(\w+)([^{}\n]{0,80}?)(?:\}{1,3}|%>)|\$([a-z_]\w*)/gi;
/** A regular expression that matches one fixed word, with its flags. */
const PLAIN_PATTERN = /^\/((?:\\\W|[\w {}<>%@#:-])+)\/(g?)$/;

/** A value as it reads inside a string, where `span` puts it. */
export function piecesOf(value: Value, span: Span, machine: Machine): readonly Piece[] {
  machine.spend();
  if (value.kind === 'text') return value.pieces;
  if (value.kind === 'hole') {
    const mostTokens = value.isSmall || isNumberName(value.key) ? MOST_NUMBER_TOKENS : undefined;
    return [{ span, cause: value.cause, origin: value.origin, mostTokens }];
  }
  if (value.kind === 'constant' && value.measure) return [{ span, mostTokens: MOST_NUMBER_TOKENS }];
  if (value.kind === 'constant' && value.value !== null) return madeText(String(value.value), span).pieces;
  machine.spend(10);
  // How a list or an object is spelled is not known, but what changes inside it still changes.
  const inside = value.kind === 'object' && value.instance ? [] : partsOf(value);
  return [{ span }, ...inside.flatMap((part) => piecesOf(part, span, machine).filter((piece) => !isFixed(piece)))];
}

export function joined(parts: readonly (readonly Piece[])[], machine: Machine): Text {
  const pieces: Piece[] = [];
  for (const part of parts)
    for (const piece of part) {
      machine.spend(0.1 + (piece.text?.length ?? 0) / CHARACTERS_PER_STEP / 10);
      pieces.push(piece);
    }
  return { kind: 'text', pieces };
}

export function joinItems(items: Value, separator: Value, span: Span, machine: Machine): Text {
  const between = piecesOf(separator, span, machine);
  return joined(
    itemsOf(items, span).flatMap((item, index) => [
      index > 0 && !isMany(item) ? between : [],
      piecesOf(item, span, machine),
    ]),
    machine,
  );
}

export function textLengthOf(text: Text, span: Span): Value {
  const length = stringOf(text)?.length;
  return length === undefined ? hole('length of text', span) : constant(length);
}

function flat({ pieces }: Text): string {
  return pieces.map(({ text }) => text ?? BLANK).join('');
}

/** Puts something else in the place of each match of a global pattern. */
function rewritten(
  text: Text,
  pattern: RegExp,
  machine: Machine,
  replace: (match: RegExpExecArray, span: Span) => readonly Piece[] = () => [],
): Text {
  const whole = flat(text);
  machine.spend(whole.length / CHARACTERS_PER_STEP);
  let [pieceIndex, pieceStart, position] = [0, 0, 0];
  const takeUpTo = (end: number): Piece[] => {
    const taken: Piece[] = [];
    for (let piece = text.pieces[pieceIndex]; piece && position < end; piece = text.pieces[pieceIndex]) {
      const length = piece.text?.length ?? 1;
      const [from, to] = [position - pieceStart, Math.min(length, end - pieceStart)];
      const { file, start, end: last } = piece.span;
      const span = {
        file,
        start: Math.min(start + from, last),
        end: to === length ? last : Math.min(start + to, last),
      };
      taken.push(isFixed(piece) ? { ...piece, text: piece.text.slice(from, to), span } : piece);
      position = pieceStart + to;
      if (to === length) [pieceIndex, pieceStart] = [pieceIndex + 1, position];
    }
    return taken;
  };
  const parts: (readonly Piece[])[] = [];
  for (const match of whole.matchAll(pattern)) {
    machine.spend();
    parts.push(takeUpTo(match.index));
    const removed = takeUpTo(match.index + match[0].length);
    const [first, last = first] = [removed[0], removed.at(-1)];
    if (first && last) parts.push(replace(match, { ...first.span, end: Math.max(first.span.end, last.span.end) }));
  }
  return joined([...parts, takeUpTo(whole.length)], machine);
}

/** A value as a placeholder gives it. `filter` is what follows the name there. */
function placed(value: Value | undefined, filter: string, span: Span, machine: Machine): readonly Piece[] {
  const isClock = value?.kind === 'hole' && value.cause?.kind === 'clock';
  return value && (filter.trim() === '' || (isClock && filterKeepsMinutes(filter)))
    ? piecesOf(value, span, machine)
    : [{ span }];
}

export function hasPlaceholder(text: Text): boolean {
  return flat(text).search(PLACEHOLDER) >= 0;
}

/** A template of any engine, with the fields of `bags` in its placeholders. */
export function filledIn(template: Text, bags: readonly Value[], machine: Machine): Text {
  machine.route.exploration.searchesText = true;
  return rewritten(template, PLACEHOLDER, machine, ([, braced, filter = '', bare], span) => {
    const field = bags.map((bag) => fieldOf(bag, braced ?? bare ?? '')).find(Boolean);
    return placed(field?.value, filter, span, machine);
  });
}

/** A template in whose placeholders a function puts what it makes of the match. Only what changes is kept. */
export function filledBy(template: Text, filler: Closure, machine: Machine): Text {
  machine.route.exploration.searchesText = true;
  return rewritten(template, PLACEHOLDER, machine, ([written, braced, filter = '', bare], span) => {
    const groups = [written, braced ?? bare ?? ''].map((group) => madeText(group, span));
    const value = machine.apply(filler, filler.scope.file.isPython ? [list(groups)] : groups, span);
    return placed(isClockOrRandom(value) ? value : undefined, filter, span, machine);
  });
}

export function dedented(text: Text, machine: Machine): Text {
  const least = [...flat(text).matchAll(/^[ \t]*(?=\S)/gm)].reduce(
    (width, [indent]) => Math.min(width, indent.length),
    200,
  );
  return rewritten(text, new RegExp(`^[ \\t]{1,${Math.max(1, least)}}${least === 0 ? '$' : ''}`, 'gm'), machine);
}

function trimming(pattern: RegExp): Model<Text> {
  return ({ values }, machine, text) =>
    values.length === 0 || /^\s+$/.test(stringOf(values[0]) ?? '') ? rewritten(text, pattern, machine) : undefined;
}

function replacing(
  { values: [sought, replacement], span }: Arguments,
  machine: Machine,
  text: Text,
  isOnce: boolean,
): Text | undefined {
  const pattern = sought?.kind === 'hole' ? PLAIN_PATTERN.exec(sought.key) : null;
  const word = pattern?.[1]?.replace(/\\(.)/g, '$1') ?? stringOf(sought);
  if (!word || !replacement || word.length > 1000) return undefined;
  machine.route.exploration.searchesText = true;
  let count = 0;
  return rewritten(text, new RegExp(literalPattern(word), 'g'), machine, (_, at) =>
    isOnce && !pattern?.[2] && count++ > 0
      ? madeText(word, at).pieces
      : piecesOf(
          replacement.kind === 'function' ? machine.apply(replacement, [madeText(word, at)], span) : replacement,
          at.file === span.file ? at : span,
          machine,
        ),
  );
}

/** Python's `%`. */
export function percentFormatted(text: Text, given: Value, machine: Machine): Text {
  const values = given.kind === 'list' ? [...given.items] : [given];
  return rewritten(text, /%(?:\((\w+)\))?[-\d.]{0,8}([a-z%])/g, machine, ([, name, type], span) => {
    if (type === '%') return madeText('%', span).pieces;
    return piecesOf((name ? fieldOf(given, name)?.value : values.shift()) ?? hole('%', span), span, machine);
  });
}

const [LEADING, TRAILING] = [/^\s+/g, /(?<!\s)\s+$/g];
const trim = trimming(new RegExp(`${LEADING.source}|${TRAILING.source}`, 'g'));

export const TEXT_METHODS: Readonly<Record<string, Model<Text>>> = {
  trim,
  strip: trim,
  trimStart: trimming(LEADING),
  lstrip: trimming(LEADING),
  trimEnd: trimming(TRAILING),
  rstrip: trimming(TRAILING),
  toString: (_call: Arguments, _machine: Machine, text: Text) => text,
  concat: ({ values, span }, machine, text) =>
    joined(
      [text, ...values].map((value) => piecesOf(value, span, machine)),
      machine,
    ),
  join: ({ values: [items], span }, machine, text) => items && joinItems(items, text, span, machine),
  replace: (call, machine, text) => replacing(call, machine, text, !/\.py$/i.test(call.span.file)),
  replaceAll: (call, machine, text) => replacing(call, machine, text, false),
  repeat: ({ values: [count] }, machine, text) => count && repeated(text, count, machine),
  format: ({ values, named }, machine, text) => {
    let next = 0;
    return rewritten(text, /\{\{|\}\}|\{(\w*)([^{}\n]{0,40})\}/g, machine, ([written, name, rest = ''], span) => {
      if (name === undefined) return madeText(written.charAt(0), span).pieces;
      const value = /^\d*$/.test(name) ? values[name === '' ? next++ : Number(name)] : fieldOf(named, name)?.value;
      return placed(value, rest, span, machine);
    });
  },
};

export function repeated(text: Text, count: Value, machine: Machine): Text | undefined {
  if (count.kind !== 'constant' || !/^\d{1,4}$/.test(keyOf(count))) return undefined;
  return joined(
    Array.from({ length: Number(count.value) }, () => text.pieces),
    machine,
  );
}
