// What the extension asks of a worker. Everything is plain data, and each file is known by its URI.
import type { LoggedPrompt } from '../../service/ship/code/logged-prompts';
import type { Connection } from '../../anthropic';
import type { BreakpointPlan, Config, ExportFormat, Fix, FolderReport, SourceRange, WrittenPeriod } from '../../core';
import type { Actions } from '../../protocol';
import type { ParamsOf } from '../../rpc';
import type { ToolCall, ToolResult } from '../../service/agents/tools';
import type { Checked, FileContext, FileStatus, HoverText, Unreadable } from '../../service/editor/views';
import type { Linted } from '../../service/lint';
import type { Located, LocateQuestion } from '../../service/locate';
import type { Outcome } from '../../service/online';
import type { SharedPage } from '../../service/page/views';
import type { Opened } from '../../service/preview/open';
import type { Comparing, OnlineJob, Queries, Selection } from '../../service/preview/questions';
import type { Summary } from '../../service/preview/summary';
import type { PlanView } from '../../service/preview/views';

type ForFile<Params> = Params & { readonly uri: string };

export interface JobRequest extends Selection {
  readonly uri: string;
  readonly job: OnlineJob;
  readonly sendsAgain?: boolean;
}

export interface WorkerApi {
  /** With `replaces`, `text` is only what takes the place of that stretch. */
  setText(params: { uri: string; text: string; replaces?: readonly [start: number, end: number] }): void;
  setBaseline(params: { uri: string; text: string }): void;
  /** Reads what the worker has not yet seen of a file. */
  readFile(params: { uri: string; file: string }): void;
  close(params: { uri: string }): void;

  check(params: ForFile<FileContext> & { isEdited: boolean }): Checked | { unreadable: Unreadable };
  hover(params: { uri: string; offset: number }): HoverText | undefined;
  fixes(params: { uri: string; startOffset: number; endOffset: number }): (Fix & { findingIndex: number })[];
  placeBreakpoints(params: { uri: string }): BreakpointPlan;

  firstPass(params: ForFile<FileContext>): Summary | undefined;
  /** A text that cannot be read leaves the preview at the last one that could. */
  preview(params: ForFile<FileContext> & { folder: string | undefined }): Opened;
  /** Of a file in the preview; undefined until it has been read. */
  status(params: { uri: string }): FileStatus | undefined;
  query(params: { uri: string; method: keyof Queries; params: unknown }): unknown;
  bodies(params: Selection & { uri: string }): { index: number; original: string; rendered: string };
  /** Undefined if the editor can show the place in its file. Else `recordUri` has hovers until it is closed. */
  formatRecord(params: {
    uri: string;
    range: SourceRange;
    recordUri: string;
  }): { text: string; range: SourceRange } | undefined;
  exportComparison(params: Comparing & { uri: string; format: ExportFormat }): string;
  loggedPrompts(params: { uri: string; fingerprints: readonly string[] }): LoggedPrompt[];
  plan(params: ParamsOf<Actions['plan']> & { config: Config }): PlanView;
  /** Works out what a job would send, and keeps that in place of any earlier plan. It gives the outcome if nothing needs to be sent. */
  planJob(params: JobRequest & { baseUrl: string }): { consent: string } | { outcome: Outcome };
  /** Sends the latest plan, whatever has become of its file since, and gives the outcome. */
  runJob(params: { connection: Connection }): Outcome;
  dropJob(params: null): void;

  lintFolders(params: { folders: string[] }): Linted;
  lintAgain(params: { files: string[] }): Pick<Linted, 'files'>;
  findMoved(params: { folders: string[]; paths: string[] }): string[];
  report(params: { paths: string[]; project?: string } & WrittenPeriod): FolderReport;
  sharedPage(params: { paths: string[] } & WrittenPeriod): SharedPage;
  locate(params: LocateQuestion): Located;
  callTool(params: ToolCall): ToolResult;
}

export interface WorkerData {
  /** Where answers from the API are kept. */
  readonly storageFolder: string;
}
