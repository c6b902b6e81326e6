// Typing inside a string changes no structure, so the rest of a document is neither parsed nor hashed again.
import { findNodeAtOffset, getNodePath, type Node } from 'jsonc-parser';
import { FILE_START, rememberHashedTexts } from '../../transcript';
import { changeBetween } from '../text-change';
import { JsonRecord } from './json-record';
import { type ParsedValue, parseStrictly, parseValues, valueOf } from './parse-json';

export type ParseDocument = (text: string) => ParsedValue[];

export const parseAnew: ParseDocument = (text) => parseValues(text, FILE_START);

/** The text of a system prompt, a message or a tool result. */
const PROSE_PATH = /^(system|messages,\d+,content)(,\d+,(text|content))*$/;

/** For the versions of one document as it is edited. It gives what `parseAnew` gives. */
export function createReparser(): ParseDocument {
  let latest: JsonRecord | undefined;
  return (text) => {
    const quick = latest && retyped(latest, text);
    const values = quick ? [quick] : parseAnew(text);
    const [first] = values;
    if (first && !first.problem && first.record.text === text) latest = first.record;
    return values;
  };
}

/** Undefined unless the texts differ only inside one string, which is still valid. */
function retyped(before: JsonRecord, text: string): ParsedValue | undefined {
  if (!before.builtTree) return undefined;
  const { start, oldEnd, newEnd } = changeBetween(before.text, text);
  const edited = findNodeAtOffset(before.builtTree, start);
  if (edited?.type !== 'string' || start === edited.offset || oldEnd >= edited.offset + edited.length) return undefined;
  const growth = newEnd - oldEnd;
  const typed = parseStrictly(text.slice(edited.offset, edited.offset + edited.length + growth), FILE_START)?.value;
  if (typeof typed !== 'string') return undefined;
  const tree = moved(before.builtTree, undefined, { edited, typed, growth });
  const record = new JsonRecord(text, FILE_START, tree, {
    hashedTexts: before.retyping?.hashedTexts ?? rememberHashedTexts(),
    rewords: isRewording(edited, typed) ? (before.retyping?.rewords ?? before) : undefined,
  });
  return { record, value: tree.value };
}

/** A copy of the tree, in which each node has its value. Those that do not hold the edit keep theirs. */
function moved(node: Node, parent: Node | undefined, edit: { edited: Node; typed: string; growth: number }): Node {
  const { edited, typed, growth } = edit;
  const holdsEdit = node.offset <= edited.offset && edited.offset < node.offset + node.length;
  const copy = {
    type: node.type,
    offset: node.offset + (node.offset > edited.offset ? growth : 0),
    length: node.length + (holdsEdit ? growth : 0),
    value: node === edited ? typed : holdsEdit ? undefined : (node.value as unknown),
    parent,
    children: node.children,
  };
  copy.children &&= copy.children.map((child) => moved(child, copy, edit));
  copy.value ??= valueOf(copy);
  return copy;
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
