import * as vscode from 'vscode';
import { type ChangedText, countOf, excerptOf } from '../core';
import type { SourcePlace } from '../service/locate';
import { columnBeside, inform, toRange, withProgress, workspaceFolderPaths } from './ui';
import type { Workers } from './workers';

const BESIDE = 'only the text beside the change';

/** Opens the string that produced one of the changed texts of `log`, beside the preview. */
export async function showInSource(
  texts: readonly ChangedText[],
  log: vscode.Uri,
  preview: vscode.WebviewPanel,
  workers: Workers,
): Promise<void> {
  const folders = workspaceFolderPaths();
  if (folders.length === 0)
    return void inform('Open the folder of your application, so that its source can be searched.');
  const located = await withProgress('Looking for the source of this text', (context) =>
    workers.preview.call('locate', { folders, texts, log: log.fsPath }, context).catch((error: unknown) => {
      if (!context.signal.aborted) throw error;
    }),
  );
  if (!located) return;
  const places = [...new Map(located.places.flat().map((place) => [labelOf(place), place])).values()];
  if (places.length === 0) {
    const { before, changed } = texts[0] ?? { before: '', changed: '' };
    const words = excerptOf((before.split('\n').at(-1) ?? '').slice(-40) + changed, 70);
    return void inform(
      `No string in this workspace holds the words around “${words}” (${countOf(located.searchedFiles, 'file')} searched). The text may come from a library, a database or another project.`,
    );
  }
  const place = places.length === 1 ? places[0] : await pickAmong(places);
  if (!place) return;
  await vscode.window.showTextDocument(vscode.Uri.file(place.file), {
    viewColumn: columnBeside(preview),
    selection: toRange(place.range),
  });
  if (place.kind === 'beside') void inform(`This is ${BESIDE}. Look for where it is joined to the text that changes.`);
}

function labelOf({ file, range }: SourcePlace): string {
  return `${vscode.workspace.asRelativePath(file)}:${range.start.line}`;
}

async function pickAmong(places: readonly SourcePlace[]): Promise<SourcePlace | undefined> {
  // The list would draw `$(name)` as an icon.
  const asText = (text: string): string => text.replaceAll('$(', '\\$(');
  const items = places.map((place) => ({
    place,
    label: asText(labelOf(place)),
    description: place.kind === 'beside' ? BESIDE : undefined,
    detail: asText(place.excerpt),
  }));
  const title = `${places.length} strings may have produced this text`;
  return (await vscode.window.showQuickPick(items, { title, placeHolder: 'Pick one to open', matchOnDetail: true }))
    ?.place;
}
