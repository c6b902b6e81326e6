import { type Document, isAlias, isMap, isNode, isScalar, isSeq, parse, parseDocument, visit } from 'yaml';
import { remembered } from '../../remembered';
import { asObject, asString, type JsonObject, LineIndex } from '../../transcript';
import { ReadError } from '../read-error';
import type { Passage } from './passage';

const ESCAPE = /\\(?:x\w{2}|u\w{4}|U\w{8}|.)/gs;

export function parseYaml(
  file: string,
  startIndex: number,
  endIndex: number,
): { document: Document; settings: JsonObject } {
  const faultAt = (index: number, reason: string): ReadError =>
    new ReadError('syntax', `Not valid YAML: ${reason}.`, new LineIndex(file).positionAt(startIndex + index));
  const document = parseDocument(file.slice(startIndex, endIndex), {
    prettyErrors: false,
    uniqueKeys: false,
    merge: true,
    logLevel: 'error',
  });
  const [error] = document.errors;
  if (error) throw faultAt(error.pos[0], error.message);
  visit(document, {
    Alias(_key, alias, parents) {
      const target = alias.resolve(document);
      if (!target) throw faultAt(alias.range?.[0] ?? 0, `no anchor &${alias.source} comes before this alias`);
      if (parents.includes(target)) throw faultAt(alias.range?.[0] ?? 0, 'this alias is inside its own anchor');
    },
  });
  try {
    return { document, settings: asObject(document.toJS()) };
  } catch {
    throw faultAt(0, 'it repeats too many aliases, or "<<" merges something that is not a mapping');
  }
}

export function readYamlPrompt(file: string): { settings: JsonObject; passages: Passage[] } {
  const { document, settings } = parseYaml(file, 0, file.length);
  const messages = fieldOf(document.contents, 'messages', document);
  if (!isSeq(messages)) throw new ReadError('not-a-transcript', 'A .prompt.yml file needs a list of "messages".');
  const passages = messages.items.flatMap((message) => {
    const role = fieldOf(message, 'role', document);
    const content = fieldOf(message, 'content', document);
    const texts = isSeq(content)
      ? itemsIn(content, document).map((part) => (isMap(part) ? fieldOf(part, 'text', document) : part))
      : [content];
    return texts.flatMap((text) => passageOf(text, (isScalar(role) && asString(role.value)) || 'user', file) ?? []);
  });
  return { settings, passages };
}

function resolved(node: unknown, document: Document): unknown {
  return isAlias(node) ? node.resolve(document) : node;
}

/** The items of a list, or anything else alone. */
function itemsIn(node: unknown, document: Document): unknown[] {
  const list = resolved(node, document);
  return isSeq(list) ? list.items.map((item) => resolved(item, document)) : [list];
}

/** A mapping's value for `key`, through aliases and `<<` merges. It stays a node, which knows where it is written. */
function fieldOf(node: unknown, key: string, document: Document): unknown {
  const mapping = resolved(node, document);
  if (!isMap(mapping)) return undefined;
  if (mapping.has(key)) return resolved(mapping.get(key, true), document);
  return mapping.items
    .filter((pair) => isScalar(pair.key) && pair.key.source === '<<')
    .flatMap((pair) => itemsIn(pair.value, document))
    .map((merged) => fieldOf(merged, key, document))
    .find((value) => value !== undefined);
}

function passageOf(node: unknown, role: string, file: string): Passage | undefined {
  if (!isNode(node) || !node.range) return undefined;
  const [start, endIndex] = node.range;
  // To YAML, a `{{variable}}` without quotes is a mapping.
  if (!isScalar(node)) return { role, text: file.slice(start, endIndex).trim(), startIndex: start, endIndex };
  if (node.value === null) return undefined;
  // Past the opening quote or the header of a block, which are not part of the text.
  const startIndex = node.type?.startsWith('BLOCK')
    ? file.indexOf('\n', start) + 1
    : start + (node.type === 'PLAIN' ? 0 : 1);
  const unescaped = node.type === 'QUOTE_DOUBLE' ? unescapeInPlace(file.slice(startIndex, endIndex)) : undefined;
  return { role, text: (node.source ?? '').trim(), startIndex, endIndex, unescaped };
}

/** Pads each escape's meaning to the escape's length, so that everything else keeps its index. */
function unescapeInPlace(written: string): string {
  const meanings = new Map<string, string>();
  return written.replace(ESCAPE, (escape) => {
    // A backslash before a line break only joins the lines.
    const meaning = remembered(meanings, escape, () => (/[\r\n]/.test(escape) ? '' : String(parse(`"${escape}"`))));
    return meaning.padEnd(escape.length, '\0');
  });
}
