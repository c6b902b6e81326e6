import * as vscode from 'vscode';
import type { ExportFormat, SourceRange } from '../../core';
import { type Actions, QUERY_PARAMS } from '../../protocol';
import type { CallContext, Handlers } from '../../rpc';
import { messageOf } from '../../service/errors';
import { AS_RECORDED } from '../../service/preview/as-recorded';
import type { OnlineJob, Queries, Selection } from '../../service/preview/questions';
import { openProbes } from '../probes';
import { toRange, warn } from '../ui';
import { connectPanel } from './panel';
import type { Services } from './services';
import type { TranscriptSource } from './transcript-source';

const LANGUAGES: Readonly<Record<ExportFormat, string>> = { csv: 'plaintext', json: 'json', markdown: 'markdown' };

export class TranscriptPreview {
  private selection: Selection = { scenario: AS_RECORDED };

  constructor(
    readonly panel: vscode.WebviewPanel,
    private readonly source: TranscriptSource,
    private readonly services: Services,
  ) {
    const uri = source.uri.toString();
    const forwarded = Object.keys(QUERY_PARAMS).map((method) => [
      method,
      (params: unknown, context: CallContext) =>
        services.workers.preview.call('query', { uri, method: method as keyof Queries, params }, context),
    ]);
    const rpc = connectPanel(panel, services.extensionUri, {
      ...(Object.fromEntries(forwarded) as Handlers<Queries>),
      ...this.actions(),
    });
    source.onDidChange(() => rpc.call('update', source.status).catch(() => undefined));
    panel.onDidDispose(() => source.dispose());
  }

  async send(job: OnlineJob): Promise<void> {
    try {
      await this.services.online.send({ ...this.selection, uri: this.source.uri.toString(), job });
    } catch (error) {
      warn(messageOf(error));
    }
    // What was done before a failure is kept, and shown.
    await this.source.refresh();
  }

  private actions(): Partial<Handlers<Actions>> {
    const { source, services } = this;
    const { preview } = services.workers;
    const uri = source.uri.toString();
    return {
      ready: () => source.status,
      select: (selection) => {
        this.selection = selection;
      },
      reveal: (range) => this.reveal(range),
      openBody: async ({ asDiff, ...selection }) =>
        services.bodies.show(await preview.call('bodies', { ...selection, uri }), asDiff),
      async exportComparison(params, context) {
        const content = await preview.call('exportComparison', { ...params, uri }, context);
        const document = await vscode.workspace.openTextDocument({ content, language: LANGUAGES[params.format] });
        await vscode.window.showTextDocument(document, vscode.ViewColumn.One);
      },
      copy: async (text) => copy(text),
      send: (job) => this.send(job),
      async run(name) {
        if (name === 'openProbes') return openProbes(source.uri);
        if (name === 'acceptBaseline') return services.documents.acceptBaseline(source.uri);
        const overview = await preview.call('query', {
          uri,
          method: 'overview',
          params: AS_RECORDED,
        });
        await services.configuration.treatModelAs((overview as ReturnType<Queries['overview']>).modelId, source.uri);
      },
      plan: async (params) =>
        preview.call('plan', { ...params, config: (await services.configuration.projectOf(source.uri)).config }),
    };
  }

  /** `vscode.open` also takes files that are too large to be handed to extensions. */
  private async reveal(range: SourceRange): Promise<void> {
    const { uri } = this.source;
    const shown = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
    const beside = this.panel.viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
    const { start, end } = toRange(range);
    // The editor scrolls to the end of a selection, so of a long block only the start is selected.
    const selection =
      range.end.offset - range.start.offset > 400 ? new vscode.Range(start, start) : new vscode.Range(start, end);
    await vscode.commands.executeCommand('vscode.open', uri, {
      viewColumn: shown?.viewColumn ?? beside,
      selection,
      preserveFocus: true,
    });
  }
}

export async function copy(text: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  vscode.window.setStatusBarMessage('Copied', 2000);
}
