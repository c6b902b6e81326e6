import { isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml';
import { asObject, asString, type JsonObject, LineIndex } from '../../transcript';
import { ReadError } from '../read-error';
import type { Passage } from './passage';

export interface PromptSyntax {
  readonly id: string;
  /** What is filled in for each call. */
  readonly variable: RegExp;
  read(file: string): { settings: JsonObject; passages: Passage[] };
}

const BRACES = String.raw`\{\{(?!\s*(?:!|role\b))[^{}\n]{1,200}\}\}\}?`;
const JINJA = String.raw`${BRACES}|\{%[^%\n]{1,200}%\}`;

export const PLAIN_PROMPT: PromptSyntax = {
  id: 'text-prompt',
  variable: new RegExp(String.raw`${JINJA}|\$\{\w{1,60}\}|(?<![\w{$])\{[a-z_]\w{0,59}\}`, 'g'),
  read: (file) => readMarkedText(file, 'system'),
};

export const PROMPT_SYNTAXES: readonly (PromptSyntax & { readonly fileName: RegExp })[] = [
  {
    id: 'prompty',
    fileName: /\.prompty$/i,
    variable: new RegExp(JINJA, 'g'),
    read: (file) =>
      readMarkedText(file, 'system', /^[ \t]*#?[ \t]*(system|user|assistant)[ \t]*(?:\[[^\]\n]*\])?:[ \t]*\r?$/gim),
  },
  {
    id: 'dotprompt',
    fileName: /\.prompt$/i,
    variable: new RegExp(BRACES, 'g'),
    read: (file) => readMarkedText(file, 'user', /\{\{\s*role\s+["'](\w+)["']\s*\}\}/g),
  },
  {
    id: 'prompt-md',
    fileName: /\.prompt\.md$/i,
    // Any other `${name}` is prose to the editor that runs these files.
    variable: /\$\{(?:input:[^}\n]{1,200}|selection|selectedText|file\w{0,30})\}/g,
    read: (file) => readMarkedText(file, 'user'),
  },
  { id: 'prompt-yml', fileName: /\.prompt\.ya?ml$/i, variable: new RegExp(BRACES, 'g'), read: readYamlPrompt },
];

function parseYaml(file: string, startIndex: number, endIndex: number): ReturnType<typeof parseDocument> {
  const document = parseDocument(file.slice(startIndex, endIndex), {
    prettyErrors: false,
    uniqueKeys: false,
    logLevel: 'error',
  });
  const [error] = document.errors;
  if (error)
    throw new ReadError(
      'syntax',
      `Not valid YAML: ${error.message}.`,
      new LineIndex(file).positionAt(startIndex + error.pos[0]),
    );
  return document;
}

/** Front matter, which is not sent, and then text in which `roleMarker` starts each role's part. */
function readMarkedText(file: string, firstRole: string, roleMarker?: RegExp): ReturnType<PromptSyntax['read']> {
  const opening = /^\s*---[ \t]*\r?\n/.exec(file)?.[0].length;
  const closing = opening === undefined ? null : /^---[ \t]*\r?$/m.exec(file.slice(opening));
  const settings =
    opening !== undefined && closing ? asObject(parseYaml(file, opening, opening + closing.index).toJS()) : {};
  const bodyStart = opening !== undefined && closing ? opening + closing.index + closing[0].length : 0;
  const markers = roleMarker ? [...file.slice(bodyStart).matchAll(roleMarker)] : [];
  const passages = [undefined, ...markers].map((marker, index): Passage => {
    const startIndex = bodyStart + (marker ? marker.index + marker[0].length : 0);
    const endIndex = bodyStart + (markers[index]?.index ?? file.length - bodyStart);
    const text = file.slice(startIndex, endIndex).replaceAll('\r\n', '\n').trim();
    return { role: marker?.[1] ?? firstRole, text, startIndex, endIndex };
  });
  return { settings, passages };
}

function readYamlPrompt(file: string): ReturnType<PromptSyntax['read']> {
  const document = parseYaml(file, 0, file.length);
  const messages = document.get('messages');
  if (!isSeq(messages)) throw new ReadError('not-a-transcript', 'A .prompt.yml file needs a list of "messages".');
  const passages = messages.items.filter(isMap).flatMap((item) => {
    const content: unknown = item.get('content', true);
    const texts = isSeq(content)
      ? content.items.map((part) => (isMap(part) ? part.get('text', true) : part))
      : [content];
    return texts.flatMap((text) => passageOf(text, asString(item.get('role')) ?? 'user', file) ?? []);
  });
  return { settings: asObject(document.toJS()), passages };
}

function passageOf(node: unknown, role: string, file: string): Passage | undefined {
  if (!isNode(node) || !node.range) return undefined;
  const [start, endIndex] = node.range;
  // To YAML, a `{{variable}}` without quotes is a mapping.
  if (!isScalar(node)) return { role, text: file.slice(start, endIndex).trim(), startIndex: start, endIndex };
  // Past the opening quote or the header of a block, which are not part of the text.
  const startIndex = node.type?.startsWith('BLOCK')
    ? file.indexOf('\n', start) + 1
    : start + (node.type === 'PLAIN' ? 0 : 1);
  return { role, text: String(node.value).trim(), startIndex, endIndex };
}
