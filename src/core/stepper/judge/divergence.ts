import { keyedBefore, type Layout } from '../../providers/layout';
import { providerOf } from '../../providers/registry';
import { SECTIONS, type Setting } from '../../providers/setting';
import type { Slot } from '../../providers/slot';
import {
  type Block,
  hashValue,
  isObject,
  type JsonObject,
  type JsonPath,
  keyedFields,
  ORDERED_FIELDS,
  partsOf,
  rangeOf,
  type SourceRange,
  within,
} from '../../transcript';

/** The first thing that one request has and a later one does not repeat. */
export interface Divergence {
  /** The size of what comes before it. */
  readonly sharedTokens: number;
  /** Set if the blocks up to here are the same and a setting is not. */
  readonly setting?: { readonly before: Setting; readonly after: Setting };
  /** The slots of each request from there on. The later request's may be none. */
  readonly before: readonly Slot[];
  readonly after: readonly Slot[];
}

/** Null if the later request only adds to the earlier one. */
export function firstDivergence(earlier: Layout, later: Layout): Divergence | null {
  const parting = partingOf(earlier, later);
  const [first] = parting.before;
  if (!first) return null;
  const rankOf = ({ section }: Slot | Setting): number => SECTIONS.indexOf(section);
  const rank = Math.min(rankOf(first), rankOf(parting.after[0] ?? first));
  // A setting can differ only where the heads do.
  const settings = earlier.head.key === later.head.key ? [] : changedSettings(earlier, later);
  const { sharedTokens, before, after } = parting;
  return { sharedTokens, setting: settings.find((pair) => rankOf(pair.after) <= rank), before, after };
}

/** Where two requests part, without asking why. */
export function partingOf(earlier: Layout, later: Layout): Divergence {
  const before: Slot[] = [];
  const after: Slot[] = [];
  let [one, other] = [keyedBefore(earlier.last, earlier), keyedBefore(later.last, later)];
  while (one?.key !== other?.key) {
    if (one && one.depth >= (other?.depth ?? 0)) {
      before.push(one);
      one = keyedBefore(one, earlier);
    } else if (other) {
      after.push(other);
      other = keyedBefore(other, later);
    }
  }
  return { sharedTokens: other?.endTokens ?? 0, before: before.reverse(), after: after.reverse() };
}

export function changedSettings(earlier: Layout, later: Layout): NonNullable<Divergence['setting']>[] {
  // Two providers have only their first setting in common, which is the model.
  return (providerOf(earlier.model) === providerOf(later.model) ? earlier.settings : earlier.settings.slice(0, 1))
    .map((before, index) => ({ before, after: later.settings[index] ?? before }))
    .filter(({ before, after }) => before.value !== after.value && hashValue(before.value) !== hashValue(after.value));
}

/** The first difference inside a block. `path` leads to it from the block. */
export type BlockChange =
  | { readonly kind: 'key-order' | 'value'; readonly path: JsonPath }
  | ({ readonly kind: 'text'; readonly path: JsonPath } & TextChange);

/** Two texts that agree before `startIndex` and in their last `sharedEndLength` characters. */
export interface TextChange {
  readonly before: string;
  readonly after: string;
  readonly startIndex: number;
  readonly sharedEndLength: number;
}

export function blockChange(before: Block, after: Block): BlockChange {
  // Another name is another tool, whatever else differs.
  if (after.type === 'tool' && before.data.name !== after.data.name) return { kind: 'value', path: ['name'] };
  return envelopeChange(before.data, after.data, []) ?? { kind: 'value', path: [] };
}

/** Where the change is in the file: for text, the changed characters. */
export function rangeOfChange({ source }: Block, change: BlockChange): SourceRange | undefined {
  if (!source) return undefined;
  if (change.kind !== 'text') return rangeOf(within(source, ...change.path));
  const { after, startIndex, sharedEndLength } = change;
  return source.record.rangeOfText([...source.path, ...change.path], after, startIndex, after.length - sharedEndLength);
}

