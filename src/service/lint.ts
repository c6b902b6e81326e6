import { ReadError } from '../core/readers/read-error';
import { unreadableLine } from '../core/rules/checks/unreadable-line';
import type { Finding } from '../core/rules/finding';
import { applySafeFixes, lint } from '../core/rules/lint';
import { analyze } from '../core/stepper/analyze';
import type { Scenario } from '../core/stepper/scenario';
import { FILE_START, type Transcript } from '../core/transcript';
import { analysisOf } from './analyze';
import type { ImportedFinding } from './editor/views';
import { FileError, inFile, type Skipped, skippedOf, unlessUnreadable } from './files/file-error';
import { findFiles, type FoundFile, isSomethingElse, readEach } from './files/find-files';
import { Project } from './files/project';
import { transcriptIn } from './files/read-file';
import { isStdin } from './host';
import { sourceFindings, withImported } from './source/findings';
import { findImporters } from './source/importers';
import { type CountingOnce, countingOnceAmong } from './traffic/counted-once';
import { ALONE, type Placing, placingAmong } from './traffic/neighbours';
import { TrafficSource } from './traffic/traffic-source';
import type { Watch } from './watch';
import { Workspace } from './workspace';

export type PlainFinding = Omit<Finding, 'fixes'>;

export interface FileFindings {
  readonly path: string;
  readonly findings: readonly PlainFinding[];
}

export interface LintQuestion {
  readonly paths: readonly string[];
  readonly scenario?: Scenario;
  /** A git revision whose version of each file is warm. */
  readonly base?: string;
  /** With `base`: where to look for the code that sends a named file's prompts. By default, the working folder. */
  readonly projectFolders?: readonly string[];
  /** Write the fixes that do not change what the model reads. */
  readonly appliesFixes?: boolean;
}

export interface Linted {
  /** A file that could not be read has a finding that says so. */
  readonly files: readonly FileFindings[];
  readonly unreadableFiles: readonly Skipped[];
  readonly unreadableFolders: readonly Skipped[];
  readonly fixed: readonly { readonly path: string; readonly title: string }[];
  /** Files that have fixes, but could not be written. */
  readonly unwritten: readonly Skipped[];
}

type FilesLinted = Omit<Linted, 'unreadableFolders'>;

export function plainFinding({ fixes: _fixes, ...finding }: Finding): PlainFinding {
  return finding;
}

/** What is wrong in these files and folders? */
export async function lintPaths(workspace: Workspace, question: LintQuestion, watch: Watch = {}): Promise<Linted> {
  const { found, unreadableFolders } = await findLinted(workspace, question.paths, watch);
  if (question.base !== undefined)
    found.push(...(await findImporters(workspace, found, question.projectFolders ?? ['.'], watch)));
  return {
    ...(await lintFound(workspace, found, question, watch)),
    unreadableFolders: unreadableFolders.map(skippedOf),
  };
}

/** For files that a run on their folder found earlier. One that has gone, or is now excluded, gets no entry. */
export async function lintAgain(workspace: Workspace, files: readonly string[], watch: Watch): Promise<FilesLinted> {
  const found: FoundFile[] = [];
  for (const file of files.filter((each) => workspace.host.files.exists(each))) {
    const project = await workspace.projects.of(file);
    if (project.covers(file) || project.coversSource(file)) found.push({ file, isNamed: false });
  }
  return lintFound(workspace, found, {}, watch);
}

/** The files at or under `paths` that a run on `folders` would check. */
export async function findMoved(
  workspace: Workspace,
  folders: readonly string[],
  paths: readonly string[],
  watch: Watch,
): Promise<string[]> {
  const { found } = await findLinted(workspace, folders, watch);
  const moved = new Set(paths);
  const isMoved = (path: string): boolean => {
    const parent = workspace.host.files.paths.dirname(path);
    return moved.has(path) || (parent !== path && isMoved(parent));
  };
  return found.map(({ file }) => file).filter(isMoved);
}

function findLinted(workspace: Workspace, paths: readonly string[], watch: Watch): ReturnType<typeof findFiles> {
  return findFiles(workspace, paths, { ...watch, followsGitignore: true, findsSource: true });
}

