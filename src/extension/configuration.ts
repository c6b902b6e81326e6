import * as vscode from 'vscode';
import { EMPTY_PROBE_FILE, CONFIG_FILE_NAME, KNOWN_MODELS, SettingsError, withSetting } from '../core';
import { nodeFiles } from '../node/files';
import { FileError } from '../service/files/file-error';
import { CONFIGURATION, type FileKind, PROBES } from '../service/files/file-kinds';
import { Project, Projects } from '../service/files/project';
import { saveFile, textToKeep } from '../service/files/save-file';
import { toRange } from './ui';

/** The configuration files of the workspace. A broken one is reported at its line, and counts as empty. */
export class Configuration implements vscode.Disposable {
  private projects = new Projects(nodeFiles);
  private readonly problems = vscode.languages.createDiagnosticCollection('prefix-lens-configuration');
  private readonly watcher = vscode.workspace.createFileSystemWatcher(`**/${CONFIG_FILE_NAME}`);
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor() {
    for (const on of [this.watcher.onDidCreate, this.watcher.onDidChange, this.watcher.onDidDelete])
      on((uri) => this.reload(uri));
  }

  async projectOf(uri: vscode.Uri): Promise<Project> {
    const start = uri.scheme === 'file' ? uri : vscode.workspace.workspaceFolders?.[0]?.uri;
    try {
      return start ? await this.projects.of(start.fsPath) : new Project(nodeFiles.paths);
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      const range =
        error.cause instanceof SettingsError ? toRange(error.cause.problem.range) : new vscode.Range(0, 0, 0, 0);
      this.problems.set(vscode.Uri.file(error.file), [
        Object.assign(new vscode.Diagnostic(range, error.cause.message), { source: 'Prefix Lens' }),
      ]);
      return new Project(nodeFiles.paths);
    }
  }

  /** Asks which catalogue model an unknown one is like, and writes the answer to the configuration. */
  async treatModelAs(model: string, near: vscode.Uri): Promise<void> {
    const items = KNOWN_MODELS.filter(({ price }) => price).map(({ name, id }) => ({ label: name, description: id }));
    const picked = await vscode.window.showQuickPick(items, {
      title: `Treat ${model} as`,
      placeHolder: `The choice is saved in ${CONFIG_FILE_NAME}`,
    });
    if (!picked) return;
    const { file } = await this.projectOf(near);
    const folder = (
      vscode.workspace.getWorkspaceFolder(near) ??
      (near.scheme === 'file' ? undefined : vscode.workspace.workspaceFolders?.[0])
    )?.uri;
    const target = file ? vscode.Uri.file(file) : folder && vscode.Uri.joinPath(folder, CONFIG_FILE_NAME);
    if (!target) throw new Error(`Put a ${CONFIG_FILE_NAME} in a folder above this file first.`);
    await changeSetting(target, CONFIGURATION, ['models', model, 'treatAs'], picked.description);
    this.reload(target);
  }

  dispose(): void {
    for (const part of [this.problems, this.watcher, this.changed]) part.dispose();
  }

  private reload(uri: vscode.Uri): void {
    this.projects = new Projects(nodeFiles);
    this.problems.clear();
    void this.projectOf(uri);
    this.changed.fire();
  }
}

/** Sets one value in a versioned file, which it makes if need be. */
export async function changeSetting(
  uri: vscode.Uri,
  kind: FileKind,
  path: readonly (string | number)[],
  value: unknown,
): Promise<void> {
  const file = uri.fsPath;
  // The user's unsaved edits are the editor's to write, and would conflict with a file that changed under them.
  const edited = vscode.workspace.textDocuments.find((open) => open.isDirty && open.uri.toString() === uri.toString());
  if (edited && !(await edited.save())) throw new Error(`${file} could not be written.`);
  const text = (await textToKeep(nodeFiles, file, kind)) ?? (kind === PROBES ? EMPTY_PROBE_FILE : undefined);
  await saveFile(nodeFiles, file, kind, withSetting(text, path, value));
}
