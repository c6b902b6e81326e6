import type * as vscode from 'vscode';
import type { Services } from './services';
import { TranscriptPreview } from './transcript-preview';
import { TranscriptSource } from './transcript-source';

/** The open previews. Those of one file share a source, since the worker keeps one copy of each file. */
export class Previews {
  private readonly open = new Set<TranscriptPreview>();

  constructor(private readonly services: Services) {}

  of(uri: vscode.Uri): TranscriptPreview[] {
    return [...this.open].filter(({ source }) => source.uri.toString() === uri.toString());
  }

  get active(): TranscriptPreview | undefined {
    return [...this.open].find(({ panel }) => panel.active);
  }

  /** Starts to read the file, unless another preview has. */
  attachFile(panel: vscode.WebviewPanel, uri: vscode.Uri): TranscriptPreview {
    const shared = this.of(uri)[0]?.source;
    const preview = this.attach(panel, shared ?? new TranscriptSource(uri, this.services));
    if (!shared) void preview.source.refresh();
    return preview;
  }

  attach(panel: vscode.WebviewPanel, source: TranscriptSource): TranscriptPreview {
    const preview = new TranscriptPreview(panel, source, this.services);
    this.open.add(preview);
    this.services.openPreviews.add(panel, source);
    panel.onDidDispose(() => {
      this.open.delete(preview);
      if (this.of(source.uri).length === 0) source.dispose();
    });
    return preview;
  }
}
