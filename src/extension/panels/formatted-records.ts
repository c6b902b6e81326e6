import path from 'node:path';
import * as vscode from 'vscode';
import type { SourceRange } from '../../core';
import { toHover } from '../hover';
import type { Workers } from '../workers';

const SCHEME = 'prefix-lens-record';

/** Records whose lines are too long for the editor to draw, as read-only documents with the hovers of their file. */
export class FormattedRecords {
  private readonly texts = new Map<string, string>();
  private serial = 0;

  constructor(private readonly workers: Workers) {}

  register(): vscode.Disposable[] {
    const { preview } = this.workers;
    return [
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: (uri) => this.texts.get(uri.toString()) ?? '',
      }),
      vscode.languages.registerHoverProvider(
        { scheme: SCHEME },
        {
          async provideHover(document, position) {
            const place = { uri: document.uri.toString(), offset: document.offsetAt(position) };
            return toHover(await preview.call('hover', place), document, position);
          },
        },
      ),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (this.texts.delete(uri.toString())) preview.forget(uri.toString());
      }),
    ];
  }

  /** Where to show a place of a file in the preview: in its formatted record, or else in the file itself. */
  async placeOf(file: vscode.Uri, range: SourceRange): Promise<{ uri: vscode.Uri; range: SourceRange }> {
    // As JSON Lines it is coloured, and its broken strings are not reported as errors.
    const name = `Line ${range.start.line} of ${path.basename(file.path).replace(/\.jsonl(\.\w+)?$/i, '')}.jsonl`;
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: String(this.serial++) });
    const record = await this.workers.preview.call('formatRecord', {
      uri: file.toString(),
      range,
      recordUri: uri.toString(),
    });
    if (!record) return { uri: file, range };
    this.texts.set(uri.toString(), record.text);
    return { uri, range: record.range };
  }
}
