import { mayBuildRequest } from '../../core/readers/source/sniff';
import { findFiles, type FoundFile } from '../files/find-files';
import type { Watch } from '../watch';
import type { Workspace } from '../workspace';
import { SourceReader } from './source-reader';

/**
 * The source under `folders` whose requests take text from a named file that sends none itself.
 * An edit to such a file shows only in them. Those that are in `found` already are left out.
 */
export async function findImporters(
  workspace: Workspace,
  found: readonly FoundFile[],
  folders: readonly string[],
  { signal }: Watch,
): Promise<FoundFile[]> {
  const { files } = workspace.host;
  const isSource = async (file: string): Promise<boolean> => (await workspace.projects.of(file)).isSource(file);
  const imported = new Set<string>();
  for (const { file, isNamed } of found)
    if (isNamed && (await isSource(file)) && !mayBuildRequest(await files.readText(file).catch(() => '')))
      imported.add(files.paths.resolve(file));
  if (imported.size === 0) return [];

  const known = new Set(found.map(({ file }) => files.paths.resolve(file)));
  const candidates = await findFiles(workspace, folders, { signal, followsGitignore: true, findsSource: true });
  const importers: FoundFile[] = [];
  for (const candidate of candidates.found) {
    signal?.throwIfAborted();
    const { file } = candidate;
    if (known.has(files.paths.resolve(file)) || !(await isSource(file))) continue;
    const [reader, engine] = [new SourceReader(files, file), await workspace.engineFor(file)];
    // Nobody asked about this file, so trouble with it is not theirs.
    await files
      .readText(file)
      .then((text) => reader.analyze(text, engine))
      .catch(() => undefined);
    if (reader.neighbourFiles.some(({ name }) => imported.has(name))) importers.push(candidate);
  }
  return importers;
}
