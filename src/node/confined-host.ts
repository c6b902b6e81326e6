import { lstatSync, realpathSync } from 'node:fs';
import path from 'node:path';
import type { TextCounter } from '../core';
import { pathText, Refusal } from '../service/agents/quoting';
import type { Files, Git, Host } from '../service/host';
import { nodeFiles } from './files';
import { gitFolderOf, resolveCommit, textUnderSameName } from './git';
import { createNodeHost } from './host';
import { rethrowInPlainWords } from './system-error';

/**
 * A host that reads only under `folders`, and can neither write nor send. Whatever the service finds beside a file,
 * such as a configuration, an import or a subagent's log, passes the same gate as the file itself.
 */
export function createConfinedHost(counter: TextCounter, folders: readonly string[]): Host {
  const gate = new Gate(folders);
  // Only single methods are taken from it: spreading it would read the stored results, which are outside the folders.
  const plain = createNodeHost(counter);
  return {
    files: confinedFiles(gate),
    git: confinedGit(gate),
    counter,
    results: { texts: new Map(), latenciesMs: new Map(), save: refuse },
    scanLines: (chunks, scan) => plain.scanLines(chunks, scan),
    connect: refuse,
    nowMs: () => plain.nowMs(),
    isDueToYield: () => plain.isDueToYield(),
    yieldToEvents: () => plain.yieldToEvents(),
  };
}

function refuse(): never {
  throw new Refusal('These tools only read files.');
}

class Gate {
  private readonly realFolders: readonly string[];

  constructor(private readonly folders: readonly string[]) {
    this.realFolders = folders.map(realPathOf);
  }

  resolve(...parts: string[]): string {
    return path.resolve(this.folders[0] ?? '', ...parts);
  }

  /** The path with its links followed. Throws unless that is an ordinary file or folder within bounds. */
  admit(file: string): string {
    const written = this.resolve(file);
    // Checked before the disk is touched, so that the error cannot reveal what exists outside.
    if (!isUnder([...this.folders, ...this.realFolders], written)) throw this.outside();
    try {
      const real = realPathOf(written);
      if (!isUnder(this.realFolders, real)) throw this.outside();
      // Every link but a broken one has been followed by now, and `lstat` shows that one as a link.
      const stats = lstatSync(real);
      if (!stats.isFile() && !stats.isDirectory())
        throw new Refusal('A pipe, a device or a broken link cannot be read here.');
      return real;
    } catch (error) {
      return rethrowInPlainWords(error);
    }
  }

  admits(file: string): boolean {
    try {
      return Boolean(this.admit(file));
    } catch {
      return false;
    }
  }

  private outside(): Refusal {
    const folders = this.folders.map(pathText).join(', ');
    return new Refusal(`That path leads outside the folders that these tools may read: ${folders}`);
  }
}

/** The path with its links followed, as far as it exists. */
function realPathOf(file: string): string {
  const folder = path.dirname(file);
  if (nodeFiles.exists(file)) return realpathSync.native(file);
  return folder === file ? file : path.join(realPathOf(folder), path.basename(file));
}

function isUnder(folders: readonly string[], file: string): boolean {
  return folders.some((folder) => {
    const relative = path.relative(folder, file);
    return relative.split(path.sep)[0] !== '..' && !path.isAbsolute(relative);
  });
}

function confinedFiles(gate: Gate): Files {
  return {
    paths: { ...nodeFiles.paths, resolve: (...parts) => gate.resolve(...parts) },
    exists: (file) => gate.admits(file),
    isFolder: async (file) => nodeFiles.isFolder(gate.admit(file)),
    list: async (folder) => nodeFiles.list(gate.admit(folder)),
    readText: async (file) => nodeFiles.readText(gate.admit(file)),
    stream: async (file) => nodeFiles.stream(gate.admit(file)),
    follow: (file) => nodeFiles.follow(gate.admit(file)),
    isStored: (file) => nodeFiles.isStored(gate.admit(file)),
    stateOf: (file) => (gate.admits(file) ? nodeFiles.stateOf(gate.admit(file)) : undefined),
    write: refuse,
    rewrite: refuse,
    append: refuse,
  };
}

function confinedGit(gate: Gate): Git {
  async function inRepository(file: string): Promise<string> {
    const real = gate.admit(file);
    const history = await gitFolderOf(real);
    if (history !== undefined && gate.admits(history)) return real;
    throw new Refusal(
      'base needs a git repository whose .git folder is inside the given folders. To check an edit without one, give old_text and new_text.',
    );
  }
  return {
    resolveCommit: async (file, revision) => resolveCommit(await inRepository(file), revision),
    // Looking for a rename compares the whole work tree, which runs the repository's filters and may write its index.
    textAtCommit: async (file, commit) =>
      gate.admits(file) ? textUnderSameName(await inRepository(file), commit) : undefined,
  };
}
