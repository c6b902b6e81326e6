import type { Finding } from '../core/rules/finding';
import { lint } from '../core/rules/lint';
import type { Analysis } from '../core/stepper/analyze';
import type { Scenario } from '../core/stepper/scenario';
import { analysisOf } from './analyze';
import { inFile } from './files/file-error';
import { readNamedFile } from './files/read-file';
import { isStdin } from './host';
import { type PlainFinding, plainFinding } from './lint';
import { sourceFindings } from './source/findings';
import { partOf, type Watch } from './watch';
import { Workspace } from './workspace';

export interface DiffQuestion {
  readonly oldFile: string;
  readonly newFile: string;
  readonly scenario?: Scenario;
}

/** What does changing a request or a prompt do to the cache? */
export async function diffFiles(
  workspace: Workspace,
  { oldFile, newFile, scenario }: DiffQuestion,
  watch: Watch = {},
): Promise<PlainFinding[]> {
  if (isStdin(oldFile) && isStdin(newFile)) throw new Error('Only one of the two versions can be standard input.');
  // Standard input has no name to tell its kind by, but it is a version of the other file.
  const name = isStdin(newFile) ? oldFile : newFile;
  const [project, engine] = [await workspace.projects.of(name), await workspace.engineFor(name)];
  const options = project.lintOptions(name);
  if (project.isSource(name)) {
    const { files } = workspace.host;
    const [before, text] = [
      await inFile(oldFile, () => files.readText(oldFile)),
      await inFile(newFile, () => files.readText(newFile)),
    ];
    const earlier = async (path: string): Promise<string> => (path === name ? before : files.readText(path));
    const settings = { engine, scenario, options };
    const findings = await inFile(newFile, () => sourceFindings(files, name, text, earlier, settings));
    const known = new Set(
      (await inFile(oldFile, () => sourceFindings(files, name, before, undefined, settings))).map(({ rule }) => rule),
    );
    return findings.filter(({ rule, severity }) => severity === 'error' || !known.has(rule)).map(plainFinding);
  }
  const versionIn = async (file: string, part: Watch): Promise<Analysis> => {
    const transcript = await readNamedFile(workspace, file, isStdin(file) ? name : file);
    return inFile(file, () => analysisOf(workspace.host, transcript, engine, scenario, part));
  };
  const [baseline, analysis] = [
    await versionIn(oldFile, partOf(watch, 0, 2)),
    await versionIn(newFile, partOf(watch, 1, 2)),
  ];
  // What was already wrong is not the change's doing.
  const keyOf = ({ rule, pointer, request }: Finding): string => `${rule} ${request} ${pointer}`;
  const known = new Set(lint(baseline, options).map(keyOf));
  return lint(analysis, { ...options, baseline })
    .filter((finding) => finding.severity === 'error' || !known.has(keyOf(finding)))
    .map(plainFinding);
}
