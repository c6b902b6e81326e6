// Typing inside a string changes no structure, so the rest of a document is neither parsed nor hashed again.
import { findNodeAtOffset, getNodePath, type Node } from 'jsonc-parser';
import { remembered } from '../../remembered';
import { FILE_START, rememberHashedTexts, type Source, type SourceRecord } from '../../transcript';
import { changeBetween } from '../text-change';
import type { JsonRecord, TypedString } from './json-record';
import { type ParsedValue, parseStrictly, parseValues, valueOf } from './parse-json';

type EditableNode = { -readonly [Key in keyof Node]: Node[Key] };

export type ParseDocument = (text: string) => ParsedValue[];

export const parseAnew: ParseDocument = (text) => parseValues(text, FILE_START);

/** The text of a system prompt, a message or a tool result. */
const PROSE_PATH = /^(system|messages,\d+,content)(,\d+,(text|content))*$/;

/**
 * For the versions of one document as it is edited. It gives what `parseAnew` gives, but may change the record of the
 * version before to do so: the ranges of that version must no longer be asked for.
 */
export function createReparser(): ParseDocument {
  let latest: JsonRecord | undefined;
  return (text) => {
    const quick = latest && retype(latest, text);
    const values = quick ? [quick] : parseAnew(text);
    const [first] = values;
    if (first && !first.problem && first.record.text === text) latest = first.record;
    return values;
  };
}

/** Does nothing unless the texts differ only inside one string, which is still valid. */
function retype(record: JsonRecord, text: string): ParsedValue | undefined {
  if (!record.builtTree) return undefined;
  const { start, oldEnd, newEnd } = changeBetween(record.text, text);
  const edited = findNodeAtOffset(record.builtTree, start);
  if (edited?.type !== 'string' || start === edited.offset || oldEnd >= edited.offset + edited.length) return undefined;
  const literal = text.slice(edited.offset, edited.offset + edited.length + newEnd - oldEnd);
  return retypeString(record, { node: edited, literal }, text);
}

/** Makes the record that of `text`, which differs from its own only in this string. Does nothing if that is not valid. */
export function retypeString(record: JsonRecord, typed: TypedString, text: string): ParsedValue | undefined {
  const { builtTree: tree, retyping } = record;
  const { node, literal } = typed;
  const value = parseStrictly(literal, FILE_START)?.value;
  if (!tree || typeof value !== 'string') return undefined;
  record.takeText(text, typed, {
    hashedTexts: retyping?.hashedTexts ?? rememberHashedTexts(),
    shape: isRewording(node, value) ? shapeOf(record) : {},
  });
  if (!retyping) keepValues(tree);
  replaceString(node, value, literal.length - node.length);
  return { record, value: tree.value };
}

/** With its value on each node, a version shares with the one before all the values that do not hold the edit. */
function keepValues(node: EditableNode): void {
  node.children?.forEach(keepValues);
  node.value = valueOf(node);
}

function replaceString(edited: EditableNode, typed: string, growth: number): void {
  for (let node: EditableNode | undefined = edited; node; node = node.parent) {
    node.length += growth;
    node.value = node === edited ? typed : valueOf({ ...node, value: undefined });
    const siblings = node.parent?.children ?? [];
    shift(siblings.slice(siblings.indexOf(node) + 1), growth);
  }
}

function shift(nodes: readonly EditableNode[], growth: number): void {
  for (let index = 0; index < nodes.length; index++) {
    const node = nodes[index] as EditableNode;
    node.offset += growth;
    if (node.children) shift(node.children, growth);
  }
}

/** Whether prose has changed, and not in one of the few ways for which the API rejects a text. */
function isRewording(edited: Node, typed: string): boolean {
  const texts = [String(edited.value), typed];
  return (
    edited.parent?.children?.[1] === edited &&
    PROSE_PATH.test(getNodePath(edited).join()) &&
    texts.every((text) => /\S/.test(text) && !/\p{Surrogate}/u.test(text)) &&
    new Set(texts.map((text) => /\s/.test(text.slice(-1)))).size === 1
  );
}

/** The same object for as long as the versions of a document differ only in the wording of their prose. */
export function shapeOf(record: SourceRecord): object {
  return record.retyping?.shape ?? record;
}

/** For an answer that no wording bears on, such as a document's format: it is worked out once for all rewordings. */
export function ignoringWording<Answer>(ask: (value: unknown) => Answer): (value: unknown, source: Source) => Answer {
  const answers = new WeakMap<object, Answer>();
  return (value, { record: { retyping }, path }) =>
    retyping && path.length === 0 ? remembered(answers, retyping.shape, () => ask(value)) : ask(value);
}
