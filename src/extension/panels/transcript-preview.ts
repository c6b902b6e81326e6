import * as vscode from 'vscode';
import type { ExportFormat, SourceRange } from '../../core';
import { type Actions, type Destination, QUERY_PARAMS, type Status } from '../../protocol';
import type { CallContext, Handlers } from '../../rpc';
import { messageOf } from '../../service/errors';
import { AS_RECORDED } from '../../service/preview/as-recorded';
import type { OnlineJob, Queries, Selection } from '../../service/preview/questions';
import { openProbes, saveProbe } from '../probes';
import { showInSource } from '../show-in-source';
import { columnBeside, copy, toRange, warn } from '../ui';
import { exportPage } from './export-page';
import { connectPanel, VIEW_TYPE } from './panel';
import type { Services } from './services';
import { holdsRecipe, ship } from './ship';
import type { TranscriptSource } from './transcript-source';

const MOST_SELECTED_CHARACTERS = 400;
const LANGUAGES: Readonly<Record<ExportFormat, string>> = { csv: 'plaintext', json: 'json', markdown: 'markdown' };

export class TranscriptPreview {
  private selection: Selection = { scenario: AS_RECORDED };
  private destination: Status['destination'];
  private readonly update: () => void;

  constructor(
    readonly panel: vscode.WebviewPanel,
    readonly source: TranscriptSource,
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
    this.update = () => void rpc.call('update', this.status).catch(() => undefined);
    const name = (): void => {
      panel.title = panel.viewType === VIEW_TYPE ? `Preview ${source.title}` : source.title;
    };
    name();
    const subscription = vscode.Disposable.from(
      source.onDidChange(this.update),
      source.onDidChange(name),
      source.onDidDiscard(() => panel.dispose()),
    );
    panel.onDidDispose(() => subscription.dispose());
  }

  private get status(): Status {
    return { ...this.source.status, destination: this.destination };
  }

  goTo(destination: Destination): void {
    this.destination = { ...destination, serial: (this.destination?.serial ?? 0) + 1 };
    this.update();
  }

  async send(job: OnlineJob): Promise<void> {
    const outcome = await this.services.online
      .send({ ...this.selection, uri: this.source.uri.toString(), job })
      .catch((error: unknown) => warn(messageOf(error)));
    // What was done before a failure is kept, and shown.
    await this.source.refresh();
    if (outcome && job === 'ask') this.goTo({ showsAnswers: true });
  }

  private actions(): Partial<Handlers<Actions>> {
    const { source, services } = this;
    const { preview } = services.workers;
    const uri = source.uri.toString();
    return {
      ready: () => this.status,
      firstPass: () => source.firstPass,
      select: (selection) => {
        this.selection = selection;
      },
      reveal: (range) => this.reveal(range),
      showInSource: (texts) => showInSource(texts, source.uri, this.panel, services.workers),
      openBody: async ({ asDiff, ...selection }) =>
        services.bodies.show(await preview.call('bodies', { ...selection, uri }), asDiff, selection.againstIndex),
      async exportComparison(params, context) {
        const content = await preview.call('exportComparison', { ...params, uri }, context);
        const document = await vscode.workspace.openTextDocument({ content, language: LANGUAGES[params.format] });
        await vscode.window.showTextDocument(document, vscode.ViewColumn.One);
      },
      exportPage: () => exportPage(services, source.uri),
      copy,
      addProbe: (probe) => saveProbe(source.uri, probe).then(() => true),
      ship: (order) => ship(order, source.uri, services),
      holdsRecipe,
      send: (job) => this.send(job),
      verify: async ({ withAnswers, ...question }) =>
        (await services.online.send({ ...question, uri, job: withAnswers ? 'verifyAnswers' : 'verify' }))?.verification,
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

  /** Shows the file's text beside the preview. Unlike `showTextDocument`, the command also takes files that are too large for extensions. */
  private async reveal(wanted: SourceRange | null): Promise<void> {
    const { uri, range } = wanted
      ? await this.services.records.placeOf(this.source.uri, wanted)
      : { uri: this.source.uri, range: null };
    const shown = vscode.window.visibleTextEditors.find(({ document }) => document.uri.toString() === uri.toString());
    // The editor scrolls to the end of a selection, so of a long block only the start is selected.
    const isLong = range !== null && range.end.offset - range.start.offset > MOST_SELECTED_CHARACTERS;
    await vscode.commands.executeCommand('vscode.openWith', uri, 'default', {
      viewColumn: shown?.viewColumn ?? columnBeside(this.panel),
      selection: range ? toRange(isLong ? { ...range, end: range.start } : range) : undefined,
      preserveFocus: true,
      // Each formatted record takes the tab of the one before.
      preview: uri !== this.source.uri,
    });
  }
}
