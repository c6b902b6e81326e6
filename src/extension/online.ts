import * as vscode from 'vscode';
import { DEFAULT_BASE_URL } from '../service/online';
import { command, inform, withProgress } from './ui';
import type { JobRequest } from './worker/api';
import type { Workers } from './workers';

const KEY_NAME = 'prefixLens.apiKey';

/** The only way out of the machine: a trusted workspace, the user's own address, and a yes each time. */
export class Online {
  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly workers: Workers,
  ) {}

  register(): vscode.Disposable[] {
    return [
      command('setApiKey', () => this.askForKey()),
      command('clearApiKey', async () => {
        await this.secrets.delete(KEY_NAME);
        void inform('The API key was removed.');
      }),
    ];
  }

  async send(request: JobRequest): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error('Nothing is sent from a workspace that you have not trusted.');
    // The setting's scope is `machine`, so a workspace cannot change it.
    const baseUrl = vscode.workspace.getConfiguration('prefixLens').get<string>('baseUrl') || DEFAULT_BASE_URL;
    const consent = await this.workers.preview.call('describeJob', { ...request, baseUrl });
    if (consent === undefined) return void inform('Nothing needs to be sent: the results are already here.');
    if (!(await vscode.window.showWarningMessage('Send to the API?', { modal: true, detail: consent }, 'Send'))) return;
    const apiKey = (await this.secrets.get(KEY_NAME)) ?? (await this.askForKey());
    if (!apiKey) return;
    await withProgress('Calling the API', (context) =>
      this.workers.preview.call('runJob', { ...request, connection: { apiKey, baseUrl } }, context),
    );
  }

  private async askForKey(): Promise<string | undefined> {
    const options = {
      title: 'Anthropic API key',
      prompt: "It is kept in the editor's secret storage.",
      password: true,
      ignoreFocusOut: true,
    };
    const key = (await vscode.window.showInputBox(options))?.trim();
    if (key) await this.secrets.store(KEY_NAME, key);
    return key;
  }
}
