import type { JsonObject } from '../../transcript';
import type { Passage } from './passage';
import { parseYaml, readYamlPrompt } from './yaml';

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

/** Front matter, which is not sent, and then text in which `roleMarker` starts each role's part. */
function readMarkedText(file: string, firstRole: string, roleMarker?: RegExp): ReturnType<PromptSyntax['read']> {
  const opening = /^\s*---[ \t]*\r?\n/.exec(file)?.[0].length;
  const closing = opening === undefined ? null : /^---[ \t]*\r?$/m.exec(file.slice(opening));
  const settings = opening !== undefined && closing ? parseYaml(file, opening, opening + closing.index).settings : {};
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
