import * as vscode from 'vscode';
import { DATA_FILE, looksLikeTranscript, mayBuildRequest, SNIFF_CHARACTERS, SNIFFED_FILE, SOURCE_FILE } from '../core';
import { type Baseline, type BaselineEvent, nextBaseline, openedBaseline } from '../service/editor/baseline';
import type { AcceptedImport, Checked, FileContext, Unreadable } from '../service/editor/views';
import type { AcceptedEdits } from './accepted-edits';
import type { Configuration } from './configuration';
import { GitHead } from './git-head';
import { Latest } from './latest';
import type { OpenPreviews } from './open-previews';
import type { Workers } from './workers';

const TYPING_PAUSE_MS = 60;
const WRITING_PAUSE_MS = 200;
const MAY_HOLD_PROMPT = /prompt|instruction|system|\byou are\b/i;

/** An open document that is a transcript, a prompt, or source that builds a request or holds its text. */
export interface Tracked {
  document: vscode.TextDocument;
  /** The last good result. It is stale while `unreadable` is set. */
  checked?: Checked;
  unreadable?: Unreadable;
  /** The version of the document that the two above describe. */
  version?: number;
}

interface Entry extends Tracked {
  baseline: Baseline;
  isEdited: boolean;
  /** Of all acceptances in any file, the number of its latest. */
  acceptance: number;
  readonly head: GitHead;
  readonly checking: Latest;
}

