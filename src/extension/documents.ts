import * as vscode from 'vscode';
import { DATA_FILE, looksLikeTranscript, SNIFF_CHARACTERS } from '../core';
import type { Checked, FileContext, Unreadable } from '../service/editor/views';
import { Baseline } from './baseline';
import type { Configuration } from './configuration';
import { Latest } from './latest';
import type { Workers } from './workers';

const TYPING_PAUSE_MS = 60;

/** An open document that is a transcript or a prompt. */
export interface Tracked {
  readonly document: vscode.TextDocument;
  readonly baseline: Baseline;
  /** The last good result. It is stale while `unreadable` is set. */
  checked?: Checked;
  unreadable?: Unreadable;
  /** The version of the document that the two above describe. */
  version?: number;
  isEdited: boolean;
}

/** Keeps each open transcript analysed as it changes, and leaves every other file alone. */
export class Documents implements vscode.Disposable {
  private readonly byUri = new Map<string, Tracked & { readonly checking: Latest }>();
  /** Plain text that the user has asked about, and so is a prompt. */
  private readonly asked = new Set<string>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    private readonly workers: Workers,
    private readonly configuration: Configuration,
  ) {
    const { workspace, window } = vscode;
    const checkAll = (): void => workspace.textDocuments.forEach((document) => void this.consider(document));
    this.subscriptions = [
      this.changed,
      workspace.onDidOpenTextDocument((document) => this.consider(document)),
      workspace.onDidChangeTextDocument(({ document }) => this.consider(document, TYPING_PAUSE_MS)),
      workspace.onDidCloseTextDocument(({ uri }) => this.drop(uri)),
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

  /** Waits for the analysis of the text as it is now. Undefined if it cannot be read, or has changed again. */
  async current(document: vscode.TextDocument): Promise<Checked | undefined> {
    const tracked = this.byUri.get(document.uri.toString());
    await tracked?.checking.settled();
    return tracked?.version === document.version && !tracked.unreadable ? tracked.checked : undefined;
  }

  /** For a command: analyses the document whatever it looks like, and throws if it cannot be read. */
  async demand(document: vscode.TextDocument): Promise<Checked> {
    const uri = document.uri.toString();
    if (!DATA_FILE.test(document.fileName) && ['plaintext', 'markdown'].includes(document.languageId))
      this.asked.add(uri);
    await this.track(document).checking.run();
    const { checked, unreadable } = this.get(document.uri) ?? {};
    if (checked && !unreadable) return checked;
    throw new Error(
      `${unreadable?.position ? `Line ${unreadable.position.line}: ` : ''}${unreadable?.message ?? 'The file changed. Try again.'}`,
    );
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
    tracked.baseline.text = tracked.document.getText();
    tracked.checking.schedule(0);
  }

  dispose(): void {
    for (const subscription of this.subscriptions) subscription.dispose();
    for (const { checking } of this.byUri.values()) checking.dispose();
  }

  private async consider(document: vscode.TextDocument, delayMs = 0): Promise<void> {
    const known = this.byUri.get(document.uri.toString());
    if (known) known.isEdited ||= document.isDirty;
    if (known) return known.checking.schedule(delayMs);
    if (!['file', 'untitled'].includes(document.uri.scheme)) return;
    const mayBeData =
      DATA_FILE.test(document.fileName) || document.isUntitled || document.languageId.startsWith('json');
    const opening = (): string =>
      document.getText(new vscode.Range(0, 0, document.positionAt(SNIFF_CHARACTERS).line + 1, 0));
    const isWanted = (mayBeData && looksLikeTranscript(opening())) || (await this.contextOf(document.uri)).isPrompt;
    if (isWanted && !document.isClosed) this.track(document).checking.schedule(delayMs);
  }

  private track(document: vscode.TextDocument): Tracked & { readonly checking: Latest } {
    const known = this.byUri.get(document.uri.toString());
    if (known) return known;
    const tracked = {
      document,
      baseline: new Baseline(document.getText()),
      isEdited: document.isDirty,
      checking: new Latest((): Promise<void> => this.check(tracked)),
    };
    this.byUri.set(document.uri.toString(), tracked);
    return tracked;
  }

  private async check(tracked: Tracked): Promise<void> {
    const { document, baseline } = tracked;
    if (tracked.version === undefined) await baseline.followGit(document);
    const context = await this.contextOf(document.uri);
    if (document.isClosed) return;
    const { version } = document;
    const { editing } = this.workers;
    const sent = editing.sendText(context.uri, document.getText(), baseline.text);
    const [result] = await Promise.all([editing.call('check', { ...context, isEdited: tracked.isEdited }), sent]);
    // A stale result never replaces a newer one; the change has asked for another check.
    if (document.version !== version || document.isClosed) return;
    const unreadable = 'unreadable' in result ? result.unreadable : undefined;
    const isGone = unreadable?.kind === 'not-a-transcript' && !looksLikeTranscript(document.getText());
    // Text that was never readable warmed no cache, so the first that is becomes the baseline.
    if (!unreadable && !tracked.checked && tracked.version !== undefined) baseline.text = document.getText();
    Object.assign(tracked, {
      version,
      unreadable,
      checked: 'unreadable' in result ? (isGone ? undefined : tracked.checked) : result,
    });
    this.changed.fire(document.uri);
  }

  private async followGit(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    const tracked = document && this.byUri.get(document.uri.toString());
    if (tracked?.checked && (await tracked.baseline.followGit(tracked.document))) tracked.checking.schedule(0);
  }

  private drop(uri: vscode.Uri): void {
    const tracked = this.byUri.get(uri.toString());
    if (!tracked) return;
    tracked.checking.dispose();
    this.byUri.delete(uri.toString());
    this.asked.delete(uri.toString());
    this.workers.editing.forget(uri.toString());
    this.changed.fire(uri);
  }
}
