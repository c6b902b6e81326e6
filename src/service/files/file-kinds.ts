import { parseConfig } from '../../core/config/config';
import { parseProbes } from '../../core/config/probe-file';
import { parseRecipe } from '../../core/recipes/recipe-file';

/** A kind of file that we write. Only a file of the same kind is ever written over or added to. */
export interface FileKind {
  /** With its article, as in "This file is not a recipe". */
  readonly name: string;
  /** Throws, with the place and the cause, for a damaged file of this kind: that is for its user to mend. */
  recognises(text: string, file: string): boolean;
}

function versionedKind(name: string, parse: (text: string) => unknown, ownKey = 'version'): FileKind {
  return {
    name,
    recognises: (text) => text.includes('"version"') && text.includes(`"${ownKey}"`) && Boolean(parse(text)),
  };
}

export const RECIPE = versionedKind('a recipe', parseRecipe, 'steps');
export const CONFIGURATION = versionedKind('a configuration', parseConfig);
export const PROBES = versionedKind('a probe file', parseProbes);

const MARKDOWN_NAME = /\.(md|markdown)$/i;
/** GitHub's step summary has no extension. */
const PLAIN_NAME = /(^|[/\\])[^./\\]+$|\.txt$/i;
const DATA_OR_PROGRAM = /^\s*(\{|\[\s*[[{"]|#!)|\0/;
/** What `check` began is its own under any name. */
const OWN_SUMMARY = /^### (\S+ Cache check|Nothing was checked)/;

export const MARKDOWN: FileKind = {
  name: 'Markdown',
  recognises: (text, file) =>
    MARKDOWN_NAME.test(file) || OWN_SUMMARY.test(text) || (PLAIN_NAME.test(file) && !DATA_OR_PROGRAM.test(text)),
};
