import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { LIMITS } from '../core';
import { decode } from './encoding';

async function git(folder: string, ...args: string[]): Promise<string> {
  const options = { cwd: folder, maxBuffer: LIMITS.fileBytes, encoding: 'buffer' } as const;
  return decode((await promisify(execFile)('git', args, options)).stdout);
}

export async function resolveCommit(file: string, revision: string): Promise<string> {
  const args = ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`];
  const commit = await git(path.dirname(file), ...args).catch(({ code }: NodeJS.ErrnoException) => {
    if (code === 'ENOENT') throw new Error('git is not installed, or not on the PATH.');
    throw new Error(`git knows no revision "${revision}" here. In CI, fetch it first.`);
  });
  return commit.trim();
}

/** The folder in which git keeps HEAD for this file; undefined outside a repository. */
export function gitFolderOf(file: string): Promise<string | undefined> {
  return git(path.dirname(file), 'rev-parse', '--absolute-git-dir').then(
    (folder) => folder.trim(),
    () => undefined,
  );
}

function blobAt(folder: string, commit: string, name: string): Promise<string | undefined> {
  return git(folder, 'cat-file', 'blob', `${commit}:${name}`).catch(() => undefined);
}

export function textUnderSameName(file: string, commit: string): Promise<string | undefined> {
  return blobAt(path.dirname(file), commit, `./${path.basename(file)}`);
}

export async function textAtCommit(file: string, commit: string): Promise<string | undefined> {
  const folder = path.dirname(file);
  const text = await textUnderSameName(file, commit);
  if (text !== undefined) return text;
  const name = (await git(folder, 'rev-parse', '--show-prefix')).trim() + path.basename(file);
  // Each rename is a status, the old name and the new.
  const fields = (
    await git(folder, 'diff', '--name-status', '-z', '--diff-filter=R', '--find-renames', '--no-relative', commit)
  ).split('\0');
  const oldName = fields.find((_, index) => index % 3 === 1 && fields[index + 1] === name);
  return oldName === undefined ? undefined : blobAt(folder, commit, oldName);
}
