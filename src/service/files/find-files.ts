import { ReadError } from '../../core/readers/read-error';
import { looksLikeTranscript } from '../../core/readers/sniff';
import { type Files, type FolderEntry, isStdin, type TextStream } from '../host';
import { isApplicationSource } from '../source/find-source';
import { partOf, type Watch } from '../watch';
import type { Workspace } from '../workspace';
import { FileError, inFile } from './file-error';
import { Gitignore } from './gitignore';
import { subagentLogsOf } from './read-file';
import { namesUnreadLog, refuseUnreadLog } from '../../core/readers/unsupported';

export interface FoundFile {
  readonly file: string;
  /** The user named it. Trouble with it is then an error, where a file found in a folder is listed or passed over. */
  readonly isNamed: boolean;
}

interface Search {
  /** For files that are checked in. A search for logs leaves it off, since git mostly ignores them. */
  readonly followsGitignore?: boolean;
  /** Application code that builds requests is wanted too. */
  readonly findsSource?: boolean;
  /** Files are taken by their names. Whoever reads them must pass over those that are no transcripts. */
  readonly opensNothing?: boolean;
  readonly signal?: AbortSignal;
}

const NEVER_ENTERED = new Set(['.git', 'node_modules']);

/** The named files, and in the named folders those that seem to be transcripts or prompts. Links are not followed. */
export async function findFiles(
  { host: { files }, projects }: Workspace,
  paths: readonly string[],
  { followsGitignore, findsSource, opensNothing, signal }: Search = {},
): Promise<{ found: FoundFile[]; unreadableFolders: FileError[] }> {
  const found = new Map<string, FoundFile>();
  const unreadableFolders: FileError[] = [];
  const keyOf = (file: string): string => (isStdin(file) ? '-' : files.paths.resolve(file));

  async function walk(root: string, folder: string, outer: Gitignore | undefined): Promise<void> {
    const [project, gitignore] = [await projects.of(folder), await outer?.enter(folder)];
    const entries = await files.list(folder).catch((error: Error): FolderEntry[] => {
      if (paths.includes(folder)) throw new FileError(folder, error);
      if (!project.excludesFolder(folder)) unreadableFolders.push(new FileError(folder, error));
      return [];
    });
    // A Python virtual environment, whatever its name.
    if (folder !== root && entries.some(({ name }) => name === 'pyvenv.cfg')) return;
    for (const { name, isFolder } of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      signal?.throwIfAborted();
      const joined = files.paths.join(folder, name);
      const file = isStdin(joined) ? files.paths.resolve(joined) : joined;
      if (NEVER_ENTERED.has(name) || gitignore?.ignores(file, isFolder)) continue;
      if (isFolder) await walk(root, file, gitignore);
      else if (namesUnreadLog(name)) {
        // It is listed with what to do, except in a search for what is checked in.
        if (!followsGitignore && !project.excludes(file) && !found.has(keyOf(file)))
          found.set(keyOf(file), { file, isNamed: false });
      } else if (findsSource && project.isSource(file)) {
        const isWanted = project.coversSource(file) && !found.has(keyOf(file));
        if (isWanted && (await isApplicationSource(files, root, file)))
          found.set(keyOf(file), { file, isNamed: false });
      } else if (project.covers(file) && !found.has(keyOf(file))) {
        if (opensNothing || project.isPrompt(file) || (await mayBeTranscript(files, file)))
          found.set(keyOf(file), { file, isNamed: false });
      }
    }
  }

  for (const path of paths) {
    if (await inFile(path, () => files.isFolder(path)))
      await walk(path, path, followsGitignore ? await Gitignore.above(files, path) : undefined);
    else found.set(keyOf(path), { file: path, isNamed: true });
  }
  return { found: [...found.values()], unreadableFolders };
}

/** Like `findFiles`, but a named log brings the logs of its subagents. */
export async function findLogs(
  workspace: Workspace,
  paths: readonly string[],
  search: Search,
): ReturnType<typeof findFiles> {
  const { files } = workspace.host;
  const { found, unreadableFolders } = await findFiles(workspace, paths, search);
  const known = new Set(found.map(({ file }) => files.paths.resolve(file)));
  const subagentLogs = new Set((await Promise.all(paths.map((path) => subagentLogsOf(files, path)))).flat());
  for (const file of subagentLogs) if (!known.has(files.paths.resolve(file))) found.push({ file, isNamed: false });
  return { found, unreadableFolders };
}

/** A file that cannot be opened is kept, so that it is listed with its cause. */
function mayBeTranscript(files: Files, file: string): Promise<boolean> {
  return files.stream(file).then(opensLikeTranscript, () => true);
}

export function opensLikeTranscript(stream: TextStream): boolean {
  return hasOpening(stream, looksLikeTranscript);
}

/** A short opening shows most logs for what they are, and decoding a long one would slow a folder of them. */
export function hasOpening(stream: TextStream, test: (opening: string) => boolean): boolean {
  return [16_000, 128_000, undefined].some((mostBytes) => test(stream.opening(mostBytes)));
}

/** Reads each file in turn. Files found in a folder that turn out to be something else are passed over in silence. */
export async function readEach<Found extends FoundFile, Result>(
  files: readonly Found[],
  read: (found: Found, watch: Watch) => Promise<Result>,
  watch: Watch = {},
): Promise<{ results: Result[]; unreadable: FileError[] }> {
  const results: Result[] = [];
  const unreadable: FileError[] = [];
  for (const [index, found] of files.entries()) {
    watch.signal?.throwIfAborted();
    const part = partOf(watch, index, files.length, found.file);
    part.onProgress?.(0);
    try {
      results.push(
        await inFile(found.file, async () => {
          refuseUnreadLog(found);
          return read(found, part);
        }),
      );
    } catch (error) {
      watch.signal?.throwIfAborted();
      if (found.isNamed || !(error instanceof FileError)) throw error;
      if (!isSomethingElse(error.cause)) unreadable.push(error);
    }
  }
  return { results, unreadable };
}

export function isSomethingElse(error: unknown): boolean {
  return error instanceof ReadError && error.kind === 'not-a-transcript';
}
