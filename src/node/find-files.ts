import { existsSync } from 'node:fs';
import { open, readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { looksLikeTranscript, ReadError, SNIFF_CHARACTERS } from '../core';
import { ancestorsOf, type Projects } from './project';
import { FileError, inFile, readTextIfThere } from './transcript-file';

export interface FoundFile {
  readonly file: string;
  /** The user named it. Trouble with it is then an error, where a file found in a folder is listed or passed over. */
  readonly isNamed: boolean;
}

interface IgnoreRules {
  readonly folder: string;
  readonly rules: Ignore;
}

const NEVER_ENTERED = new Set(['.git', 'node_modules']);

/** The named files, and in the named folders those that seem to be transcripts or prompts. Links are not followed. */
export async function findFiles(
  paths: readonly string[],
  projects: Projects,
  signal?: AbortSignal,
): Promise<FoundFile[]> {
  const found = new Map<string, FoundFile>();
  async function walk(folder: string, inherited: readonly IgnoreRules[]): Promise<void> {
    const rules = [...inherited, ...(await ignoreRulesIn(folder))];
    const project = await projects.of(folder);
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      signal?.throwIfAborted();
      const file = path.join(folder, entry.name);
      if (NEVER_ENTERED.has(entry.name) || isIgnored(file, entry.isDirectory(), rules)) continue;
      if (entry.isDirectory()) await walk(file, rules);
      else if (entry.isFile() && project.covers(file) && !found.has(path.resolve(file))) {
        if (project.isPrompt(file) || (await mayBeTranscript(file)))
          found.set(path.resolve(file), { file, isNamed: false });
      }
    }
  }
  for (const named of paths) {
    if ((await inFile(named, () => stat(named))).isDirectory()) await walk(named, await rulesAbove(named));
    else found.set(path.resolve(named), { file: named, isNamed: true });
  }
  return [...found.values()];
}

/** Reads each file in turn. Files found in a folder that turn out to be something else are passed over in silence. */
export async function readEach<Result>(
  files: readonly FoundFile[],
  read: (found: FoundFile, index: number) => Promise<Result>,
  signal?: AbortSignal,
): Promise<{ results: Result[]; unreadable: FileError[] }> {
  const results: Result[] = [];
  const unreadable: FileError[] = [];
  for (const [index, found] of files.entries()) {
    signal?.throwIfAborted();
    try {
      results.push(await inFile(found.file, () => read(found, index)));
    } catch (error) {
      if (found.isNamed || signal?.aborted || !(error instanceof FileError)) throw error;
      if (!(error.cause instanceof ReadError && error.cause.kind === 'not-a-transcript')) unreadable.push(error);
    }
  }
  return { results, unreadable };
}

export async function readOpening(file: string): Promise<string> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(SNIFF_CHARACTERS));
    return buffer.toString('utf8', 0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** One that cannot be opened is kept, so that it is listed with its cause. */
function mayBeTranscript(file: string): Promise<boolean> {
  return readOpening(file).then(looksLikeTranscript, () => true);
}

async function ignoreRulesIn(folder: string): Promise<IgnoreRules[]> {
  const text = await readTextIfThere(path.join(folder, '.gitignore'));
  return text === undefined ? [] : [{ folder, rules: ignore().add(text) }];
}

/** The rules between the repository's root and a folder. A folder that they ignore was named on purpose, so is exempt. */
async function rulesAbove(folder: string): Promise<IgnoreRules[]> {
  const ancestors = ancestorsOf(folder);
  const rootIndex = ancestors.findIndex((ancestor) => existsSync(path.join(ancestor, '.git')));
  const rules = (
    await Promise.all(
      ancestors
        .slice(1, rootIndex + 1)
        .reverse()
        .map(ignoreRulesIn),
    )
  ).flat();
  return isIgnored(folder, true, rules) ? [] : rules;
}

function isIgnored(file: string, isFolder: boolean, rules: readonly IgnoreRules[]): boolean {
  return rules.reduce((was, { folder, rules: own }) => {
    const { ignored, unignored } = own.test(
      path.relative(folder, file).split(path.sep).join('/') + (isFolder ? '/' : ''),
    );
    return ignored || (was && !unignored);
  }, false);
}
