import { access, constants, stat } from 'node:fs/promises';
import path from 'node:path';
import { isStdin } from '../../service/host';
import { checkIsLog } from '../log-kind';

/** Throws if lines of JSON would spoil the file, as they would a packed log or a program that was named by mistake. */
export async function checkTakesLog(file: string): Promise<void> {
  if (isStdin(file) || /\.gz$/i.test(file))
    throw new Error(`A log is written as plain text to a file, so --out cannot be ${file}. Name a .jsonl file.`);
  await checkIsLog(file);
}

/** Throws what is sure to keep the log from being written. It makes no file or folder. */
export async function checkIsWritable(file: string): Promise<void> {
  if ((await stat(file).catch(() => undefined))?.isDirectory()) throw new Error('This is a folder. Name a file in it.');
  await checkNearest(path.resolve(file));
}

function checkNearest(place: string): Promise<void> {
  return access(place, constants.W_OK).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT' || path.dirname(place) === place) throw error;
    return checkNearest(path.dirname(place));
  });
}
