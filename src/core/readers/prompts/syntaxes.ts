import type { JsonObject } from '../../transcript';
import { ReadError } from '../read-error';
import { INSTRUCTION_FILE } from '../sniff';
import { blanked, type Passage } from './passage';
import { parseYaml, readYamlPrompt } from './yaml';

export interface PromptSyntax {
  readonly id: string;
  /** What is filled in for each call. */
  readonly variable: RegExp;
  /** What the template engine leaves out. */
  readonly comment?: RegExp;
  /** What is sent as it stands, with nothing in it taken for a variable. */
  readonly literal?: RegExp;
  readonly isInstructions?: true;
  read(file: string): PromptParts;
}

interface PromptParts {
  readonly settings: JsonObject;
  readonly passages: Passage[];
  /** Why the settings could not be read. */
  readonly fault?: ReadError;
}

const BRACES = String.raw`\{\{(?!\s*(?:!|role\b))[^{}\n]{1,200}\}\}\}?`;
const JINJA = String.raw`${BRACES}|\{%[^%\n]{1,200}%\}`;

// Bounded, so that openings that are never closed do not each search the whole file.
const INSIDE = '[^]{0,20000}?';
const BRACES_COMMENT = new RegExp(String.raw`\{\{~?!--${INSIDE}--~?\}\}|\{\{~?!${INSIDE}\}\}`, 'g');
const ANY_COMMENT = new RegExp(String.raw`${BRACES_COMMENT.source}|(?<!\{)\{#(?![\w-]+\})${INSIDE}#\}`, 'g');
const RAW_BLOCK = new RegExp(String.raw`\{%[-+]?\s*raw\s*[-+]?%\}${INSIDE}\{%[-+]?\s*endraw\s*[-+]?%\}`, 'g');
const PROPERTIES = String.raw`(?:\.[A-Za-z_]\w{0,59}){0,5}`;
const MARKDOWN_COMMENT = new RegExp(`<!--${INSIDE}-->`, 'g');

export const PLAIN_PROMPT: PromptSyntax = {
  id: 'text-prompt',
  variable: new RegExp(
    String.raw`${JINJA}|\$\{\w{1,60}${PROPERTIES}\}|(?<![\w{$])\{[a-z_]\w{0,59}${PROPERTIES}\}`,
    'g',
  ),
  comment: ANY_COMMENT,
  literal: new RegExp(`${MARKDOWN_COMMENT.source}|${RAW_BLOCK.source}`, 'g'),
  read: (file) => readMarkedText(file, 'system'),
};

const PROMPTY_ROLE = /^[ \t]*#?[ \t]*(system|user|assistant)[ \t]*(?:\[[^\]\n]*\])?:[ \t]*\r?$/gim;
const DOTPROMPT_ROLE = /\{\{\s*role\s+["'](\w+)["']\s*\}\}/g;

export const PROMPT_SYNTAXES: readonly (PromptSyntax & { readonly fileName: RegExp })[] = [
  {
    id: 'prompty',
    fileName: /\.prompty$/i,
    variable: new RegExp(JINJA, 'g'),
    comment: ANY_COMMENT,
    literal: RAW_BLOCK,
    read: (file) => readMarkedText(file, 'system', (body) => blanked(body, ANY_COMMENT).matchAll(PROMPTY_ROLE)),
  },
  {
    id: 'dotprompt',
    fileName: /\.prompt$/i,
    variable: new RegExp(BRACES, 'g'),
    comment: BRACES_COMMENT,
    read: (file) => readMarkedText(file, 'user', (body) => blanked(body, BRACES_COMMENT).matchAll(DOTPROMPT_ROLE)),
  },
  {
    id: 'prompt-md',
    fileName: /\.prompt\.md$/i,
    // Any other `${name}` is prose to the editor that runs these files.
    variable: /\$\{(?:input:[^}\n]{1,200}|selection|selectedText|file\w{0,30})\}/g,
    literal: MARKDOWN_COMMENT,
    read: (file) => readMarkedText(file, 'user'),
  },
  {
    id: 'prompt-yml',
    fileName: /\.prompt\.ya?ml$/i,
    variable: new RegExp(BRACES, 'g'),
    comment: BRACES_COMMENT,
    read: readYamlPrompt,
  },
  {
    id: 'instructions',
    isInstructions: true,
    fileName: INSTRUCTION_FILE,
    variable: /(?!)/g,
    // The agent picks the model, and takes front matter that is not strict YAML.
    read: (file) => ({ settings: {}, passages: readMarkedText(file, 'system').passages }),
  },
];

/** Front matter, which is not sent, and then text in which a marker starts each role's part. */
function readMarkedText(
  file: string,
  firstRole: string,
  roleMarkersIn?: (body: string) => Iterable<RegExpExecArray>,
): PromptParts {
  const opening = /^\s*---[ \t]*\r?\n/.exec(file)?.[0].length;
  const closing = opening === undefined ? null : /^---[ \t]*\r?$/m.exec(file.slice(opening));
  const bodyStart = opening !== undefined && closing ? opening + closing.index + closing[0].length : 0;
  const markers = [...(roleMarkersIn?.(file.slice(bodyStart)) ?? [])];
  const passages = [undefined, ...markers].map((marker, index): Passage => {
    const startIndex = bodyStart + (marker ? marker.index + marker[0].length : 0);
    const endIndex = bodyStart + (markers[index]?.index ?? file.length - bodyStart);
    const text = file.slice(startIndex, endIndex).replaceAll('\r\n', '\n').trim();
    return { role: marker?.[1] ?? firstRole, text, startIndex, endIndex };
  });
  try {
    const settings = opening !== undefined && closing ? parseYaml(file, opening, opening + closing.index).settings : {};
    return { settings, passages };
  } catch (error) {
    if (!(error instanceof ReadError)) throw error;
    return { settings: {}, passages, fault: error };
  }
}
