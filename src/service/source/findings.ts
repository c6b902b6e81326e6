import type { Engine } from '../../core/engine';
import type { Finding } from '../../core/rules/finding';
import type { LintOptions } from '../../core/rules/lint';
import { lintSource } from '../../core/rules/source/lint-source';
import type { Scenario } from '../../core/stepper/scenario';
import type { Files } from '../host';
import { isReadableSource, SourceReader } from './source-reader';

interface Settings {
  readonly engine: Engine;
  readonly scenario: Scenario | undefined;
  readonly options: LintOptions;
}

/** What is wrong in this source? `warmVersionOf` gives the file, and those that it imports, as they are in production. */
export async function sourceFindings(
  files: Files,
  file: string,
  text: string,
  warmVersionOf: ((file: string) => Promise<string | undefined>) | undefined,
  { engine, scenario, options }: Settings,
): Promise<Finding[]> {
  const reader = new SourceReader(files, file);
  const analysis = await reader.analyze(text, engine, scenario);
  const before = analysis.requests.length > 0 ? await warmVersionOf?.(file) : undefined;
  const mayDiffer = before !== undefined && isReadableSource(before) && (before !== text || reader.neighbourCount > 0);
  const baseline = mayDiffer
    ? await new SourceReader(files, file, warmVersionOf).analyze(before, engine, scenario)
    : undefined;
  return lintSource(analysis, options, baseline);
}
