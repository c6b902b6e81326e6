// Typing inside a string changes no structure, so the rest of a document is neither parsed nor hashed again.
import { findNodeAtOffset, type Node } from 'jsonc-parser';
import { FILE_START, rememberHashedTexts } from '../../transcript';
import { changeBetween } from '../text-change';
import { JsonRecord } from './json-record';
import { type ParsedValue, parseStrictly, parseValues, valueOf } from './parse-json';

export type ParseDocument = (text: string) => ParsedValue[];

export const parseAnew: ParseDocument = (text) => parseValues(text, FILE_START);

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
function retyped({ text: before, builtTree, hashedTexts }: JsonRecord, text: string): ParsedValue | undefined {
  if (!builtTree) return undefined;
  const { start, oldEnd, newEnd } = changeBetween(before, text);
  const edited = findNodeAtOffset(builtTree, start);
  if (edited?.type !== 'string' || start === edited.offset || oldEnd >= edited.offset + edited.length) return undefined;
  const growth = newEnd - oldEnd;
  const typed = text.slice(edited.offset, edited.offset + edited.length + growth);
  const string = parseStrictly(typed, FILE_START)?.value;
  if (string === undefined) return undefined;

  const shifted = (offset: number): number => (offset > edited.offset ? offset + growth : offset);
  const moved = (node: Node, parent?: Node): Node => {
    const offset = shifted(node.offset);
    const length = shifted(node.offset + node.length) - offset;
    const value: unknown = node === edited ? string : node.value;
    const copy = { type: node.type, offset, length, value, parent, children: node.children };
    copy.children = node.children?.map((child) => moved(child, copy));
    return copy;
  };
  const tree = moved(builtTree);
  return { record: new JsonRecord(text, FILE_START, tree, hashedTexts ?? rememberHashedTexts()), value: valueOf(tree) };
}
