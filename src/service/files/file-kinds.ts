import { parseBaseline } from '../../core/baseline/baseline-file';
import { parseConfig } from '../../core/config/config';
import { parseProbes } from '../../core/config/probe-file';
import { parseRecipe } from '../../core/recipes/recipe-file';

/** A kind of file that we write. Only a file of the same kind is ever written over or added to. */
export interface FileKind {
  /** With its article, as in "This file is not a recipe". */
  readonly name: string;
  /** Throws, with the place and the cause, for a damaged file of this kind: that is for its user to mend. */
  recognises(text: string, file: string): boolean;
  /** Whether a new or blank file of this name may become one. By default, any may. */
  mayBeNamed?(file: string): boolean;
}

function versionedKind(name: string, parse: (text: string) => unknown, ownKey = 'version'): FileKind {
  return {
    name,
    recognises: (text) => text.includes('"version"') && text.includes(`"${ownKey}"`) && Boolean(parse(text)),
  };
}

export const RECIPE = versionedKind('a recipe', parseRecipe, 'steps');
export const BASELINE = versionedKind('a baseline', parseBaseline, 'templates');
export const CONFIGURATION = versionedKind('a configuration', parseConfig);
export const PROBES = versionedKind('a probe file', parseProbes);

const MARKDOWN_NAME = /\.(md|markdown)$/i;
const EXTENSION = /\.[^./\\]+$/;

/** Any text is valid Markdown, so only a name can tell. A name with no extension says nothing against a new file. */
export const MARKDOWN: FileKind = {
  name: 'Markdown',
  recognises: (_text, file) => MARKDOWN_NAME.test(file),
  mayBeNamed: (file) => MARKDOWN_NAME.test(file) || !EXTENSION.test(file),
};

/** The file that `GITHUB_STEP_SUMMARY` names is Markdown under any name. */
export const STEP_SUMMARY: FileKind = { name: 'Markdown', recognises: () => true };