async function lintFound(
  workspace: Workspace,
  found: readonly FoundFile[],
  { scenario, base, appliesFixes }: Omit<LintQuestion, 'paths'>,
  watch: Watch,
): Promise<FilesLinted> {
  const { host, projects } = workspace;
  const stored = found.find(({ file }) => !isStdin(file));
  if (base !== undefined && found.length > 0 && !stored)
    throw new Error('Standard input has no version in git. To compare it with a file, use diff.');
  const commit = base !== undefined && stored ? await host.git.resolveCommit(stored.file, base) : undefined;
  const fixed: Linted['fixed'][number][] = [];
  const unwritten: Skipped[] = [];
  const unreadableFiles: Skipped[] = [];
  const imported: ImportedFinding[] = [];

  let neighbours: Promise<TrafficSource> | undefined;
  let countingOnce: Promise<CountingOnce> | undefined;

  async function placingOf(file: string, transcript: Transcript): Promise<Placing> {
    if (transcript.kind !== 'log' || found.length < 2) return ALONE;
    const logs = found.filter((each) => host.files.isStored(each.file) && !isStdin(each.file));
    neighbours ??= TrafficSource.open(
      workspace,
      logs.map((each) => ({ ...each, isNamed: false })),
      { skims: true },
      { signal: watch.signal },
    );
    return placingAmong(await neighbours, file, transcript, { isOneTraffic: true });
  }

  /** A miss that several logs show is a finding only in the one that pays for it. */
  async function countedOnce(file: string, transcript: Transcript): Promise<Transcript> {
    if (transcript.kind !== 'log' || !neighbours) return transcript;
    countingOnce ??= neighbours.then((source) => countingOnceAmong(source, { signal: watch.signal }));
    return (await countingOnce)(file, transcript);
  }

  async function findingsIn({ file, isNamed }: FoundFile, part: Watch): Promise<Finding[]> {
    const [project, engine] = [await projects.of(file), await workspace.engineFor(file)];
    const isPrompt = isNamed ? project.mayBePrompt(file) : project.isPrompt(file);
    const read = (version: string): Transcript => transcriptIn(version, file, isPrompt);
    const options = project.lintOptions(file);
    let text = await host.files.readText(file);
    if (project.isSource(file)) {
      const atBase = commit === undefined ? undefined : (path: string) => host.git.textAtCommit(path, commit);
      return sourceFindings(host.files, file, text, atBase, { engine, scenario, options, imported });
    }
    if (appliesFixes) {
      // A fix is for the file as it is written, not as the scenario would have it.
      const { text: mended, titles } = applySafeFixes(text, (version) => lint(analyze(read(version), engine), options));
      try {
        if (titles.length > 0) await host.files.rewrite(file, mended);
        fixed.push(...titles.map((title) => ({ path: file, title })));
        text = mended;
      } catch (error) {
        unwritten.push(skippedOf(new FileError(file, error as Error)));
      }
    }
    const baseText = commit && !isStdin(file) ? await host.git.textAtCommit(file, commit) : undefined;
    // A version that cannot be read was never sent, so it warmed nothing.
    const before = baseText === undefined || baseText === text ? undefined : unlessUnreadable(() => read(baseText));
    const transcript = read(text);
    const place = await placingOf(file, transcript);
    const baseline = before && (await analysisOf(host, place(before), engine, scenario, { signal: part.signal }));
    const placed = await countedOnce(file, place(transcript));
    return lint(await analysisOf(host, placed, engine, scenario, part), { ...options, baseline });
  }

  async function check(each: FoundFile, part: Watch): Promise<FileFindings[]> {
    const { file: path, isNamed } = each;
    const project = await projects.of(path);
    try {
      return [{ path, findings: (await inFile(path, () => findingsIn(each, part))).map(plainFinding) }];
    } catch (error) {
      if (watch.signal?.aborted || !(error instanceof FileError)) throw error;
      // One broken file among several must not hide the findings of the rest.
      const isBroken = error.cause instanceof ReadError && error.cause.kind === 'syntax';
      if (isNamed && !(isBroken && found.length > 1)) throw error;
      // Data files hold all sorts of things, but a prompt file is meant to be a prompt.
      if (isSomethingElse(error.cause) && !project.isPrompt(path)) return [];
      unreadableFiles.push(skippedOf(error));
      return [{ path, findings: unreadableFindings(error, project) }];
    }
  }

  const files = withImported((await readEach(found, check, watch)).results.flat(), imported, host.files);
  return { files, unreadableFiles, fixed, unwritten };
}

export function unreadableFindings(
  { file, cause, position = FILE_START }: FileError,
  project: Project,
): PlainFinding[] {
  const { id: rule, severity: usual } = unreadableLine;
  // A file that is sound, but beyond Prefix Lens, is nothing for its owner to mend.
  const isSound = cause instanceof ReadError && (cause.kind === 'unsupported' || cause.kind === 'limit');
  const severity = project.lintOptions(file).severities?.[rule] ?? (isSound ? 'info' : usual);
  if (severity === 'off') return [];
  const message = `${cause.message} The file was not checked.`;
  const range = { start: position, end: position };
  return [{ rule, severity, message, request: null, pointer: '', range, count: 1, costUsd: null }];
}
