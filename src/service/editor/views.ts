// Plain data for the text editor.
import type { Config } from '../../core/config/config';
import type { ReadErrorKind } from '../../core/readers/read-error';
import type { SpanState } from '../../core/stepper/spans';
import type { Position, SourceRange } from '../../core/transcript';
import type { PlainFinding } from '../lint';

/** What the editor knows of an open file. */
export interface FileContext {
  /** A path, or the title of text that has not been saved. */
  readonly name: string;
  readonly isSaved: boolean;
  readonly isPrompt: boolean;
  readonly config: Config;
  readonly configFile: string | undefined;
  /** Git HEAD, for a tracked file. The files that source imports are held against it too. */
  readonly baselineCommit?: string;
  /** Of a baseline that the user accepted: another number each time, as its imports are accepted with it. */
  readonly acceptance?: number;
  /** Other source that the user has accepted since. Where this file imports one, that version is warm. */
  readonly acceptedImports?: readonly AcceptedImport[];
  /** Where the senders of a file's prompts are looked for. They are looked for again when `revision` changes. */
  readonly project?: { readonly folder: string; readonly revision: number };
}

export interface AcceptedImport {
  readonly name: string;
  readonly text: string;
  /** The file in git HEAD when it was accepted. */
  readonly headText?: string;
  readonly acceptance: number;
}

export interface Unreadable {
  readonly kind: ReadErrorKind;
  readonly message: string;
  readonly position?: Position;
  /** What to list for a file that has never been readable. */
  readonly findings: readonly PlainFinding[];
}

export interface FileStatus {
  readonly text: string;
  readonly details: readonly string[];
  /** When the cache of the main conversation lapses. */
  readonly expiresAtMs: number | null;
}

/** A fault of a request that is written in a file which its sender imports. */
export interface ImportedFinding {
  readonly path: string;
  /** The version of that file which the finding describes. */
  readonly text: string;
  readonly finding: PlainFinding;
}

export interface Checked {
  readonly findings: readonly PlainFinding[];
  /** They are listed under their own files. */
  readonly imported?: readonly ImportedFinding[];
  readonly lenses: readonly { readonly range: SourceRange; readonly title: string }[];
  readonly spans: readonly { readonly range: SourceRange; readonly state: SpanState }[];
  /** Source has none: it is not one request, and has no preview. */
  readonly status?: FileStatus;
  /** The model that has no facts, if there is one. */
  readonly unknownModel?: string;
}

/** Plain text, which the editor escapes. */
export interface HoverText {
  readonly range: SourceRange;
  readonly sections: readonly { readonly title: string; readonly lines: readonly string[] }[];
}
