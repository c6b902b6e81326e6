import type { Engine } from '../../core/engine';
import type { Finding } from '../../core/rules/finding';
import type { LintOptions } from '../../core/rules/lint';
import { lintSource } from '../../core/rules/source/lint-source';
import type { Scenario } from '../../core/stepper/scenario';
import type { ImportedFinding } from '../editor/views';
import type { Files } from '../host';
import type { FileFindings } from '../lint';
import { withFindings } from './once';
import { isReadableSource, SourceReader } from './source-reader';

interface Settings {
  readonly engine: Engine;
  readonly scenario: Scenario | undefined;
  readonly options: LintOptions;
  /** Takes the findings whose fault is written in an imported file. Without it, they stand in the sender. */
  readonly imported?: ImportedFinding[];
}

/** What is wrong in this source? `warmVersionOf` gives the file, and those that it imports, as they are in production. */
export async function sourceFindings(
  files: Files,
  file: string,
  text: string,
  warmVersionOf: ((file: string) => Promise<string | undefined>) | undefined,
  { engine, scenario, options, imported }: Settings,
): Promise<Finding[]> {
  const reader = new SourceReader(files, file);
  const analysis = await reader.analyze(text, engine, scenario);
  const before = analysis.requests.length > 0 ? await warmVersionOf?.(file) : undefined;
  const mayDiffer = before !== undefined && isReadableSource(before) && (before !== text || reader.neighbourCount > 0);
  const baseline = mayDiffer
    ? await new SourceReader(files, file, warmVersionOf).analyze(before, engine, scenario)
    : undefined;
  const findings = lintSource(analysis, options, baseline);
  if (!imported) return findings;
  const placed = reader.place(findings);
  imported.push(...placed.imported.map((each) => ({ ...each, path: namedLike(file, each.path, files) })));
  return placed.own;
}

/** The path of an imported file is relative if its sender's is. */
function namedLike(sender: string, path: string, { paths }: Files): string {
  const folder = paths.dirname(sender);
  return paths.join(folder, paths.relative(paths.resolve(folder), path));
}

/** Lists each imported finding under its own file, once however many files send it. */
export function withImported(
  linted: readonly FileFindings[],
  imported: readonly ImportedFinding[],
  { paths }: Files,
): FileFindings[] {
  const byPath = new Map(linted.map((each) => [paths.resolve(each.path), each]));
  for (const { path, finding } of imported) {
    const { findings, path: shown } = byPath.get(paths.resolve(path)) ?? { path, findings: [] };
    byPath.set(paths.resolve(path), { path: shown, findings: withFindings(findings, [finding]) });
  }
  return [...byPath.values()];
}
