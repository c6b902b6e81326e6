import * as vscode from 'vscode';
import type { HoverText } from '../service/editor/views';
import type { Documents } from './documents';
import { ANY_DOCUMENT, plainMarkdown, toRange } from './ui';
import type { Workers } from './workers';

const MOST_HIGHLIGHTED_CHARACTERS = 80;

export function registerHover(documents: Documents, workers: Workers): vscode.Disposable {
  return vscode.languages.registerHoverProvider(ANY_DOCUMENT, {
    async provideHover(document, position) {
      if (!(await documents.current(document))) return undefined;
      const found = await workers.editing.call('hover', {
        uri: document.uri.toString(),
        offset: document.offsetAt(position),
      });
      return toHover(found, document, position);
    },
  });
}

export function toHover(
  found: HoverText | undefined,
  document: vscode.TextDocument,
  position: vscode.Position,
): vscode.Hover | undefined {
  if (!found) return undefined;
  // The hover opens at the start of its range, which for a long block is off the screen.
  const range = toRange(found.range);
  const word = document.getWordRangeAtPosition(position, /\w{1,40}/) ?? new vscode.Range(position, position);
  const isShort = range.isSingleLine && range.end.character - range.start.character < MOST_HIGHLIGHTED_CHARACTERS;
  return new vscode.Hover(
    found.sections.map(({ title, lines }) => plainMarkdown(title, lines)),
    isShort ? range : word,
  );
}
