// What the extension asks of a worker. Everything is plain data, and each file is known by its URI.
import type { Connection } from '../../anthropic';
import type {
  BreakpointPlan,
  Config,
  ExportFormat,
  Fix,
  FolderReport,
  Position,
  ReadErrorKind,
  SourceRange,
  SpanState,
} from '../../core';
import type { PlanView } from '../../preview/views';
import type { Actions, Comparing, OnlineJob, Queries, Selection } from '../../protocol';
import type { ParamsOf } from '../../rpc';
import type { Linted, PlainFinding } from '../../service/lint';

export interface FileContext {
  readonly uri: string;
  /** A path, or the title of text that has not been saved. */
  readonly name: string;
  readonly isSaved: boolean;
  readonly isPrompt: boolean;
  readonly config: Config;
  readonly configFile: string | undefined;
}

export interface Unreadable {
  readonly kind: ReadErrorKind;
  readonly message: string;
  readonly position?: Position;
}

export interface Checked {
  readonly findings: readonly PlainFinding[];
  readonly lenses: readonly { readonly range: SourceRange; readonly title: string }[];
  readonly spans: readonly { readonly range: SourceRange; readonly state: SpanState }[];
  readonly status: { readonly text: string; readonly details: readonly string[]; readonly expiresAtMs: number | null };
  /** The model that has no facts, if there is one. */
  readonly unknownModel?: string;
}

/** Plain text, which the editor escapes. */
export interface HoverText {
  readonly range: SourceRange;
  readonly sections: readonly { readonly title: string; readonly lines: readonly string[] }[];
}

export interface JobRequest extends Selection {
  readonly uri: string;
  readonly job: OnlineJob;
}

export interface WorkerApi {
  /** With `isAppended`, `text` is only what was added at the end. */
  setText(params: { uri: string; text: string; isAppended: boolean }): void;
  setBaseline(params: { uri: string; text: string }): void;
  /** Reads what the worker has not yet seen of a file. */
  readFile(params: { uri: string; file: string }): void;
  close(params: { uri: string }): void;

  check(params: FileContext & { isEdited: boolean }): Checked | { unreadable: Unreadable };
  hover(params: { uri: string; offset: number }): HoverText | undefined;
  fixes(params: { uri: string; startOffset: number; endOffset: number }): (Fix & { findingIndex: number })[];
  placeBreakpoints(params: { uri: string }): BreakpointPlan;

  /** A text that cannot be read leaves the preview at the last one that could. */
  preview(params: FileContext & { folder: string | undefined }): { problem?: string };
  query(params: { uri: string; method: keyof Queries; params: unknown }): unknown;
  bodies(params: Selection & { uri: string }): { index: number; original: string; rendered: string };
  exportComparison(params: Comparing & { uri: string; format: ExportFormat }): string;
  plan(params: ParamsOf<Actions['plan']> & { config: Config }): PlanView;
  /** Undefined if nothing needs to be sent. */
  describeJob(params: JobRequest & { baseUrl: string }): string | undefined;
  runJob(params: JobRequest & { connection: Connection }): void;

  lintFolders(params: { folders: string[] }): Linted;
  report(params: { paths: string[] }): FolderReport;
}

export interface WorkerData {
  /** Where answers from the API are kept. */
  readonly storageFolder: string;
}
