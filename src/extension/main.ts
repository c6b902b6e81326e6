import type * as vscode from 'vscode';
import { AcceptedEdits } from './accepted-edits';
import { Configuration } from './configuration';
import { registerDiagnostics } from './diagnostics';
import { Documents } from './documents';
import { registerFixes } from './fixes';
import { registerHover } from './hover';
import { registerLanguageModelTools } from './language-model-tools';
import { registerMarks } from './marks';
import { registerNewTranscripts } from './new-transcripts';
import { Online } from './online';
import { OpenPreviews } from './open-previews';
import { registerPanels } from './panels';
import { FormattedRecords } from './panels/formatted-records';
import { RenderedBodies } from './panels/rendered-bodies';
import { registerProbes } from './probes';
import { registerRecordCommand } from './record-command';
import { registerStatusBar } from './status-bar';
import { registerTranscriptsView } from './transcripts-view';
import { Workers } from './workers';
import { WorkspaceFindings } from './workspace-findings';

export function activate(context: vscode.ExtensionContext): void {
  const { extensionUri } = context;
  const workers = new Workers(context);
  const configuration = new Configuration();
  const openPreviews = new OpenPreviews();
  const documents = new Documents(workers, configuration, openPreviews, new AcceptedEdits(context.workspaceState));
  const online = new Online(context.secrets, workers, documents);
  const bodies = new RenderedBodies();
  const records = new FormattedRecords(workers);
  const services = { extensionUri, workers, documents, configuration, online, bodies, records, openPreviews };
  context.subscriptions.push(
    workers,
    configuration,
    openPreviews,
    documents,
    ...online.register(),
    ...bodies.register(),
    ...records.register(),
    ...registerDiagnostics(documents, new WorkspaceFindings(workers, configuration), extensionUri),
    ...registerFixes(documents, workers, configuration),
    registerHover(documents, workers),
    ...registerMarks(documents, extensionUri),
    ...registerStatusBar(documents, openPreviews, workers),
    ...registerPanels(services),
    registerProbes(),
    ...registerLanguageModelTools(context, workers),
    registerRecordCommand(context),
    ...registerTranscriptsView(workers, context.globalState),
    ...registerNewTranscripts(extensionUri),
  );
}