function envelopeChange(before: JsonObject, after: JsonObject, path: JsonPath): BlockChange | undefined {
  if (before.type !== after.type && before.type !== 'custom' && after.type !== 'custom') return { kind: 'value', path };
  for (const key of new Set([...keyedFields(after), ...keyedFields(before)])) {
    const change =
      key === 'content' && after.type === 'tool_result'
        ? listChange(partsOf(before), partsOf(after), [...path, key], envelopeChange)
        : valueChange(before[key], after[key], [...path, key], ORDERED_FIELDS.has(key));
    if (change) return change;
  }
  return undefined;
}

function listChange<Item>(
  before: readonly Item[],
  after: readonly Item[],
  path: JsonPath,
  compare: (before: Item, after: Item, path: JsonPath) => BlockChange | undefined,
): BlockChange | undefined {
  for (let index = 0; index < Math.max(before.length, after.length); index++) {
    const [old, current] = [before[index], after[index]];
    if (old === undefined || current === undefined) return { kind: 'value', path: [...path, index] };
    const change = compare(old, current, [...path, index]);
    if (change) return change;
  }
  return undefined;
}

function valueChange(before: unknown, after: unknown, path: JsonPath, isOrdered: boolean): BlockChange | undefined {
  if (before === after) return undefined;
  if (typeof before === 'string' && typeof after === 'string')
    return { kind: 'text', path, ...textChange(before, after) };
  if (Array.isArray(before) && Array.isArray(after)) {
    return listChange<unknown>(before, after, path, (old, current, at) => valueChange(old, current, at, isOrdered));
  }
  if (!isObject(before) || !isObject(after)) return { kind: 'value', path };
  const beforeKeys = Object.keys(before);
  for (const [index, key] of Object.keys(after).entries()) {
    if (isOrdered && key !== beforeKeys[index]) {
      const isReordered = hashValue(beforeKeys.toSorted()) === hashValue(Object.keys(after).sort());
      return isReordered ? { kind: 'key-order', path } : { kind: 'value', path: [...path, key] };
    }
    const change = valueChange(before[key], after[key], [...path, key], isOrdered);
    if (change) return change;
  }
  return beforeKeys.length === Object.keys(after).length ? undefined : { kind: 'value', path };
}

export function textChange(before: string, after: string): TextChange {
  const shorter = Math.min(before.length, after.length);
  let startIndex = sharedLength(before, after, shorter, false);
  let sharedEndLength = sharedLength(before, after, shorter - startIndex, true);
  // A character such as an emoji takes two units, of which only one may differ.
  if (/[\uD800-\uDBFF]/.test(after.charAt(startIndex - 1))) startIndex--;
  if (/[\uDC00-\uDFFF]/.test(after.charAt(after.length - sharedEndLength))) sharedEndLength--;
  return { before, after, startIndex, sharedEndLength };
}

const LEAST_STRIDE = 32;

/** How far two texts agree from one end, up to `most`. Comparing a long slice costs as little as a few characters. */
function sharedLength(one: string, other: string, most: number, isFromEnd: boolean): number {
  let length = 0;
  const agreeOnNext = (count: number): boolean =>
    isFromEnd
      ? one.slice(one.length - length - count, one.length - length) ===
        other.slice(other.length - length - count, other.length - length)
      : one.slice(length, length + count) === other.slice(length, length + count);
  const agreeAt = (offset: number): boolean =>
    isFromEnd
      ? one.charCodeAt(one.length - 1 - offset) === other.charCodeAt(other.length - 1 - offset)
      : one.charCodeAt(offset) === other.charCodeAt(offset);
  // Most texts part at once.
  while (length < LEAST_STRIDE) {
    if (length === most || !agreeAt(length)) return length;
    length++;
  }
  let stride = LEAST_STRIDE;
  for (; length + stride <= most && agreeOnNext(stride); stride *= 4) length += stride;
  while ((stride /= 2) >= LEAST_STRIDE) if (length + stride <= most && agreeOnNext(stride)) length += stride;
  while (length < most && agreeAt(length)) length++;
  return length;
}
