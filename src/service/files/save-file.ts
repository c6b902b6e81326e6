import type { Files } from '../host';
import { inFile } from './file-error';
import type { FileKind } from './file-kinds';

/** What a file holds before it is written; undefined if it is new, blank or a stream. Refuses one of another kind. */
export function textToKeep(files: Files, file: string, kind: FileKind): Promise<string | undefined> {
  return inFile(file, async () => {
    const text = files.isStored(file) ? await files.readText(file) : '';
    const isBlank = text.trim() === '';
    if (isBlank && (kind.mayBeNamed?.(file) ?? true)) return undefined;
    if (!isBlank && kind.recognises(text, file)) return text;
    throw new Error(`This file is not ${kind.name}, so it was left as it is.`);
  });
}

/** Writes a file whole or not at all, and only over one of its own kind. */
export async function saveFile(files: Files, file: string, kind: FileKind, text: string): Promise<void> {
  const isNew = (await textToKeep(files, file, kind)) === undefined;
  await inFile(file, () => (isNew ? files.write(file, text) : files.rewrite(file, text)));
}

/** Adds to a file of its own kind, on a new line. */
export async function appendToFile(files: Files, file: string, kind: FileKind, text: string): Promise<void> {
  const isNew = (await textToKeep(files, file, kind)) === undefined;
  await inFile(file, () => files.append(file, isNew ? text : `\n${text}`));
}
