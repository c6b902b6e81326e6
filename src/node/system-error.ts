import { getSystemErrorMap } from 'node:util';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'There is no such file or folder.',
  ENOTDIR: 'There is no such file or folder: part of the path is a file.',
  EISDIR: 'This is a folder. Name a file in it.',
  EACCES: 'Permission is denied.',
  EPERM: 'Permission is denied.',
};

/** What the system refused, as a sentence with no code or call name in it. Other errors stay as they are. */
export function inPlainWords(error: unknown): unknown {
  if (!(error instanceof Error) || !('errno' in error)) return error;
  const { code = '', errno = 0 } = error as NodeJS.ErrnoException;
  const reason = getSystemErrorMap().get(errno)?.[1] ?? 'no reason given';
  return new Error(CAUSES[code] ?? `The system refuses: ${reason}.`, { cause: error });
}

export function rethrowInPlainWords(error: unknown): never {
  throw inPlainWords(error);
}
