import * as vscode from 'vscode';
import { DEFAULT_BASE_URL } from '../service/base-url';
import type { Outcome } from '../service/online';
import type { Documents } from './documents';
import { command, inform, withProgress } from './ui';
import type { JobRequest } from './worker/api';
import type { Workers } from './workers';

const KEY_NAME = 'prefixLens.apiKey';

async function show({ sentence, answers }: Outcome): Promise<void> {
  if (!(await inform(sentence, ...(answers ? ['Show Answers'] : [])))) return;
  const document = await vscode.workspace.openTextDocument({ content: answers, language: 'plaintext' });
  await vscode.window.showTextDocument(document, vscode.ViewColumn.One);
}

/** Makes the calls to the API. Each needs a trusted workspace and the user's consent, and goes to the address they set. */
export class Online {
  /** Jobs share calls, so two at once could each pay for the same one. */
  private isBusy = false;

  constructor(
    private readonly secrets: vscode.SecretStorage,
    private readonly workers: Workers,
    private readonly documents: Documents,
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

  async send(request: JobRequest): Promise<Outcome | undefined> {
    if (!vscode.workspace.isTrusted) throw new Error('Nothing is sent from a workspace that you have not trusted.');
    if (this.isBusy) throw new Error('A job is already calling the API. Wait for it to end, or cancel it.');
    this.isBusy = true;
    try {
      const outcome = await this.run(request);
      // The preview shows a verification itself.
      if (outcome && !outcome.verification) void show(outcome);
      return outcome;
    } finally {
      this.workers.preview.call('dropJob', null).catch(() => undefined);
      this.isBusy = false;
      // The status bar shows a count from the API.
      this.documents.checkAll();
    }
  }

  /** Gives the outcome, or undefined if the user says no. */
  private async run(request: JobRequest): Promise<Outcome | undefined> {
    const { preview } = this.workers;
    // The setting's scope is `machine`, so a workspace cannot change it.
    const baseUrl = vscode.workspace.getConfiguration('prefixLens').get<string>('baseUrl') || DEFAULT_BASE_URL;
    const plan = await preview.call('planJob', { ...request, baseUrl });
    if ('outcome' in plan) return { ...plan.outcome, sentence: `Nothing was sent. ${plan.outcome.sentence}` };
    const options = { modal: true, detail: plan.consent };
    if (!(await vscode.window.showWarningMessage('Send to the API?', options, 'Send'))) return undefined;
    const apiKey = (await this.secrets.get(KEY_NAME)) ?? (await this.askForKey());
    if (!apiKey) return undefined;
    return withProgress('Calling the API', (context) =>
      preview.call('runJob', { connection: { apiKey, baseUrl } }, context),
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
