import { mkdir, writeFile } from 'node:fs/promises';
import { existsSync, unwatchFile, watchFile } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { parseUpstream, upstreamIn, VENDOR_APIS } from '../node/proxy/upstream';
import { messageOf } from '../service/errors';
import { command } from './ui';

const REMEMBERED = 'lastRecording';
const POLL_MS = 500;

interface RecordedCommand {
  readonly commandLine: string;
  readonly variable: string;
  readonly upstream: string;
}

/** Runs `prefix-lens record` in a terminal, and opens its log as soon as there is one. */
export function registerRecordCommand({ extensionUri, workspaceState }: vscode.ExtensionContext): vscode.Disposable {
  return command('recordCommand', async () => {
    if (!vscode.workspace.isTrusted) throw new Error('Recording runs a command, so it needs a trusted workspace.');
    const folder = await chooseFolder();
    const recording = folder && (await ask(workspaceState.get<RecordedCommand>(REMEMBERED)));
    if (!folder || !recording) return;
    await workspaceState.update(REMEMBERED, recording);
    const log = await newLogIn(folder.uri.fsPath);
    const cli = vscode.Uri.joinPath(extensionUri, 'dist', 'cli.js').fsPath;
    const args = [
      cli,
      'record',
      '--out',
      log,
      '--env',
      recording.variable,
      '--upstream',
      recording.upstream,
      '--shell',
      '--',
      recording.commandLine,
    ];
    // The editor's own program runs as Node.js with this, so the user need not have Node.js.
    const execution = new vscode.ProcessExecution(process.execPath, args, { env: { ELECTRON_RUN_AS_NODE: '1' } });
    const task = new vscode.Task(
      { type: 'process' },
      folder,
      `Record ${path.parse(log).name}`,
      'Prefix Lens',
      execution,
      [],
    );
    task.presentationOptions = { echo: false, focus: true, clear: true, showReuseMessage: false };
    openOnFirstCall(path.join(folder.uri.fsPath, log), task);
    await vscode.tasks.executeTask(task);
  });
}

async function chooseFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error('Open the folder in which the command is to run, and try again.');
  return folders.length === 1 ? folders[0] : vscode.window.showWorkspaceFolderPick();
}

async function ask(last: RecordedCommand | undefined): Promise<RecordedCommand | undefined> {
  const commandLine = await vscode.window.showInputBox({
    title: 'Record a Command (1 of 3)',
    prompt: 'The command that runs your program.',
    placeHolder: 'python agent.py',
    value: last?.commandLine,
    ignoreFocusOut: true,
  });
  if (!commandLine?.trim()) return undefined;
  const apis = VENDOR_APIS.map(({ name, variable }) => ({ label: name, description: variable }));
  const api = await vscode.window.showQuickPick(
    apis.toSorted((a, b) => Number(b.description === last?.variable) - Number(a.description === last?.variable)),
    {
      title: 'Record a Command (2 of 3)',
      placeHolder: 'The API that your program calls. It must take its base URL from this variable.',
      ignoreFocusOut: true,
    },
  );
  if (!api) return undefined;
  const variable = api.description;
  const upstream = await vscode.window.showInputBox({
    title: 'Record a Command (3 of 3)',
    prompt: "Where the program's calls are passed on to, with its key. Change this only if you use a gateway.",
    value: last?.variable === variable ? last.upstream : upstreamIn([variable], process.env),
    validateInput: objectionTo,
    ignoreFocusOut: true,
  });
  return upstream === undefined ? undefined : { commandLine, variable, upstream };
}

function objectionTo(upstream: string): string | undefined {
  try {
    parseUpstream(upstream);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Relative to the workspace. A log holds prompts, so its folder keeps itself out of git. */
async function newLogIn(root: string): Promise<string> {
  const folder = path.join('.prefix-lens', 'recordings');
  if (await mkdir(path.join(root, folder), { recursive: true }))
    await writeFile(path.join(root, folder, '.gitignore'), '*\n');
  return path.join(folder, `${new Date().toISOString().slice(0, 19).replaceAll(':', '-')}.jsonl`);
}

function openOnFirstCall(log: string, task: vscode.Task): void {
  const ended = vscode.tasks.onDidEndTask(({ execution }) => execution.task.name === task.name && finish());
  const onChange = ({ size }: { size: number }): unknown => size > 0 && finish();
  watchFile(log, { interval: POLL_MS, persistent: false }, onChange);

  function finish(): void {
    ended.dispose();
    unwatchFile(log, onChange);
    if (existsSync(log)) void vscode.commands.executeCommand('prefixLens.open', vscode.Uri.file(log));
  }
}
