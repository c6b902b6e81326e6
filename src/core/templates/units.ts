import { type Block, type Hash, Hasher, isBillingHeader, prefixOf, type Request, textOf } from '../transcript';
import { wordingOf } from './values';

/** Where a template's text stands: in the system prompt, or in the first message. */
export type Place = 'system' | 'message';
export const PLACES: readonly Place[] = ['system', 'message'];

/** About 200 tokens. Less text is not worth parting from its neighbours. */
export const SUBSTANTIAL_CHARACTERS = 800;

/** What stands between a unit and the one before it. */
export type Gap = 'block' | 'blank' | 'line';

/** A `whole` is a tagged element, a fence, a JSON value or a block that is no text. A `closer` ends what it follows. */
export type UnitKind = 'heading' | 'whole' | 'field' | 'item' | 'closer' | 'prose';

interface Form {
  readonly kind: UnitKind;
  /** The words by which it is known whatever its value. */
  readonly label: string;
  /** Of a heading; 1 is the highest. */
  readonly level?: number;
}

/** A line of a prompt, or several that must not be parted. No section begins or ends inside one. */
export class Unit {
  private knownForm: Form | undefined;
  private knownWording: Hash | undefined;

  constructor(
    readonly block: Block,
    readonly text: string,
    readonly startIndex: number,
    readonly gap: Gap,
    label?: string,
  ) {
    this.knownForm = label === undefined ? undefined : { kind: 'whole', label };
  }

  get form(): Form {
    return (this.knownForm ??= formOf(wordingOf(this.text)));
  }

  /** The same for two units that differ only in numbers, dates and ids. */
  get wording(): Hash {
    return (this.knownWording ??=
      this.block.type === 'text' ? new Hasher().text(wordingOf(this.text)).finish() : this.block.hash);
  }

  get labelKey(): string {
    return keyOf(this.form.label);
  }

  /** For a heading or a whole whose label changes too. */
  get shapeKey(): string | undefined {
    const { kind, level, label } = this.form;
    if (kind === 'heading') return keyOf(`heading ${level}`);
    return kind === 'whole' ? keyOf(`whole ${label.charAt(0)}`) : undefined;
  }
}

/** A short name for a text, from which the text cannot be read back. */
export function keyOf(text: string): string {
  return (new Hasher().text(text).finish() % 36 ** 6).toString(36);
}

/** The API finds a billing header only where it stands, so it is part of no section. */
export function blocksAt({ system, history }: Request, place: Place): readonly Block[] {
  if (place === 'system') return system.some(isBillingHeader) ? system.filter((one) => !isBillingHeader(one)) : system;
  const first = prefixOf(history, 1)?.message;
  return first?.role === 'user' ? first.blocks : [];
}

export function unitsOf(blocks: readonly Block[]): Unit[] {
  const units: Unit[] = [];
  for (const block of blocks) {
    if (block.type === 'text') addUnits(block, units);
    else units.push(new Unit(block, textOf(block), 0, 'block', `[${block.type}]`));
  }
  return units;
}

/** The index of each unit that starts a paragraph. */
export function paragraphStartsOf(units: readonly Unit[]): number[] {
  return units.flatMap(({ gap }, index) => (index === 0 || gap !== 'line' ? index : []));
}

function addUnits(block: Block, units: Unit[]): void {
  const text = textOf(block);
  // Looking again for a closer that the text lacks would make it quadratic.
  const unclosed = new Set<string>();
  let gap: Gap = 'block';
  for (let start = 0; start < text.length;) {
    let end = lineEndOf(text, start);
    const line = text.slice(start, end).trim();
    if (line === '') gap = gap === 'block' ? gap : 'blank';
    else {
      const from = text.indexOf(line.charAt(0), start);
      const whole = '<`~"[{'.includes(line.charAt(0)) ? wholeAt(text, from, line, unclosed) : undefined;
      if (whole) end = endOfWhole(text, from, whole.end);
      units.push(new Unit(block, whole ? text.slice(from, end).trimEnd() : line, from, gap, whole?.label));
      gap = 'line';
    }
    start = text.charAt(end) === '\n' ? end + 1 : Math.max(end, start + 1);
  }
}

function lineEndOf(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end < 0 ? text.length : end;
}

