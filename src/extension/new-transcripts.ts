import * as vscode from 'vscode';
import { isCassette, isJsonLines, transcriptTextOf } from '../core';
import { COMPRESSED_FILE } from '../service/preview/formatted-record';
import { command } from './ui';

const SAMPLES = [
  {
    label: 'Support day',
    description: 'support-day.jsonl.gz',
    detail: 'A day of an assistant for five shops. See what a better order of its prompt saves.',
  },
  {
    label: 'Support chat',
    description: 'support-chat.json',
    detail: 'Sixty turns. See what a window saves and forgets.',
  },
  { label: 'Agent loop', description: 'agent-loop.jsonl', detail: 'A request log with two cache misses.' },
  { label: 'Help desk', description: 'help-desk.jsonl', detail: 'A clock in the system prompt spoils every request.' },
  {
    label: 'Claude Code',
    description: 'claude-code.jsonl',
    detail: 'A short coding task. See what fills its context.',
  },
  {
    label: 'Request with breakpoints',
    description: 'request-with-breakpoints.json',
    detail: 'Hover over its markers, then edit the system prompt.',
  },
];

/** As an untitled copy, so that trying things out changes no file. */
async function open(content: string): Promise<void> {
  const document = await vscode.workspace.openTextDocument({
    content,
    language: isCassette(content) ? 'yaml' : isJsonLines(content) ? 'jsonl' : 'jsonc',
  });
  await vscode.window.showTextDocument(document, vscode.ViewColumn.One);
  await vscode.commands.executeCommand('prefixLens.preview', document.uri);
}

export function registerNewTranscripts(extensionUri: vscode.Uri): vscode.Disposable[] {
  return [
    command('openSample', async (name?: string) => {
      const sample =
        SAMPLES.find(({ description }) => description === name) ??
        (await vscode.window.showQuickPick(SAMPLES, { title: 'Open a sample' }));
      if (!sample) return;
      const uri = vscode.Uri.joinPath(extensionUri, 'media', 'samples', sample.description);
      if (COMPRESSED_FILE.test(uri.path)) await vscode.commands.executeCommand('prefixLens.open', uri);
      else await open(new TextDecoder().decode(await vscode.workspace.fs.readFile(uri)));
    }),
    command('newFromClipboard', async () => {
      const text = await vscode.env.clipboard.readText();
      if (text.trim() === '')
        throw new Error('The clipboard is empty. Copy a request body, a list of messages or a log first.');
      await open(transcriptTextOf(text));
    }),
  ];
}