/** Keeps each open transcript analysed as it changes, and leaves every other file alone. */
export class Documents implements vscode.Disposable {
  private readonly byUri = new Map<string, Entry>();
  /** Plain text counts as a prompt once the user has run a command on it. */
  private readonly asked = new Set<string>();
  /** Goes up when the files that send prompts may have become others. */
  private sendersRevision = 0;
  private acceptanceCount = 0;
  /** By path. The files that send its prompts go by it, even once it is closed. */
  private readonly acceptedSource = new Map<string, AcceptedImport>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    private readonly workers: Workers,
    private readonly configuration: Configuration,
    private readonly previews: OpenPreviews,
    private readonly acceptedEdits: AcceptedEdits,
  ) {
    const { workspace, window } = vscode;
    const checkAll = (): void => this.checkAll();
    const watcher = workspace.createFileSystemWatcher('**/*.{ts,tsx,mts,cts,js,jsx,mjs,cjs,py}');
    this.subscriptions = [
      this.changed,
      watcher,
      watcher.onDidCreate((uri) => this.checkOtherSource(uri)),
      watcher.onDidChange((uri) => this.checkOtherSource(uri)),
      watcher.onDidDelete((uri) => this.checkOtherSource(uri)),
      workspace.onDidOpenTextDocument((document) => this.consider(document)),
      workspace.onDidChangeTextDocument(({ document }) => this.consider(document, TYPING_PAUSE_MS)),
      workspace.onDidSaveTextDocument((document) => {
        this.checkOtherSource(document.uri);
        const entry = this.byUri.get(document.uri.toString());
        if (entry) this.advance(entry, { kind: 'saved', text: document.getText() });
      }),
      workspace.onDidCloseTextDocument(({ uri }) => this.release(uri)),
      previews.onDidClose((uri) => this.release(uri)),
      workspace.onDidGrantWorkspaceTrust(() => this.followGit()),
      window.onDidChangeActiveTextEditor(() => this.followGit()),
      window.onDidChangeWindowState(({ focused }) => focused && this.followGit()),
      configuration.onDidChange(checkAll),
      workers.onDidRestart((client) => client === workers.editing && checkAll()),
    ];
    checkAll();
  }

  get(uri: vscode.Uri): Tracked | undefined {
    return this.byUri.get(uri.toString());
  }

  checkAll(): void {
    for (const document of vscode.workspace.textDocuments) void this.consider(document);
  }

  /** Waits for the analysis of the text as it is now. Undefined if it cannot be read, or has changed again. */
  async current(document: vscode.TextDocument): Promise<Checked | undefined> {
    const tracked = this.byUri.get(document.uri.toString());
    await tracked?.checking.settled();
    return tracked?.version === document.version && !tracked.unreadable ? tracked.checked : undefined;
  }

  /** For a command: analyses the document whatever it looks like, and throws if it cannot be read. */
  async demand(document: vscode.TextDocument): Promise<Checked> {
    const uri = document.uri.toString();
    if (!DATA_FILE.test(document.fileName) && !document.languageId.startsWith('json')) this.asked.add(uri);
    await this.track(document).checking.run();
    const { checked, unreadable } = this.get(document.uri) ?? {};
    if (checked && !unreadable) return checked;
    if (!unreadable) throw new Error('The file changed. Try again.');
    const { position, message } = unreadable;
    throw new Error(position ? `Line ${position.line}: ${message}` : message);
  }

  async contextOf(uri: vscode.Uri): Promise<FileContext & { uri: string }> {
    const project = await this.configuration.projectOf(uri);
    const isSaved = uri.scheme === 'file';
    const name = isSaved ? uri.fsPath : uri.path;
    const isPrompt = this.asked.has(uri.toString()) || project.isPrompt(name);
    return { uri: uri.toString(), name, isSaved, isPrompt, config: project.config, configFile: project.file };
  }

  acceptBaseline(uri: vscode.Uri): void {
    const tracked = this.byUri.get(uri.toString());
    if (!tracked) throw new Error('Open a transcript or a prompt first.');
    tracked.acceptance = ++this.acceptanceCount;
    this.advance(tracked, { kind: 'accepted', text: tracked.document.getText() });
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
    for (const { checking, head } of this.byUri.values()) for (const part of [checking, head]) part.dispose();
  }

  private async consider(document: vscode.TextDocument, delayMs = 0): Promise<void> {
    if (this.byUri.has(document.uri.toString())) return this.track(document).checking.schedule(delayMs);
    if (!['file', 'untitled'].includes(document.uri.scheme)) return;
    const mayBeData =
      SNIFFED_FILE.test(document.fileName) || document.isUntitled || document.languageId.startsWith('json');
    const opening = (): string =>
      document.getText(new vscode.Range(0, 0, document.positionAt(SNIFF_CHARACTERS).line + 1, 0));
    const isPromptSource =
      SOURCE_FILE.test(document.fileName) &&
      (mayBuildRequest(opening()) ||
        MAY_HOLD_PROMPT.test(`${vscode.workspace.asRelativePath(document.uri)} ${opening()}`));
    const isWanted =
      isPromptSource || (mayBeData && looksLikeTranscript(opening())) || (await this.contextOf(document.uri)).isPrompt;
    if (isWanted && !document.isClosed) this.track(document).checking.schedule(delayMs);
  }

  private track(document: vscode.TextDocument): Entry {
    const uri = document.uri.toString();
    const entry: Entry = this.byUri.get(uri) ?? {
      document,
      baseline: openedBaseline(document.getText()),
      isEdited: false,
      acceptance: this.acceptedSource.get(document.uri.fsPath)?.acceptance ?? 0,
      head: new GitHead(document, (event) => this.advance(entry, event)),
      checking: new Latest(() => this.check(entry)),
    };
    // A file that its preview has kept comes back as another document, whose versions start again.
    if (entry.document !== document) Object.assign(entry, { document, version: undefined });
    entry.isEdited ||= document.isDirty;
    this.byUri.set(uri, entry);
    return entry;
  }

  private advance(entry: Entry, event: BaselineEvent): void {
    const { document, baseline: earlier } = entry;
    // An edit that was accepted before the window was reloaded stays accepted.
    if (event.kind === 'head' && !event.isMove && this.acceptedEdits.has(document.uri, document.getText(), event.text))
      entry.baseline = nextBaseline(entry.baseline, { kind: 'accepted', text: document.getText() });
    entry.baseline = nextBaseline(entry.baseline, event);
    if (event.kind === 'read' || entry.baseline === earlier) return;
    this.acceptedEdits.note(document.uri, entry.baseline);
    // The baseline of source takes in the files that it imports.
    if (entry.baseline.text !== earlier.text || SOURCE_FILE.test(document.fileName)) entry.checking.schedule(0);
    if (SOURCE_FILE.test(document.fileName)) this.tellSenders(entry);
  }

  private tellSenders({ document: { uri }, baseline: { text, origin, headText }, acceptance }: Entry): void {
    const name = uri.fsPath;
    if (origin === 'accepted') this.acceptedSource.set(name, { name, text, headText, acceptance });
    else if (!this.acceptedSource.delete(name)) return;
    this.checkOtherSource(uri);
  }

  /** Any open source may take a prompt from the file that was written, or be sent by it. */
  private checkOtherSource(written: vscode.Uri): void {
    if (!SOURCE_FILE.test(written.path) || written.path.includes('/node_modules/')) return;
    const known = this.get(written)?.document;
    if (!known || mayBuildRequest(known.getText())) this.sendersRevision++;
    for (const [uri, { document, checking }] of this.byUri)
      if (uri !== written.toString() && SOURCE_FILE.test(document.fileName)) checking.schedule(WRITING_PAUSE_MS);
  }

  private async check(entry: Entry): Promise<void> {
    if (entry.version === undefined) await entry.head.look();
    const { document } = entry;
    const context = await this.contextOf(document.uri);
    if (document.isClosed) return;
    const [{ version }, text, { editing }] = [document, document.getText(), this.workers];
    if (!document.isDirty) this.advance(entry, { kind: 'saved', text });
    const sent = editing.sendText(context.uri, text, entry.baseline.text);
    const { origin, headText } = entry.baseline;
    const acceptance = origin === 'accepted' ? entry.acceptance : undefined;
    const acceptedImports = SOURCE_FILE.test(document.fileName) ? [...this.acceptedSource.values()] : [];
    const folder = vscode.workspace.getWorkspaceFolder(document.uri)?.uri.fsPath;
    const checking = editing.call('check', {
      ...context,
      baselineCommit: (headText !== undefined && entry.head.commit) || undefined,
      acceptance,
      acceptedImports: acceptedImports.filter((each) => each.acceptance > (acceptance ?? -1)),
      project: folder === undefined ? undefined : { folder, revision: this.sendersRevision },
      isEdited: entry.isEdited,
    });
    const [result] = await Promise.all([checking, sent]);
    const unreadable = 'unreadable' in result ? result.unreadable : undefined;
    this.advance(entry, { kind: 'read', text, isReadable: !unreadable });
    // A stale result never replaces a newer one; the change has asked for another check.
    if (document.version !== version || document.isClosed) return;
    const isGone = unreadable?.kind === 'not-a-transcript' && !looksLikeTranscript(text);
    const lastGood = isGone ? undefined : entry.checked;
    Object.assign(entry, { version, unreadable, checked: 'unreadable' in result ? lastGood : result });
    this.changed.fire(document.uri);
  }

  /** A repository that is made, or trusted, after the file was opened is not being watched yet. */
  private followGit(): void {
    for (const { document } of vscode.window.visibleTextEditors)
      void this.byUri.get(document.uri.toString())?.head.look();
  }

  /** Forgets a file once neither the editor nor a preview shows it. A change of language closes nothing. */
  private release(uri: vscode.Uri): void {
    const entry = this.byUri.get(uri.toString());
    if (!entry?.document.isClosed) return;
    if (this.previews.has(uri)) {
      // Loaded again without a tab, so that the preview's warnings describe what is on disk.
      if (uri.scheme === 'file') vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
      return;
    }
    for (const part of [entry.checking, entry.head]) part.dispose();
    this.byUri.delete(uri.toString());
    this.asked.delete(uri.toString());
    this.workers.editing.forget(uri.toString());
    this.changed.fire(uri);
  }
}