/** A few words after a short element are part of its line. After a document, they are what is asked about it. */
function endOfWhole(text: string, from: number, closerIndex: number): number {
  const isDocument = text.startsWith('</', closerIndex) && closerIndex - from >= SUBSTANTIAL_CHARACTERS;
  const [tagEnd, lineEnd] = [text.indexOf('>', closerIndex) + 1, lineEndOf(text, closerIndex)];
  return isDocument && tagEnd > 0 && text.slice(tagEnd, lineEnd).trim() !== '' ? tagEnd : lineEnd;
}

function wholeAt(
  text: string,
  from: number,
  line: string,
  unclosed: Set<string>,
): { end: number; label: string } | undefined {
  const [, tag, bracket, fence] =
    /^(?:<(\p{L}[\p{L}\d_:.-]*)(?:[\s>]|$)|\[(\p{L}[\p{L} _-]*)\]|(```|~~~|"""))/u.exec(line) ?? [];
  const isJson = /^(\{\s*("|$)|\[\s*([{["]|$))/.test(line);
  const label = tag ? `<${tag}>` : bracket ? `[${bracket}]` : (fence ?? (isJson ? line.charAt(0) : undefined));
  if (label === undefined || unclosed.has(label)) return undefined;
  let end: number;
  if (tag) end = endOfElement(text, from, tag);
  else if (bracket) end = text.indexOf(`[/${bracket}]`, from);
  else end = fence ? text.indexOf(fence, from + fence.length) : endOfJson(text, from);
  if (end < 0) return void unclosed.add(label);
  const firstKey = isJson ? /^[\s{[]*("[^"]{0,40}")\s*:/.exec(text.slice(from, from + 80))?.[1] : undefined;
  return { end, label: label + (firstKey ?? '') };
}

function endOfElement(text: string, from: number, tag: string): number {
  const tags = new RegExp(`<(/?)${tag.replaceAll('.', '\\.')}(?=[\\s>])`, 'g');
  let [depth, end] = [0, -1];
  tags.lastIndex = from;
  for (let found = tags.exec(text); found; found = tags.exec(text)) {
    if (found[1]) end = found.index;
    depth += found[1] ? -1 : 1;
    if (depth === 0) break;
  }
  // Text inside may mention the tag without closing it.
  return end;
}

function endOfJson(text: string, from: number): number {
  let [depth, isQuoted] = [0, false];
  for (let index = from; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '\\') index++;
    else if (character === '"') isQuoted = !isQuoted;
    else if (!isQuoted && '{['.includes(character)) depth++;
    else if (!isQuoted && '}]'.includes(character) && --depth === 0) return index;
  }
  return -1;
}

const CLOSER = /^(?:[-=*_~#]{3,}|\W*(?:END|End of)\b.{0,60}|<\/.{1,40}>|\[\/.{1,40}\])$/;
const FRAMED_HEADING = /^(?:([=*-])\1+ ?\p{L}.{0,70}?\1{2,}:?|\[\p{L}[^\]]{0,60}\]|\p{Lu}{2}[\p{Lu}\d /&_-]{1,60}:?)$/u;
const FRAMED_LEVEL = 2;
const LEAD_IN_LEVEL = 7;

function formOf(line: string): Form {
  const opening = /^\P{L}{0,12}\p{L}+(?: \p{L}+)?/u.exec(line)?.[0] ?? line.slice(0, 12);
  const hashes = /^#{1,6}(?= )/.exec(line)?.[0].length;
  if (CLOSER.test(line)) return { kind: 'closer', label: opening };
  if (hashes) return { kind: 'heading', label: opening, level: hashes };
  if (FRAMED_HEADING.test(line)) return { kind: 'heading', label: opening, level: FRAMED_LEVEL };
  const field = /^[^:.!?]{1,40}:(?= )/.exec(line)?.[0];
  if (/^(?:[-*•]|\d{1,3}[.)]) /.test(line)) return { kind: 'item', label: field ?? opening };
  if (/^[^.!?]{1,80}:$/.test(line)) return { kind: 'heading', label: opening, level: LEAD_IN_LEVEL };
  return field ? { kind: 'field', label: field } : { kind: 'prose', label: opening };
}
